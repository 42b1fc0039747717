"""A collection as it was at one moment, in memory."""

from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from .._util.text import count, first_few, printable
from .._util.warnings import warn
from ..corpus import Entry, Indexed
from ..features.pictures import Picture, PixelCache, flattened
from ..reading import Source, UnreadableImageError
from ..runtime import Runner
from ..verified.proposing import Search
from .adding import check_detail
from .cache import WorkCache
from .catalogue import Record, read_records
from .contents import StoredPixels, read_picture
from .database import Database, settings_in
from .recalling import Recalling, stored_links

if TYPE_CHECKING:
    from ..verified.lookup import Gallery


class StaleCollectionWarning(UserWarning):
    """Files of a collection are missing, or have changed since they were indexed."""


@dataclass(eq=False)
class Snapshot:
    database: Database
    revision: str | None = None
    detail: str | None = None  # None while there are no features
    records: list[Record] = field(default_factory=list)
    pictures: dict[bytes, Picture] = field(default_factory=dict)  # by digest
    pixels: PixelCache = field(default_factory=PixelCache)
    _gallery: "tuple[int, list[Record], Gallery] | None" = None

    def refreshed(self) -> "Snapshot":
        """This one or, if images have come or gone, one that shares the rest with it."""
        with self.database.reading() as db:
            revision = settings_in(db).get("revision")
            if revision == self.revision:
                return self
            records = read_records(db, self.database.path.parent)
            pictures = {
                digest: self.pictures[digest]
                if digest in self.pictures
                else read_picture(db, StoredPixels(self.database, self.pixels, digest))
                for digest in dict.fromkeys(record.digest for record in records if record.digest)
            }
            detail = check_detail(self.database, db, None) if pictures else None
        return Snapshot(self.database, revision, detail, records, pictures, self.pixels)

    def entry(self, record: Record) -> Indexed:
        assert record.digest
        picture = self.pictures[record.digest]
        pixels = StoredPixels(self.database, self.pixels, record.digest)
        source, digest = record.source(picture.full_size), (record.origin or b"").hex() or None
        return Indexed(record.shown, source, picture, pixels.working, digest, bool(record.mask))

    def stencil_of(self, source: Source) -> bytes | None:
        """The mask that the collection has for this content, so that a query shows no more."""
        for record in self.records:
            same = (record.origin or b"").hex() == source.digest and record.page == source.page
            if same and record.mask and record.digest:
                return self.entry(record).working().stencil
        return None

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
            ("needs indexing again by this version", [r.shown for r in records if r.misread]),
        ):
            if names:
                message = (
                    f"the file {trouble} for {count(len(names), 'image')} of {self.database.name} "
                    f"({first_few(names, 3)}); what was indexed is used"
                )
                warn(printable(message), StaleCollectionWarning)

    def gallery(self, runner: Runner) -> "tuple[list[Record], Gallery]":
        """The record of each picture, and what searches those. Made once."""
        if self._gallery is None or self._gallery[0] != runner.threads:
            from ..verified.lookup import Gallery

            usable = [record for record in self.records if record.digest]
            pictures, images = flattened([self.pictures[each.digest or b""] for each in usable])
            records = [usable[image] for image in images]
            with WorkCache(self.database) as cache:
                stages = Recalling(pictures, Search((0,), False), runner, cache=cache)
                partition, cells = stages.cells()
                links = list(stored_links(cache, pictures))
            gallery = Gallery(pictures, partition, cells, links, runner.threads)
            self._gallery = runner.threads, records, gallery
        return self._gallery[1:]

    def forget_links(self) -> None:
        """After a discovery, a search has new links to follow."""
        self._gallery = None
