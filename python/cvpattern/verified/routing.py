"""An index in shards of cells, which lie on the workers of a cluster or in a collection's file.

A query's cells are chosen once, and it goes only to the shards that have them. So no shard
repeats another's comparisons, and a shard is read only where it is visited.
"""

from collections.abc import Callable, Sequence
from functools import partial
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._core import routing as _core
from .._core.verified import bin_order
from .._util.arrays import Bytes, Floats, Ints, aligned_empty
from ..features.pictures import Picture
from ..neighbours import Neighbours, Partition
from ..runtime import Held, Runner
from .index import (
    Block,
    Index,
    Locate,
    MemoryIndex,
    Sift,
    blocks_of,
    distinct,
    sifted,
    train_partition,
)
from .postings import Cells, Postings, even_bounds, joined, postings_of

Keys = NDArray[np.uint64]
Shard = Sequence[tuple[Cells, Ints]]  # with the base of each slot's picture, or -1

STACK = 128_000  # features that one task sorts into cells
_VISITS = 16  # queries in a block for each cell: with fewer, fetching the cells outweighs the rest
_BLOCK = 200_000, 2_000_000  # the least and the most queries in a block: each costs some 450 bytes
_MOST_THREADS = 16  # that share one block


class _Route(NamedTuple):
    """The queries of a block that visit one shard."""

    first: int  # of the shard's cells
    rows: Ints  # in the block
    queries: Bytes
    images: Ints
    starts: NDArray[np.uintp]
    visitors: Ints


def build_index(
    pictures: Sequence[Picture],
    numbers: Sequence[int],
    runner: Runner,
    partition: Partition | None = None,
) -> Index:
    """With a shard in each of the runner's places, unless all is in this process."""
    if runner.local is runner and runner.places == 1 and partition is None:
        return MemoryIndex(pictures, numbers, runner)
    listed = distinct(pictures, numbers)
    partition = partition or train_partition([pictures[n] for n in listed], runner.threads, runner)
    index = RoutedIndex(pictures, listed, partition, runner)
    index.spread(listed)
    return index


class RoutedIndex(Index):
    """It has no shards until :meth:`spread` or :meth:`read_from` gives it some."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        listed: Sequence[int],
        partition: Partition,
        runner: Runner,
    ) -> None:
        super().__init__(pictures, listed, runner)
        self._partition, self._lanes = partition, runner.tasks_at_once
        self._shared = runner.later(Held(partition))
        self._bounds: list[int] = []
        self._shards: list[Callable[[], Shard]] = []

    def spread(self, listed: Sequence[int]) -> None:
        """The descriptors go straight to their shards. Only the keypoints come here."""
        runner, self._bounds = self._runner, even_bounds(self._partition, self._runner.places)
        stacks, count = blocks_of(self._pictures, listed, STACK), len(self._bounds) - 1
        made = [
            runner.each_later(count + 1, _sort, self._shared, stack, self._bounds)
            for stack in stacks
        ]
        self._shards = [
            runner.later(_shard, [each[place] for each in made], self.bases, place=place)
            for place in range(count)
        ]
        fetched = runner.local.map("Indexing", lambda each: each[-1](), made, len(made))
        keypoints = dict(zip(listed, (own for each in fetched for own in each), strict=True))
        self._locate = lambda numbers: (keypoints[number] for number in numbers)

    def read_from(self, cells: Shard, locate: Locate) -> None:
        """Each thread takes a range of these cells."""
        self._bounds = even_bounds(self._partition, min(self._runner.threads, _MOST_THREADS))
        self._shards, self._locate = [Held(cells)] * (len(self._bounds) - 1), locate

    def _block_size(self, features: int, variants: int) -> int:
        least, most = _BLOCK
        # In one process, the copies of a query that go to several shards add up.
        copies = max(1, len(self._shards) / 2) ** 0.5 if self._runner.local is self._runner else 1
        queries = min(max(_VISITS * len(self._partition.centres), least), int(most / copies))
        return max(1, queries // variants)

    def _search[R](self, block: Block, variants: Sequence[int], sift: Sift[R]) -> list[list[R]]:
        runner, threads = self._runner, self._runner.threads_per_task
        bases = [self.bases[n] if n < len(self.bases) else -1 for n, _ in block]
        *routes, isolations = runner.each_later(
            len(self._bounds), _routes, self._shared, self._bounds, block, bases, variants, threads
        )

        def scan(place: int) -> Callable[[], tuple[Ints, Keys]]:
            given = self._shards[place], routes[place], self._hidden, self._k
            routes[place] = Held(None)  # so that its queries are freed with the task
            return runner.later(_scan, *given, place=place)

        found = list(Runner(threads).map(None, scan, range(len(routes)), len(routes)))
        return runner.later(_merge, found, isolations, self._counts, variants, sift, threads)()


def _sort(
    partition: Callable[[], Partition], stack: Block, bounds: Sequence[int]
) -> list[Postings | list[Floats]]:
    keypoints = [picture.keypoints for _, picture in stack]
    return [*postings_of(partition(), stack).split(bounds), keypoints]


def _shard(pieces: Sequence[Callable[[], Postings]], bases: Ints) -> Shard:
    return [(joined([piece() for piece in pieces]), bases)]


def _routes(
    partition: Callable[[], Partition],
    bounds: Sequence[int],
    block: Block,
    bases: Sequence[int],
    variants: Sequence[int],
    threads: int,
) -> list[Any]:
    """One for each shard, and then the isolation of each picture."""
    counts = [len(picture) for _, picture in block]
    starts = np.cumsum([0, *counts])
    forms = np.empty((len(variants), starts[-1], 128), np.uint8)

    def lay_out(number: int) -> Ints:
        _, descriptors, isolation = block[number][1].described()
        for form, variant in zip(forms, variants, strict=True):
            own = descriptors.take(bin_order(variant), axis=1) if variant else descriptors
            form[starts[number] : starts[number + 1]] = own
        return isolation.copy()

    isolations = list(Runner(threads).map(None, lay_out, range(len(block)), len(block)))
    queries = forms.reshape(-1, 128)
    images = np.tile(np.repeat(np.array(bases, np.int32), counts), len(variants))
    probed = partition().probe(queries, threads=threads)

    def route(cells: tuple[int, int]) -> _Route:
        rows, starts, visitors = _core.route(probed, *cells)
        own = aligned_empty((len(rows), 128), np.uint8)
        queries.take(rows, axis=0, out=own, mode="clip")  # "raise" would copy it once more
        return _Route(cells[0], rows, own, images[rows], starts, visitors)

    return [*Runner(threads).map(None, route, pairwise(bounds), len(bounds) - 1), isolations]


def _no_keys(queries: int, k: int) -> Keys:
    keys = aligned_empty((queries, k), np.uint64)
    keys.fill(_core.NO_KEY)
    return keys


def _scan(
    shard: Callable[[], Shard], routed: Callable[[], _Route], hidden: Bytes, k: int
) -> tuple[Ints, Keys]:
    first, rows, queries, images, starts, visitors = routed()
    keys = _no_keys(len(rows), k)
    wanted = (first + np.flatnonzero(np.diff(starts))).astype(np.int32)
    scan = partial(_core.scan, queries, images, starts, visitors)
    for source, bases in shard() if len(wanted) else ():
        for cells, counts, pieces in source.runs(wanted):
            scan(cells - np.int32(first), counts, pieces, bases, hidden, keys)
    return rows, keys


def _merge[R](
    found: list[Callable[[], tuple[Ints, Keys]]],
    isolations: Callable[[], list[Ints]],
    counts: Ints,
    variants: Sequence[int],
    sift: Sift[R],
    threads: int,
) -> list[list[R]]:
    own, k, numbering = isolations(), found[0]()[1].shape[1], _core.Numbering(counts)
    keys = _no_keys(len(variants) * sum(map(len, own)), k)
    while found:
        _core.merge_keys(*found.pop()(), keys)

    def near(table: Keys, start: int, stop: int) -> Neighbours:
        spelt = numbering.spell_out(table[start:stop].ravel())
        return Neighbours(*(each.reshape(-1, k) for each in spelt))

    return [
        sifted(partial(near, table), own, variant, sift, threads)
        for table, variant in zip(np.split(keys, len(variants)), variants, strict=True)
    ]
