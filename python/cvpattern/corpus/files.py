"""Images that are read afresh for each call."""

from contextlib import AbstractContextManager, nullcontext
from functools import cached_property
from typing import cast

from ..reading import Inputs, gather
from ..verified.stages import MakeStages, Stages
from .protocol import Entry


class FileCorpus:
    """Folders, files, arrays or features, as a :class:`Corpus`."""

    indexed = False

    def __init__(self, inputs: Inputs) -> None:
        self._inputs = inputs

    def detail(self, asked: str | None) -> str | None:
        return asked

    def entries(self) -> list[Entry]:
        return self._gathered

    def stages(self, rebuild: bool) -> AbstractContextManager[MakeStages]:
        return nullcontext(Stages)

    def index(self, *_: object) -> None:
        return None

    @cached_property
    def _gathered(self) -> list[Entry]:
        """Once, as the inputs may be an iterator. All that is extracted already is Features."""
        return cast(list[Entry], gather(self._inputs))
