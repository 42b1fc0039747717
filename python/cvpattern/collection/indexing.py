"""Keeping the stored index up to date with the images, and searching with it."""

import secrets
import sqlite3
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

import numpy as np

from .._core.routing import POSTING_BYTES
from .._util.arrays import Ints
from .._util.memory import return_freed_memory
from ..corpus import OutdatedError
from ..features.pictures import Picture, flattened
from ..neighbours import Partition
from ..runtime import Runner
from ..verified.index import Index, blocks_of, distinct, train_partition
from ..verified.postings import Cells, Postings, even_bounds, joined, postings_of
from ..verified.routing import STACK, RoutedIndex, build_index
from . import segments
from .catalogue import note_change
from .database import Database, is_current, pack, settings_in, unpack
from .segments import ROW, Listing, Segment, drift, features_in, name_of
from .snapshot import Snapshot

DRIFT = 1 / 3  # the share of the features that may come or go before the partition is made anew
_SMALL = 65_536  # features, for which that takes a moment, and so is done after every change
_GROWTH = 2  # a segment is over this many times as large as the next, so there are few
_SORTED = 16 * ROW  # postings that are put in order at once, and written in one transaction


def update_index(snapshot: Snapshot, runner: Runner, exact: bool = False) -> None:
    """List the pictures that are new. With ``exact``, as a fresh run would list them all.

    It leaves the work to any other process that changes the collection meanwhile.
    """
    try:
        _Update(snapshot, runner.local).run(exact)
    except OutdatedError:
        return


def _suits(listing: Listing, names: set[bytes], exact: bool) -> bool:
    """Whether its partition will do for those pictures."""
    strict = exact or features_in(names) <= _SMALL
    return drift(listing.trained_on, names) <= (0 if strict else DRIFT)


class _Update:
    """Readers go on with the old index, until one transaction puts the new segment in it."""

    def __init__(self, snapshot: Snapshot, runner: Runner) -> None:
        self._database, self._revision, self._runner = snapshot.database, snapshot.revision, runner
        every, _ = flattened(list(snapshot.pictures.values()))
        self._pictures = {name_of(every[n]): every[n] for n in distinct(every, range(len(every)))}

    def run(self, exact: bool) -> None:
        with self._database.reading() as db:
            if not is_current(db):
                return
            listing, stray = segments.read_listing(self._database, db), segments.stray_rows(db)
        self._delete(stray)
        if not self._pictures:
            return
        names = set(self._pictures)
        if retrained := not (listing and _suits(listing, names, exact)):
            partition = train_partition(list(self._pictures.values()), self._runner.threads)
            listing = Listing(partition, names, [])
        assert listing
        kept = sorted(listing.segments, key=lambda each: -features_in(each.names))
        new = names.difference(*(segment.names for segment in kept))
        if not new:
            return
        while kept and features_in(kept[-1].names) <= _GROWTH * features_in(new):
            new |= names.intersection(kept.pop().names)
        return_freed_memory()
        segment = self._written(listing.partition, sorted(new))
        return_freed_memory()
        with self._writing() as db:
            query = "SELECT count(*) FROM postings WHERE segment = ?"
            if db.execute(query, (segment.id,)).fetchone() != (segment.rows,):
                raise OutdatedError("another process is doing the same")
            segments.write_listing(db, listing._replace(segments=kept), segment, retrained)
            note_change(db)
            self._revision, stray = settings_in(db)["revision"], segments.stray_rows(db)
        self._delete(stray)

    def _written(self, partition: Partition, names: list[bytes]) -> Segment:
        id, counts = secrets.randbits(63), np.zeros(len(partition.centres), np.int32)
        number, rest = 0, b""

        def write(data: memoryview) -> int:
            starts = range(0, len(data), ROW * POSTING_BYTES)
            rows = [(id, n, data[at : at + starts.step]) for n, at in enumerate(starts, number)]
            with self._writing() as db:
                db.executemany("INSERT INTO postings VALUES (NULL, ?, ?, ?)", rows)
            return len(rows)

        for postings in self._sorted(partition, [self._pictures[name] for name in names]):
            counts[postings.cells] = postings.counts
            data = memoryview(b"".join([rest, postings.rows.data]))
            whole = len(data) - len(data) % (ROW * POSTING_BYTES)
            number += write(data[:whole]) if whole else 0
            rest = bytes(data[whole:])
        write(memoryview(rest))
        return Segment(self._database, id, names, counts)

    def _sorted(self, partition: Partition, pictures: list[Picture]) -> Iterator[Postings]:
        """Range by range of cells. What does not fit in memory waits in a file without a name."""
        bounds = even_bounds(partition, sum(map(len, pictures)) // _SORTED)
        stacks = blocks_of(pictures, range(len(pictures)), STACK)
        places: list[list[tuple[int, int]]] = [[] for _ in bounds[1:]]
        folder = str(self._database.path.parent)
        with tempfile.SpooledTemporaryFile(_SORTED * POSTING_BYTES, dir=folder) as file:
            sort = partial(postings_of, partition)
            for postings in self._runner.map("Indexing", sort, stacks, len(stacks)):
                for own, piece in zip(places, postings.split(bounds), strict=True):
                    own.append((file.tell(), file.write(pack(piece))))

            def read(start: int, size: int) -> Postings:
                file.seek(start)
                return Postings(*unpack(file.read(size)))

            for done, own in enumerate(places):
                self._runner.progress("Writing the index", done, len(places))
                yield joined([read(*place) for place in own])
            self._runner.progress("Writing the index", len(places), len(places))

    def _delete(self, rows: list[tuple[int]]) -> None:
        for start in range(0, len(rows), _SORTED // ROW):
            with self._writing() as db:
                segments.delete_rows(db, rows[start : start + _SORTED // ROW])

    @contextmanager
    def _writing(self) -> Iterator[sqlite3.Connection]:
        with self._database.writing() as db:
            if settings_in(db).get("revision") != self._revision:
                raise OutdatedError("another process changed it")
            yield db


def stored_index(
    snapshot: Snapshot,
    pictures: Sequence[Picture],
    targets: Sequence[int],
    runner: Runner,
    exact: bool = False,
) -> Index:
    """Of those of the collection's pictures. It writes nothing: what is not listed is held."""
    database: Database = snapshot.database
    with database.reading() as db:
        listing = segments.read_listing(database, db)
    listed = distinct(pictures, targets)
    numbers = {name_of(pictures[number]): number for number in listed}
    if not listing or not _suits(listing, set(numbers), exact):
        return build_index(pictures, listed, runner)
    if runner.local is not runner:
        return build_index(pictures, listed, runner, listing.partition)
    index = RoutedIndex(pictures, listed, listing.partition, runner)
    bases = np.append(index.bases, np.int32(-1))
    cells: list[tuple[Cells, Ints]] = [
        (segment, bases[[numbers.pop(name, -1) for name in segment.names]])
        for segment in listing.segments
    ]
    stacks = blocks_of(pictures, list(numbers.values()), STACK)
    made = runner.map(None, partial(postings_of, listing.partition), stacks, len(stacks))
    cells += [(postings, index.bases) for postings in made]
    index.read_from(cells, lambda wanted: snapshot.store.keypoints([pictures[n] for n in wanted]))
    return index
