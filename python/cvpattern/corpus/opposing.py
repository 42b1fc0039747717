"""The costly steps of a search of one corpus against another."""

from collections.abc import Sequence

from ..features.pictures import Picture
from ..runtime import Runner
from ..verified.index import Index
from ..verified.proposing import Search
from ..verified.stages import Stages
from .protocol import Corpus


class Opposing(Stages):
    """A collection lends its index. No other work is recalled or kept."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        search: Search,
        runner: Runner,
        *,
        corpora: Sequence[Corpus],
        rebuild: bool,
    ) -> None:
        super().__init__(pictures, search, runner)
        self._corpora, self._rebuild = corpora, rebuild

    def index(self, targets: Sequence[int], few: bool = False) -> Index:
        runner = self.runner.local if few else self.runner
        stored = (c.index(self.pictures, targets, runner, self._rebuild) for c in self._corpora)
        return next(filter(None, stored), None) or super().index(targets)
