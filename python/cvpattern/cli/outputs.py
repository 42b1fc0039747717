"""The outputs that a command can be asked for: their flags, their checks and their writing."""

import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from .._files import check_writable, is_stream
from .console import note

if TYPE_CHECKING:
    from ..result import Result

STDOUT = "-"


def _file_option(flag: str, text: str) -> object:
    return typer.Option(flag, metavar="FILE", help=text)


Json = Annotated[str | None, _file_option("--json", "Save the result; - prints it.")]
Report = Annotated[
    Path | None, typer.Option("--report", metavar="DIR", help="Write a web page of the evidence.")
]
Coco = Annotated[Path | None, _file_option("--coco", "Export the outlines as COCO annotations.")]
Csv = Annotated[Path | None, _file_option("--csv", "Export a table of the instances.")]
LinksCsv = Annotated[Path | None, _file_option("--links-csv", "Export a table of the links.")]
Graphml = Annotated[
    Path | None, _file_option("--graphml", "Export a graph of the images that share a pattern.")
]
Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress and no summary.")]


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a result goes."""

    json: str | None = None
    report: Path | None = None
    coco: Path | None = None
    csv: Path | None = None
    links_csv: Path | None = None
    graphml: Path | None = None
    quiet: bool = False

    def check(self, inputs: Sequence[Path]) -> None:
        """Raise unless all can be written without harm to ``inputs``, which may be folders."""
        json = None if self.json in (None, STDOUT) else Path(str(self.json))
        files = list(filter(None, (json, self.coco, self.csv, self.links_csv, self.graphml)))
        stored = [os.path.realpath(file) for file in files if not is_stream(file)]
        report = os.path.realpath(self.report) if self.report else None
        for file in files:
            place = Path(os.path.realpath(file))
            if [*stored, report].count(str(place)) > 1:
                raise ValueError(f"{file} is named for two outputs")
            if str(place.parent) != report or place.parent.exists():
                check_writable(file, _files_of(inputs))
        if self.report:
            from ..report import check_target

            check_target(self.report)

    def write(self, result: "Result") -> None:
        """Write every output, then the summary."""
        from ..result_file import save, to_json
        from ..summary import summarise

        try:
            if self.report:  # first, as other outputs may lie in its folder
                result.report(self.report)
        finally:  # a failed report must not cost the result
            if self.json == STDOUT:
                sys.stdout.write(to_json(result))
                sys.stdout.flush()
            elif self.json:
                save(result, self.json)
        if self.coco:
            result.to_coco(self.coco)
        if self.csv:
            result.to_csv(self.csv)
        if self.links_csv:
            result.links_to_csv(self.links_csv)
        if self.graphml:
            result.to_graphml(self.graphml)
        if not self.quiet:
            self.say(summarise(result))
            if self.report:
                self.say(f"\nOpen {self.report / 'index.html'} to see the evidence.")
            elif result.patterns and self == Outputs():
                self.say("\nAdd --report DIR to see the evidence, or --json FILE to save it.")

    def say(self, text: str) -> None:
        """Print to standard output, unless the result goes there."""
        if self.json == STDOUT:
            note(text)
        else:
            print(text, flush=True)


def _files_of(inputs: Sequence[Path]) -> Iterator[Path | None]:
    """A generator, so that folders are walked only for an output that exists already."""
    from ..reading import Source, gather

    yield from inputs
    yield from (item.path for item in gather(inputs) if isinstance(item, Source))
