"""The k nearest descriptors: exactly, or within the nearest cells of a k-means partition.

Descriptors are (n, 128) uint8 arrays, and distances are exact squared integers. No answer depends
on the instruction set, the thread count, or how queries and images are split up.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from ._core import search as _search
from ._util.arrays import Bytes, Ints
from ._util.checks import check_integer

_EXACT_UP_TO = 8192  # descriptors; a partition of so few saves no time
_CELL_SIZE = 160
_BRANCH_SIZE = 160  # cells
_MAX_K = 1024


@dataclass(frozen=True, eq=False)
class Neighbours:
    """Each query's neighbours, nearest first, with ties in order of image and then feature.

    Attributes
    ----------
    image, feature, distance : (n, k) int32 arrays
        A neighbour's image, its index in that image and its squared distance. Where there are
        fewer than k, the rest are -1, -1 and 2**31 - 1.
    """

    image: Ints
    feature: Ints
    distance: Ints

    def rows(self, start: int, stop: int) -> Neighbours:
        """The neighbours of those queries alone."""
        tables = self.image, self.feature, self.distance
        return Neighbours(*(table[start:stop] for table in tables))


@dataclass(frozen=True, eq=False)
class Partition:
    """Cells of descriptor space, grouped into branches. Made by :func:`train`.

    Attributes
    ----------
    branches : (b, 128) uint8 array
        The centres of the upper level.
    starts : (b + 1,) int32 array
        Branch ``i`` owns the cells from ``starts[i]`` to ``starts[i + 1]``.
    centres : (c, 128) uint8 array
        The centres of the cells.
    beam : int
        In how many branches a query looks for its cells. :meth:`assign` looks in half as many.
    probes : int
        In how many cells a query looks for its neighbours. More cost time and raise the recall.
    """

    branches: Bytes
    starts: Ints
    centres: Bytes
    beam: int = 8
    probes: int = 12

    def assign(self, descriptors: Bytes, *, threads: int = 1) -> Ints:
        """The cell of each descriptor, as an (n,) array."""
        return _search.assign(self._arrays(), _checked("descriptors", descriptors), threads)

    def probe(self, queries: Bytes, *, threads: int = 1) -> Ints:
        """The cells in which each query looks, nearest first: (n, probes), or -1 for none."""
        probes = min(self.probes, len(self.centres))
        return _search.probe(self._arrays(), _checked("queries", queries), probes, threads)

    def _arrays(self) -> tuple[Bytes, Ints, Bytes, int]:
        return self.branches, self.starts, self.centres, self.beam


class Shard:
    """Some images' descriptors, listed by cell. Any number of threads may search it at once.

    Parameters
    ----------
    partition : Partition
    descriptors : sequence of (n, 128) uint8 arrays
        One for each image. Contiguous arrays are borrowed, not copied: leave them unchanged.
    cells : sequence of (n,) int32 arrays
        ``partition.assign`` of each array. They are not kept.
    images : sequence of int
        A distinct id, not negative, for each array.
    """

    def __init__(
        self,
        partition: Partition,
        descriptors: Sequence[Bytes],
        cells: Sequence[Ints],
        images: Sequence[int],
    ) -> None:
        arrays = [_checked("descriptors", array) for array in descriptors]
        self._shard = _search.Shard(partition._arrays(), arrays, cells, images)
        self._probes = partition.probes

    def search(
        self,
        queries: Sequence[Bytes],
        images: Sequence[int],
        k: int,
        *,
        permutation: ArrayLike | None = None,
        hidden: Bytes | None = None,
        threads: int = 1,
    ) -> Neighbours:
        """The k nearest features of other images in the cells that each query probes.

        Each call fetches every cell that it probes once, so large blocks of queries are cheaper.

        Parameters
        ----------
        queries : sequence of (n, 128) uint8 arrays
            The answer has a row for each of their rows, in order.
        images : sequence of int
            For each array, the id of the image whose features it must not find.
        k : int
        permutation : 128 indices, optional
            Search for ``query[permutation]`` in place of each query.
        hidden : uint8 array, optional
            A bit for each feature of the shard, in the order of the images' ids, as
            ``np.packbits(flags, bitorder="little")`` gives. Those that are set are never found.
        threads : int
        """
        check_integer("k", k, 1, _MAX_K)
        arrays = [_checked("queries", array) for array in queries]
        bins, bits = _bins(permutation), np.zeros(0, np.uint8) if hidden is None else hidden
        return Neighbours(*self._shard.search(arrays, images, k, self._probes, bins, bits, threads))


def nearest(
    queries: Bytes, base: Bytes, k: int, *, permutation: ArrayLike | None = None, threads: int = 1
) -> Neighbours:
    """The exact k nearest rows of ``base``, as image 0. See :meth:`Shard.search` for the rest."""
    check_integer("k", k, 1, _MAX_K)
    queries, base = _checked("queries", queries), _checked("base", base)
    return Neighbours(*_search.nearest(queries, base, k, _bins(permutation), threads))


def merge(a: Neighbours, b: Neighbours) -> Neighbours:
    """The k nearest of two answers to the same queries, as from two shards."""
    return Neighbours(
        *_search.merge((a.image, a.feature, a.distance), (b.image, b.feature, b.distance))
    )


def sample_size(total: int) -> int:
    """How many descriptors :func:`train` wants from a collection of ``total``."""
    cells = _cell_count(total)
    # 32 for each cell, falling to 16 where that would take more than 256 MB.
    return 0 if cells == 1 else max(min(32 * cells, 2**21), 16 * cells)


def train(sample: Bytes, total: int, *, threads: int = 1) -> Partition:
    """A partition for a collection of ``total`` descriptors, by k-means on a sample of them.

    A small collection gets a single cell, which makes the search exact. The same sample, in the
    same order, gives the same partition.
    """
    sample = _checked("sample", sample)
    cells = min(_cell_count(total), len(sample))
    if cells <= 1:
        origin = np.zeros((1, 128), np.uint8)
        return Partition(origin, np.array([0, 1], np.int32), origin)
    return Partition(*_search.train(sample, _branch_count(cells), cells, threads))


def simd_level() -> str:
    """The kernel in use: "avx512", "avx2", "neon" or "plain". ``CVPATTERN_SIMD`` forces one."""
    return _search.simd_level()


def _cell_count(total: int) -> int:
    check_integer("total", total, 0, 2**37)
    return 1 if total <= _EXACT_UP_TO else int(total) // _CELL_SIZE


def _branch_count(cells: int) -> int:
    """Few, full branches give the best recall, until searching them would outweigh the cells."""
    if cells <= 512:
        return 1
    cheapest = math.isqrt(Partition.beam * cells)
    return min(max(math.isqrt(cells // 2), cells // _BRANCH_SIZE), cheapest)


def _checked(name: str, descriptors: Bytes) -> Bytes:
    array = np.asarray(descriptors)
    if array.dtype != np.uint8:
        raise TypeError(f"{name} must have dtype uint8, not {array.dtype}")
    if array.ndim != 2 or array.shape[1] != 128:
        raise ValueError(f"{name} must have shape (n, 128), not {array.shape}")
    return array


def _bins(permutation: ArrayLike | None) -> Bytes | None:
    if permutation is None:
        return None
    bins = np.asarray(permutation)
    if bins.shape != (128,) or not np.array_equal(np.sort(bins), np.arange(128)):
        raise ValueError("permutation must hold each index from 0 to 127 once")
    return bins.astype(np.uint8)
