"""Features in the order of their cells, as shards and collections hold them.

A posting is a row of bytes. See cpp/search/routing.h.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple, Protocol

import numpy as np

from .._core import routing as _core
from .._util.arrays import Bytes, Ints
from ..neighbours import Partition
from .index import Block


class Run(NamedTuple):
    """Some cells in order, the number of postings in each, and those postings, cut anywhere."""

    cells: Ints
    counts: Ints
    pieces: Sequence[bytes | Bytes]


class Cells(Protocol):
    def runs(self, wanted: Ints) -> Iterator[Run]:
        """The postings of these cells, which are in order, and perhaps of others between them."""


class Postings(NamedTuple):
    """As a :class:`Run`, in one array."""

    cells: Ints
    counts: Ints
    rows: Bytes

    def runs(self, wanted: Ints) -> Iterator[Run]:
        [own] = self.split([wanted[0], wanted[-1] + 1])
        yield Run(own.cells, own.counts, [own.rows])

    def split(self, bounds: Sequence[int]) -> list[Postings]:
        """Those of the cells from each bound to the next."""
        cuts = np.searchsorted(self.cells, bounds)
        starts = np.append(0, np.cumsum(self.counts))
        return [
            Postings(self.cells[a:b], self.counts[a:b], self.rows[starts[a] : starts[b]])
            for a, b in pairwise(cuts)
        ]


def postings_of(partition: Partition, block: Block) -> Postings:
    """The number of each picture becomes the slot of its postings."""
    descriptors = np.concatenate([picture.descriptors for _, picture in block])
    counts = [len(picture) for _, picture in block]
    slots = np.repeat(np.array([slot for slot, _ in block], np.int32), counts)
    features = np.concatenate([np.arange(count, dtype=np.int32) for count in counts])
    return _in_order(partition.assign(descriptors), _core.postings(descriptors, slots, features))


def joined(pieces: Sequence[Postings]) -> Postings:
    cells = np.concatenate([np.repeat(each.cells, each.counts) for each in pieces])
    return _in_order(cells, np.concatenate([each.rows for each in pieces]))


def _in_order(cells: Ints, rows: Bytes) -> Postings:
    order = np.argsort(cells, kind="stable")
    starts = np.flatnonzero(np.diff(cells[order], prepend=-1))
    counts = np.diff(starts, append=len(cells)).astype(np.int32)
    return Postings(cells[order[starts]], counts, rows.take(order, axis=0))


def even_bounds(partition: Partition, count: int) -> list[int]:
    """Of up to that many ranges of cells."""
    cells = len(partition.centres)
    count = min(max(count, 1), cells)
    return [cells * each // count for each in range(count + 1)]
