"""A collection as discovery sees it."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial

from ..corpus import Entry
from ..verified.stages import MakeStages
from .adding import check_detail
from .cache import WorkCache
from .database import Database
from .recalling import Recalling, forget_all
from .snapshot import Snapshot


class StoredCorpus:
    """The images of a collection, as a :class:`Corpus`. It holds their features between calls."""

    indexed = True

    def __init__(self, database: Database, detail: str | None) -> None:
        self.database, self._detail, self._held = database, detail, Snapshot(database)

    def detail(self, asked: str | None) -> str:
        with self.database.reading() as db:
            return check_detail(self.database, db, asked or self._detail)

    def entries(self) -> list[Entry]:
        return self.snapshot().entries()

    @contextmanager
    def stages(self, rebuild: bool) -> Iterator[MakeStages]:
        with WorkCache(self.database) as cache:
            if rebuild:
                forget_all(cache)
            yield partial(Recalling, cache=cache)
            cache.sweep()
        self._held.forget_links()

    def snapshot(self) -> Snapshot:
        self._held = snapshot = self._held.refreshed()
        if not snapshot.pictures:
            raise ValueError(f"{self.database.name} holds no image: add some first")
        return snapshot
