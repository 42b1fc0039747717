"""A collection as discovery sees it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from ..corpus import Entry
from ..features.pictures import Picture
from ..runtime import Runner
from ..verified.index import Index
from ..verified.stages import MakeStages
from .adding import check_detail
from .cache import WorkCache
from .database import Database
from .indexing import stored_index, update_index
from .recalling import Recalling, forget_all
from .searching import Galleries
from .snapshot import Snapshot
from .store import Store, StoredFeatures


class StoredCorpus:
    """The images of a collection, as a :class:`Corpus`. It holds their summaries between calls."""

    indexed = True

    def __init__(self, database: Database, detail: str | None) -> None:
        self.database, self._detail, self.store = database, detail, Store(database)
        self._held, self.galleries = Snapshot(self.store), Galleries()

    def detail(self, asked: str | None) -> str:
        with self.database.reading() as db:
            return check_detail(self.database, db, asked or self._detail)

    def entries(self) -> list[Entry]:
        return self.snapshot().entries()

    @contextmanager
    def stages(self, rebuild: bool) -> Iterator[MakeStages]:
        with WorkCache(self.database) as cache:
            if rebuild:
                self.database.check(whole=True)
                forget_all(cache)
            yield partial(Recalling, cache=cache, snapshot=self._held)
            cache.sweep()

    def index(
        self, pictures: Sequence[Picture], targets: Sequence[int], runner: Runner, rebuild: bool
    ) -> Index | None:
        features = pictures[targets[0]].described
        if not isinstance(features, StoredFeatures) or features.store is not self.store:
            return None
        return stored_index(self._held, pictures, targets, runner, rebuild)

    def update_index(self, runner: Runner) -> None:
        self._held = snapshot = self._held.refreshed()
        update_index(snapshot, runner)

    def snapshot(self) -> Snapshot:
        self._held = snapshot = self._held.refreshed()
        if not snapshot.pictures:
            raise ValueError(f"{self.database.name} holds no image: add some first")
        return snapshot
