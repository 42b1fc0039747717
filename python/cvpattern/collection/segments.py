"""The stored index: a partition, and the postings of the pictures in a few segments.

A segment lists some pictures cell by cell. It is written once, in rows of equal length, and a
search reads only the stretches that hold its cells.
"""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._core import routing as _core
from .._util.arrays import Bytes, Ints
from ..corpus import OutdatedError
from ..features.pictures import Picture
from ..neighbours import Partition
from ..verified.postings import Run
from .database import Arrays, Database, is_current, pack, stretches_of
from .store import features_of

ROW = 16_384  # postings
_ROWS_PER_TRANSACTION = 8  # of a search, during which a writer has to wait
_NAME = 16  # bytes
_ERASED = bytes(_NAME)


def name_of(picture: Picture) -> bytes:
    """By which the index knows it."""
    return picture.digest[: _NAME - 4] + len(picture).to_bytes(4)


def features_in(names: Iterable[bytes]) -> int:
    return sum(int.from_bytes(name[-4:]) for name in names)


def drift(then: set[bytes], now: set[bytes]) -> float:
    """The share of the features that have come or gone."""
    changed = then ^ now
    return features_in(changed) / max(1, features_in(then | now)) if changed else 0


def packed_names(names: Iterable[bytes]) -> Bytes:
    return np.frombuffer(b"".join(names), np.uint8)


def names_in(packed: Bytes) -> list[bytes]:
    data = packed.tobytes()
    return [data[start : start + _NAME] for start in range(0, len(data), _NAME)]


class _Stretch(NamedTuple):
    """What a row holds of some cells."""

    row: int
    cells: Ints
    counts: Ints
    slices: list[tuple[int, int]]  # of its bytes


@dataclass(frozen=True, eq=False)
class Segment:
    database: Database
    id: int
    names: list[bytes]  # of the picture in each slot
    counts: Ints  # of the postings in each cell

    @cached_property
    def _starts(self) -> np.ndarray:
        return np.append(0, np.cumsum(self.counts))

    @property
    def rows(self) -> int:
        return -(-int(self._starts[-1]) // ROW)

    def write(self, db: sqlite3.Connection) -> None:
        arrays = pack([packed_names(self.names), self.counts])
        db.execute("REPLACE INTO segments VALUES (?, ?)", (self.id, arrays))

    def runs(self, wanted: Ints) -> Iterator[Run]:
        stretches = list(self._stretches(wanted))
        for start in range(0, len(stretches), _ROWS_PER_TRANSACTION):
            with self.database.reading() as db:
                for row, cells, counts, slices in stretches[start : start + _ROWS_PER_TRANSACTION]:
                    with self._open(db, row, readonly=True) as blob:
                        pieces = self._read(blob, slices)
                    yield Run(cells, counts, pieces)

    def erase(self, db: sqlite3.Connection, names: set[bytes], cells: Ints) -> None:
        """Overwrite the postings of those pictures, all of which lie in ``cells``."""
        kept = [_ERASED if name in names else name for name in self.names]
        if set(kept) == {_ERASED}:
            db.execute("DELETE FROM segments WHERE id = ?", (self.id,))
            return
        slots = [slot for slot, name in enumerate(self.names) if name in names]
        none = np.full(1, -1, np.int32)
        blank = _core.postings(np.zeros((1, 128), np.uint8), none, none).tobytes()
        for row, _, _, slices in self._stretches(cells):
            with self._open(db, row, readonly=False) as blob:
                for (start, _), piece in zip(slices, self._read(blob, slices), strict=True):
                    owners = np.ndarray(len(piece) // len(blank), "<i4", piece, 128, len(blank))
                    for place in np.flatnonzero(np.isin(owners, slots)).tolist():
                        blob.seek(start + place * len(blank))
                        blob.write(blank)
        Segment(self.database, self.id, kept, self.counts).write(db)

    def _stretches(self, wanted: Ints) -> Iterator[_Stretch]:
        wanted = wanted[self.counts[wanted] > 0]
        starts, stops = self._starts[wanted], self._starts[wanted + 1]
        # A cell that lies in several rows is cut into a part for each.
        parts = (stops - 1) // ROW - starts // ROW + 1
        own = np.repeat(np.arange(len(wanted)), parts)
        rows = starts[own] // ROW + np.arange(len(own)) - (np.cumsum(parts) - parts)[own]
        starts, stops = ((each[own] - rows * ROW).clip(0, ROW) for each in (starts, stops))
        cells, counts = wanted[own], (stops - starts).astype(np.int32)
        # Parts that follow each other are read as one.
        new_row = np.diff(rows, prepend=-1) > 0
        apart = new_row | (starts != np.roll(stops, 1))
        spans = np.column_stack([starts[apart], stops[np.roll(apart, -1)]]) * _core.POSTING_BYTES
        firsts = [*np.flatnonzero(new_row).tolist(), len(rows)]
        first_spans, slices = [*np.flatnonzero(new_row[apart]).tolist(), len(spans)], spans.tolist()
        for n, row in enumerate(rows[new_row].tolist()):
            here = slice(firsts[n], firsts[n + 1])
            yield _Stretch(
                row, cells[here], counts[here], slices[first_spans[n] : first_spans[n + 1]]
            )

    def _open(self, db: sqlite3.Connection, row: int, readonly: bool) -> sqlite3.Blob:
        query = "SELECT rowid FROM postings WHERE segment = ? AND number = ?"
        if found := db.execute(query, (self.id, row)).fetchone():
            return db.blobopen("postings", "bytes", found[0], readonly=readonly)
        if db.execute("SELECT 1 FROM segments WHERE id = ?", (self.id,)).fetchone():
            raise self.database.damaged("a part of its index is missing")
        raise OutdatedError(f"another process changed {self.database.name} meanwhile")

    def _read(self, blob: sqlite3.Blob, slices: list[tuple[int, int]]) -> list[bytes]:
        pieces = stretches_of(blob, slices)
        if slices[-1][1] > len(blob) or not _core.are_intact(pieces):
            raise self.database.damaged("a checksum is wrong")
        return pieces


class Listing(NamedTuple):
    """The whole index."""

    partition: Partition
    trained_on: set[bytes]  # names
    segments: list[Segment]


def read_listing(database: Database, db: sqlite3.Connection) -> Listing | None:
    row = is_current(db) and db.execute("SELECT arrays FROM centres").fetchone()
    if not row:
        return None
    names, *arrays = database.unpack(row[0])
    segments = [
        Segment(database, id, names_in(own), counts)
        for id, packed in db.execute("SELECT id, arrays FROM segments")
        for own, counts in [database.unpack(packed)]
    ]
    return Listing(Partition(*arrays), set(names_in(names)), segments)  # type: ignore[arg-type]


def write_listing(db: sqlite3.Connection, listing: Listing, new: Segment, retrained: bool) -> None:
    """With ``new`` as its last segment. The rows of those that it drops stay behind."""
    if retrained:
        made = listing.partition
        arrays: Arrays = [
            packed_names(sorted(listing.trained_on)),
            made.branches,
            made.starts,
            made.centres,
        ]
        db.execute("REPLACE INTO centres VALUES (0, ?)", (pack(arrays),))
    kept = [segment.id for segment in listing.segments]
    db.execute(f"DELETE FROM segments WHERE id NOT IN ({', '.join('?' * len(kept))})", kept)
    new.write(db)


def stray_rows(db: sqlite3.Connection) -> list[tuple[int]]:
    """Of segments that were dropped, or never finished."""
    query = "SELECT rowid FROM postings WHERE segment NOT IN (SELECT id FROM segments)"
    return db.execute(query).fetchall() if is_current(db) else []


def delete_rows(db: sqlite3.Connection, rows: Sequence[tuple[int]]) -> None:
    db.executemany("DELETE FROM postings WHERE rowid = ?", rows)


def erase(database: Database, db: sqlite3.Connection, pictures: Sequence[Picture]) -> None:
    """Remove their descriptors from the index. It reads their cells, and no others."""
    gone = {name_of(picture): picture for picture in pictures}
    if listing := read_listing(database, db):
        for segment in listing.segments:
            names, cells = gone.keys() & segment.names, np.zeros(len(segment.counts), bool)
            for name in names:
                cells[listing.partition.assign(features_of(gone[name]).read(db).descriptors)] = True
            if names:
                segment.erase(db, names, np.flatnonzero(cells).astype(np.int32))
        if not db.execute("SELECT 1 FROM segments").fetchone():
            db.execute("DELETE FROM centres")
    delete_rows(db, stray_rows(db))
