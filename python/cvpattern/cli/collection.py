"""``cvpattern index`` and ``cvpattern search``."""

import os
from collections.abc import Iterator
from dataclasses import fields
from pathlib import Path
from typing import Annotated

import typer

from .._util.text import count, printable, shortened
from ..options.verified import VerifiedOptions
from . import options, outputs
from .console import checking, progress_bar, working
from .process import keep_freed_memory
lazy from ..collection import Changes, Collection
lazy from ..reading.kinds import is_named_as_picture
lazy from ..reading.masks import single_image

INDEX_EXAMPLES = """\b
Examples:
  cvpattern index archive.cvp scans/
  cvpattern index archive.cvp --remove scans/box3/
  cvpattern discover archive.cvp --report report/
"""
SEARCH_EXAMPLES = """\b
Examples:
  cvpattern search archive.cvp emblem.jpg --report report/
  cvpattern search archive.cvp page.jpg --box 410,220,300,280 --json hits.json
"""

_NAMES_SHOWN = 10
_HELP = {field.name: field.metadata["help"] for field in fields(VerifiedOptions)}

_File = Annotated[str, typer.Argument(metavar="COLLECTION", help="The collection's file.")]


def index(
    file: _File,
    inputs: Annotated[
        list[str] | None,
        typer.Argument(metavar="INPUT", help="Images, PDFs or folders to add or to check again."),
    ] = None,
    remove: Annotated[
        list[str] | None,
        typer.Option(metavar="PATH", help="Forget this file or folder. Repeatable."),
    ] = None,
    prune: Annotated[
        bool, typer.Option("--prune", help="Forget the images whose files are gone.")
    ] = False,
    masks: options.Masks = None,
    no_masks: Annotated[
        bool, typer.Option("--no-masks", help="The inputs have no masks, though other images do.")
    ] = False,
    detail: options.Detail = None,
    threads: options.Threads = None,
    scheduler: options.Scheduler = None,
    strict: options.Strict = False,
    quiet: outputs.Quiet = False,
) -> None:
    """Create a collection, or bring it up to date.

    Only new and changed files are read. With no inputs, say what the collection holds.
    """
    keep_freed_memory()
    with checking():
        if masks and no_masks:
            raise ValueError("--masks and --no-masks contradict each other")
        if not os.path.exists(file) and _looks_like_input(file):  # noqa: PTH110
            raise ValueError(f"the collection comes first, as in archive.cvp, not {file}")
        for name in inputs or ():
            os.lstat(name)
    with working(quiet):
        lines: list[str] = []
        with Collection(file, detail=detail, create=bool(inputs)) as collection:
            if inputs:
                with options.client_of(scheduler) as client, progress_bar(quiet) as progress:
                    changes = collection.add(
                        inputs,
                        masks={} if no_masks else masks,
                        strict=strict,
                        threads=threads,
                        progress=progress,
                        client=client,
                    )
                lines += _changes(changes)
            if remove or prune:
                gone = collection.remove(remove or []) + (collection.prune() if prune else [])
                lines += _listed(f"Removed {count(len(gone), 'image')}.", gone)
            if not quiet:
                print("\n".join(map(printable, [*lines, *_state(file, collection)])), flush=True)


def _looks_like_input(file: str) -> bool:
    return is_named_as_picture(Path(file)) or file.endswith(os.sep)


def _listed(heading: str, names: list[str]) -> Iterator[str]:
    yield heading
    yield from shortened(names, _NAMES_SHOWN)


def _changes(changes: Changes) -> Iterator[str]:
    yield f"Images: {changes}."
    if changes.changed:
        yield from _listed("Changed:", list(changes.changed))
    if changes.moved:
        yield from _listed("Moved:", [f"{old} -> {new}" for old, new in changes.moved])


def _state(file: str, collection: Collection) -> Iterator[str]:
    if missing := collection.missing:
        yield from _listed("Missing, but still searched (--prune forgets them):", missing)
    yield f"{file} holds {count(len(collection), 'image')}, at {collection.detail} detail."


@outputs.with_outputs()
def search(
    file: _File,
    image: Annotated[str, typer.Argument(metavar="IMAGE", help="What to look for.")],
    wanted: outputs.Outputs,
    box: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Look only for this part of the image, in pixels."),
    ] = None,
    mirror: Annotated[bool, typer.Option(help=_HELP["mirror"])] = VerifiedOptions.mirror,
    negatives: Annotated[bool, typer.Option(help=_HELP["negatives"])] = VerifiedOptions.negatives,
    threads: options.Threads = None,
) -> None:
    """Find every occurrence of an image in a collection."""
    keep_freed_memory()
    with checking():
        numbers = None if box is None else _numbers(box)
        query = single_image("the query", image)
        wanted.check([Path(file), Path(image)])
    with working(wanted.quiet):
        with Collection(file, create=False) as collection, progress_bar(wanted.quiet) as progress:
            result = collection.search(
                query,
                box=numbers,
                mirror=mirror,
                negatives=negatives,
                threads=threads,
                progress=progress,
            )
        wanted.write(result)


def _numbers(box: str) -> list[float]:
    try:
        x, y, width, height = map(float, box.split(","))
    except ValueError:
        raise ValueError(f"--box must be four numbers, X,Y,W,H, not {box!r}") from None
    return [x, y, width, height]
