"""The outputs that a command can be asked for: their flags, their checks and their writing."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, fields
from functools import cached_property, wraps
from pathlib import Path
from typing import Annotated, Any

import typer

from .._util.files import check_writable, is_stream
from .._util.text import printable
from .console import note
from .signatures import flag, replace_parameter
lazy from ..reading import Extracted, gather, kinds
lazy from ..report import check_target, write
lazy from ..results.documents import spare_verdicts
lazy from ..results.judgements import Judgement
lazy from ..results.model import Result
lazy from ..results.saving import to_json
lazy from ..results.summary import summarise_files
lazy from ..results.verdicts import judged, read_verdicts

STDOUT = "-"


def _file_option(flag: str, text: str) -> object:
    return typer.Option(flag, metavar="FILE", help=text)


Quiet = Annotated[bool, typer.Option("--quiet", "-q", help="Show no progress and no summary.")]


def with_outputs(
    *without: str, kind: type[Outputs] | None = None
) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command a flag for each field of :class:`Outputs`, gathered in its ``wanted``."""
    outputs = kind or Outputs
    flags = [flag(f.name, f.type, f.default) for f in fields(outputs) if f.name not in without]

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        @wraps(command)
        def gathering(**given: Any) -> None:
            wanted = outputs(**{each.name: given.pop(each.name) for each in flags})
            command(wanted=wanted, **given)

        replace_parameter(gathering, "wanted", flags)
        return gathering

    return decorate


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """Where a result goes, and with which verdicts."""

    json: Annotated[str | None, _file_option("--json", "Save the result; - prints it.")] = None
    report: Annotated[
        Path | None,
        typer.Option("--report", metavar="DIR", help="Write a web page of the evidence."),
    ] = None
    coco: Annotated[
        Path | None, _file_option("--coco", "Export the outlines as COCO annotations.")
    ] = None
    csv: Annotated[Path | None, _file_option("--csv", "Export a table of the instances.")] = None
    links_csv: Annotated[
        Path | None, _file_option("--links-csv", "Export a table of the links.")
    ] = None
    graphml: Annotated[
        Path | None, _file_option("--graphml", "Export a graph of the images that share a pattern.")
    ] = None
    verdicts: Annotated[
        Path | None,
        _file_option("--verdicts", "Apply the verdicts and notes that a report saved."),
    ] = None
    confirmed_only: Annotated[
        bool,
        typer.Option(
            "--confirmed-only",
            help="Keep all but the confirmed patterns out of every output, pictures included.",
        ),
    ] = False
    quiet: Quiet = False

    def check(self, inputs: Sequence[Path], judged: bool = False) -> None:
        """Raise unless all can be written without harm to ``inputs``, which may be folders.

        ``judged`` says that the result may bring verdicts of its own.
        """
        confirms = any(each.verdict == "confirmed" for each in self._judgements or ())
        if self.confirmed_only and not confirms and not judged:
            raise ValueError(
                "--confirmed-only needs --verdicts with a file that confirms something"
            )
        inputs = [*inputs, *filter(None, [self.verdicts])]
        files = [file for file, _ in self._files()]
        places = [os.path.realpath(path) for path in (*files, self.report) if path]
        for file in files:
            if places.count(os.path.realpath(file)) > 1 and not is_stream(file):
                raise ValueError(f"{file} is named for two outputs")
            if file.parent.exists() or not self._is_in_report(file):
                check_writable(file, _files_of(inputs))
            if _is_image(file):  # as after `--json *.jpg`
                raise ValueError(f"cannot write {file}: that would replace an image")
            spare_verdicts(file)
        if self.report:
            check_target(self.report)

    def write(self, result: Result) -> None:
        """Write every output, then the summary. The report takes longest and comes late."""
        result = judged(result, self._judgements)
        if self.confirmed_only:
            result = result.confirmed()
        if self.json == STDOUT:
            print(to_json(result), end="", flush=True)
        for file, writer in self._files():
            if not self._is_in_report(file):
                writer(result, file)
        if self.report:
            self._report(result, self.report)
        for file, writer in self._files():
            if self._is_in_report(file):
                writer(result, file)
        if self.quiet:
            return
        self.say(self._summary(result))
        if self.report:
            self.say("\n" + printable(f"Open {self.report / 'index.html'} to see the evidence."))
        elif self == type(self)(verdicts=self.verdicts) and (hint := self._hint(result)):
            self.say(f"\nAdd --report DIR to see the evidence, or {hint}.")

    def _summary(self, result: Result) -> str:
        return result.summary()

    def _hint(self, result: Result) -> str | None:
        return "--json FILE to save it" if result.patterns or result.duplicates else None

    def _table(self, result: Result, file: Path) -> None:
        result.to_csv(file)

    def _report(self, result: Result, folder: Path) -> None:
        result.report(folder)

    def say(self, text: str) -> None:
        """Print to standard output, unless the result goes there."""
        if self.json == STDOUT:
            note(text)
        else:
            print(text, flush=True)

    @cached_property
    def _judgements(self) -> tuple[Judgement, ...] | None:
        return read_verdicts(self.verdicts)

    def _files(self) -> list[tuple[Path, Callable[[Result, Path], None]]]:
        """The single files asked for, each with what writes it."""
        writers = (
            (None if self.json == STDOUT else self.json, Result.save),
            (self.coco, Result.to_coco),
            (self.csv, self._table),
            (self.links_csv, Result.links_to_csv),
            (self.graphml, Result.to_graphml),
        )
        return [(Path(file), writer) for file, writer in writers if file is not None]

    def _is_in_report(self, file: Path) -> bool:
        return self.report is not None and file.parent.resolve() == self.report.resolve()


@dataclass(frozen=True, kw_only=True)
class FileOutputs(Outputs):
    """The summary and the table are about files, and the report opens on them."""

    csv: Annotated[
        Path | None, _file_option("--csv", "Export a table with a row for each file.")
    ] = None

    def _summary(self, result: Result) -> str:
        return summarise_files(result)

    def _hint(self, result: Result) -> str | None:
        return "--csv FILE for a row for each file"

    def _table(self, result: Result, file: Path) -> None:
        result.files_to_csv(file)

    def _report(self, result: Result, folder: Path) -> None:
        write(result, folder, files_first=True)


def _is_image(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return kinds.kind_of(file.read(kinds.HEADER_BYTES)) is not None


def _files_of(inputs: Sequence[Path]) -> Iterator[Path | str | None]:
    """A generator, so that folders are walked only for an output that exists already."""
    yield from inputs
    yield from (item.path for item in gather(inputs) if not isinstance(item, Extracted))
