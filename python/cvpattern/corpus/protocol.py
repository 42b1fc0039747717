"""What discovery asks of a set of images."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import Protocol

from .._util.arrays import Bytes
from ..features import Features
from ..features.pictures import Picture
from ..reading import Source, UnreadableImageError
from ..reading.working import WorkingImage
from ..relations.subjects import Glimpse
from ..runtime import OutOfReachError, Runner
from ..verified.index import Index
from ..verified.stages import MakeStages

_ATTEMPTS = 5


@dataclass(frozen=True, eq=False)
class Indexed:
    """An image that was read when it was stored."""

    name: str
    source: Source | None
    picture: Picture
    working: Callable[[], WorkingImage]
    digest: str | None  # as ImageInfo.digest
    glimpse: Glimpse
    stencil: bytes | None  # as ImageInfo.mask
    swatch: Callable[[], Bytes | None]  # as Subject.swatch


Entry = Source | Features | Indexed | UnreadableImageError


class Corpus(Protocol):
    @property
    def indexed(self) -> bool:
        """Whether its images were read earlier, with masks and a detail that were fixed then."""

    def detail(self, asked: str | None) -> str | None:
        """The detail to search it at, or None for any. ValueError if ``asked`` will not do."""

    def entries(self) -> list[Entry]:
        """Its images as they are now, in order. An error stands for each one that is lost."""

    def stages(self, rebuild: bool) -> AbstractContextManager[MakeStages]:
        """The costly steps of one discovery within it. With ``rebuild``, they recall nothing."""

    def index(
        self, pictures: Sequence[Picture], targets: Sequence[int], runner: Runner, rebuild: bool
    ) -> Index | None:
        """What it has stored for a search among ``targets``, if they are its own."""


class OutdatedError(OSError):
    """Another process removed an image of a corpus that this one was about to use."""


def retrying[R](run: Callable[[], R]) -> R:
    """``run`` again, on the images that are left, if some are removed from under it.

    Likewise if a worker has to be sent what it was to read by itself.
    """
    for _ in range(_ATTEMPTS - 1):
        try:
            return run()
        except OutdatedError, OutOfReachError:
            continue
    return run()
