"""A collection as it was at one moment: its rows, and the summary of each picture."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial

from .._util.text import count, first_few, printable
from .._util.warnings import warn
from ..corpus import Entry, Indexed
from ..features.pictures import Picture
from ..reading import Source, UnreadableImageError
from .adding import check_detail
from .catalogue import Catalogue, Record
from .database import Database, settings_in
from .store import Store


class StaleCollectionWarning(UserWarning):
    """Files of a collection are missing, or have changed since they were indexed."""


@dataclass(eq=False)
class Snapshot:
    store: Store
    revision: str | None = None
    detail: str | None = None  # None while there are no features
    pictures: dict[bytes, Picture] = field(default_factory=dict)  # by digest
    _catalogue: Catalogue | None = None

    @property
    def database(self) -> Database:
        return self.store.database

    @property
    def catalogue(self) -> Catalogue:
        assert self._catalogue
        return self._catalogue

    def refreshed(self) -> Snapshot:
        """This one, unless something has changed."""
        with self.database.reading() as db:
            revision = settings_in(db).get("revision")
            if revision == self.revision:
                return self
            catalogue = Catalogue(db, self.database.path.parent)
            pictures = self.store.pictures(db, dict.fromkeys(filter(None, catalogue.digests)))
            detail = check_detail(self.database, db, None) if pictures else None
        return Snapshot(self.store, revision, detail, pictures, catalogue)

    def indexed(self, records: Sequence[Record]) -> Iterator[Indexed]:
        pictures = [self.pictures[record.digest or b""] for record in records]
        for record, picture, look in zip(
            records, pictures, self.store.looks(pictures), strict=True
        ):
            yield Indexed(
                record.shown,
                record.source(picture.full_size),
                picture,
                partial(self.store.working, picture.digest),
                record.origin.hex() if record.origin else None,
                look.glimpse,
                look.stencil if record.mask else None,
                partial(self.store.swatch, picture.digest),
            )

    def stencil_of(self, source: Source) -> bytes | None:
        """The mask that the collection has for this content, so that a query shows no more."""
        same = self.catalogue.with_origin(bytes.fromhex(source.digest or ""))
        masked = [each for each in same if each.page == source.page and each.mask and each.digest]
        return next((entry.stencil for entry in self.indexed(masked[:1])), None)

    def entries(self) -> list[Entry]:
        """What ``gather`` would give for the images, had it read them too."""
        records = list(self.catalogue)
        self.warn_of_stale(usable := [record for record in records if record.digest])
        indexed = self.indexed(usable)
        return [
            UnreadableImageError(record.shown, record.reason) if record.reason else next(indexed)
            for record in records
        ]

    def warn_of_stale(self, records: list[Record]) -> None:
        touched = [record for record in records if not record.untouched]
        for trouble, names in (
            ("is missing", [record.name for record in touched if record.missing]),
            ("has changed", [record.shown for record in touched if record.outdated]),
            ("needs indexing again by this version", [r.shown for r in records if r.misread]),
        ):
            if names:
                message = (
                    f"the file {trouble} for {count(len(names), 'image')} of {self.database.name} "
                    f"({first_few(names, 3)}); what was indexed is used"
                )
                warn(printable(message), StaleCollectionWarning)
