"""``cvpattern report``."""

from pathlib import Path
from typing import Annotated

import typer

from . import outputs
from .console import checking, working

EXAMPLES = """\b
Example:
  cvpattern discover photos/ --json result.json
  cvpattern report result.json report/
"""


def command(
    file: Annotated[Path, typer.Argument(metavar="RESULT.json", help="A saved result.")],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Where to write the page.")],
    coco: outputs.Coco = None,
    csv: outputs.Csv = None,
    links_csv: outputs.LinksCsv = None,
    graphml: outputs.Graphml = None,
    quiet: outputs.Quiet = False,
) -> None:
    """Write the web page of a saved result."""
    from ..result_file import load

    wanted = outputs.Outputs(
        report=folder, coco=coco, csv=csv, links_csv=links_csv, graphml=graphml, quiet=quiet
    )
    with checking():
        result = load(file)
        paths = (image.source.path for image in result.images if image.source)
        wanted.check([file, *filter(None, paths)])
    with working(quiet):
        wanted.write(result)
