"""The flags that several commands share."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ..options import DETAILS

if TYPE_CHECKING:
    from distributed import Client

Masks = Annotated[
    Path | None,
    typer.Option(
        metavar="PATH",
        help="Search only where a mask is white: one image for all inputs, or a folder of masks "
        "named like the images.",
    ),
]
Detail = Annotated[
    str | None,
    typer.Option(
        metavar="|".join(DETAILS),
        help="Finer finds smaller things, slower. A collection keeps the one it was made with.",
    ),
]
Threads = Annotated[
    int | None, typer.Option(metavar="N", help="Threads to use. Default: one per core.")
]
Strict = Annotated[
    bool, typer.Option("--strict", help="Stop at an unreadable file instead of skipping it.")
]
Scheduler = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Spread the work over this Dask scheduler's workers."),
]


@contextmanager
def client_of(scheduler: str | None) -> Iterator[Client | None]:
    if scheduler is None:
        yield None
        return
    from ..runtime.cluster import connected

    with connected(scheduler) as client:
        yield client
