"""The command line. Each command has a module; none imports NumPy until it runs."""

from typing import Annotated

import typer

from .. import __version__
from . import collection, discover, duplicates, report
from .process import own_process

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,  # plain help: quick to load, and brackets in file names stay as they are
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
app.command("discover", epilog=discover.EXAMPLES)(discover.command)
app.command("duplicates", help=duplicates.HELP, epilog=duplicates.EXAMPLES)(duplicates.command)
app.command("index", epilog=collection.INDEX_EXAMPLES)(collection.index)
app.command("search", epilog=collection.SEARCH_EXAMPLES)(collection.search)
app.command("report", epilog=report.EXAMPLES)(report.command)

EXAMPLES = """\b
Examples:
  cvpattern discover photos/ --report report/
  cvpattern discover photos/ --json result.json
  cvpattern duplicates test/ --against train/ --csv files.csv
  cvpattern index archive.cvp photos/
  cvpattern search archive.cvp detail.jpg
  cvpattern report result.json report/
"""


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"cvpattern {__version__}")
        raise typer.Exit


@app.callback(epilog=EXAMPLES)
def _root(
    version: Annotated[
        bool,
        typer.Option("--version", callback=_show_version, is_eager=True, help="Show the version."),
    ] = False,
) -> None:
    """Find what repeats in a set of images, outline every occurrence and group the occurrences."""


def main() -> None:
    """Run the command line and end the process."""
    with own_process():
        app(prog_name="cvpattern")
