"""A collection as it was at one moment, in memory."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, TypeVar

from .._files import printable
from .._warnings import warn
from ..execution import Runner
from ..intake import Entry, Indexed
from ..labels import count
from ..reading import UnreadableImageError
from ..verified.proposing import Search
from ..verified.views import PixelCache, View
from .adding import check_detail
from .catalogue import Record, read_records
from .contents import StoredPixels, read_view
from .database import ChangedError, Database, settings_in
from .recalling import Recalling, stored_links
from .shelves import Shelves

if TYPE_CHECKING:
    from ..verified.lookup import Gallery

R = TypeVar("R")

_ATTEMPTS = 5


class StaleCollectionWarning(UserWarning):
    """Files of a collection are missing, or have changed since they were indexed."""


@dataclass(eq=False)
class Snapshot:
    database: Database
    revision: str | None = None
    detail: str | None = None  # None while there are no features
    records: list[Record] = field(default_factory=list)
    views: dict[bytes, View] = field(default_factory=dict)  # by digest
    cache: PixelCache = field(default_factory=PixelCache)
    _gallery: "tuple[int, list[Record], Gallery] | None" = None

    def refreshed(self) -> "Snapshot":
        """This one or, if images have come or gone, one that shares the rest with it."""
        with self.database.reading() as db:
            revision = settings_in(db).get("revision")
            if revision == self.revision:
                return self
            records = read_records(db, self.database.path.parent)
            views = {
                digest: self.views[digest]
                if digest in self.views
                else read_view(db, StoredPixels(self.database, self.cache, digest))
                for digest in dict.fromkeys(record.digest for record in records if record.digest)
            }
            detail = check_detail(self.database, db, None) if views else None
        return Snapshot(self.database, revision, detail, records, views, self.cache)

    def entry(self, record: Record) -> Indexed:
        assert record.digest
        view = self.views[record.digest]
        pixels = StoredPixels(self.database, self.cache, record.digest)
        return Indexed(record.shown, record.source(view.full_size), view, pixels.working)

    def entries(self) -> list[Entry]:
        """What ``gather`` would give for the images, had it read them too."""
        self.warn_of_stale([record for record in self.records if record.digest])
        return [
            UnreadableImageError(record.shown, record.reason)
            if record.reason
            else self.entry(record)
            for record in self.records
        ]

    def warn_of_stale(self, records: list[Record]) -> None:
        for trouble, names in (
            ("is missing", [record.name for record in records if record.missing]),
            ("has changed", [record.shown for record in records if record.outdated]),
        ):
            if names:
                some = ", ".join(names[:3]) + ", ..." * (len(names) > 3)
                message = (
                    f"the file {trouble} for {count(len(names), 'image')} of {self.database.name} "
                    f"({some}); what was indexed is used"
                )
                warn(printable(message), StaleCollectionWarning)

    def gallery(self, runner: Runner) -> "tuple[list[Record], Gallery]":
        """The images in the order of their digests, and what searches them. Made once."""
        if self._gallery is None or self._gallery[0] != runner.threads:
            from ..verified.lookup import Gallery

            records = sorted((r for r in self.records if r.digest), key=lambda r: r.digest or b"")
            views = [self.views[record.digest or b""] for record in records]
            with Shelves(self.database) as shelves:
                stages = Recalling(views, Search((0,), False), runner, shelves=shelves)
                partition, cells = stages.cells()
                links = list(stored_links(shelves, views))
            gallery = Gallery(views, partition, cells, links, runner.threads)
            self._gallery = runner.threads, records, gallery
        return self._gallery[1:]

    def forget_links(self) -> None:
        """After a discovery, a search has new links to follow."""
        self._gallery = None


def retrying(run: Callable[[], R]) -> R:
    """``run`` again, on a new snapshot, if another process removes images from under it."""
    for _ in range(_ATTEMPTS - 1):
        try:
            return run()
        except ChangedError:
            continue
    return run()
