"""``cvpattern discover``."""

from pathlib import Path
from typing import Annotated, Any

import typer

from ..options import METHODS, method_options
from . import options, outputs
from .console import checking, progress_bar, working
from .method_flags import with_method_flags
from .process import keep_freed_memory
lazy from ..discovery import discover

EXAMPLES = """\b
Examples:
  cvpattern discover photos/ --report report/
  cvpattern discover photos/ --verdicts review.json --report report/
  cvpattern discover shelf.jpg --json result.json
  cvpattern discover test/ --against train/ --csv leaks.csv
  cvpattern discover archive.cvp --json result.json
  cvpattern discover a.jpg b.jpg --method bouza --json -
"""


@with_method_flags
def run(
    inputs: Annotated[
        list[str],
        typer.Argument(metavar="INPUT", help="Images, PDFs, or folders; or one collection."),
    ],
    wanted: outputs.Outputs,
    against: Annotated[
        list[str] | None,
        typer.Option(
            metavar="INPUT", help="Compare the inputs with these, as a second set. Repeatable."
        ),
    ] = None,
    masks: options.Masks = None,
    method: Annotated[str, typer.Option(metavar="|".join(METHODS), help="How to search.")] = (
        "verified"
    ),
    detail: options.Detail = None,
    rebuild: Annotated[
        bool, typer.Option("--rebuild", help="In a collection, reuse nothing but the features.")
    ] = False,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    **flags: Any,
) -> None:
    """Find what repeats in images.

    An option marked [name] belongs to that --method.
    """
    keep_freed_memory()
    given = {name: value for name, value in flags.items() if value is not None}
    with checking():
        method_options(method, given)
        wanted.check([Path(name) for name in (*inputs, *(against or ()), masks) if name])
    with working(wanted.quiet):
        with options.client_of(scheduler) as client, progress_bar(wanted.quiet) as progress:
            result = discover(
                inputs,
                method=method,
                against=against or None,
                detail=detail,
                masks=masks,
                strict=strict,
                threads=threads,
                progress=progress,
                client=client,
                rebuild=rebuild,
                **given,
            )
        wanted.write(result)


command = outputs.with_outputs()(run)
