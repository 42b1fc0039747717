"""``cvpattern report``."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from . import outputs
from .console import checking, working
lazy from ..results.loading import load

EXAMPLES = """\b
Examples:
  cvpattern discover photos/ --json result.json
  cvpattern report result.json report/
  cvpattern report result.json to-send/ --verdicts review.json --confirmed-only
"""


@outputs.with_outputs("json", "report")
def command(
    file: Annotated[Path, typer.Argument(metavar="RESULT.json", help="A saved result.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the page.")],
    wanted: outputs.Outputs,
) -> None:
    """Write the web page of a saved result."""
    wanted = replace(wanted, report=folder)
    with checking():
        result = load(file)
        paths = (image.source.path for image in result.images if image.source)
        wanted.check([file, *filter(None, paths)], judged=True)
    with working(wanted.quiet):
        wanted.write(result)
