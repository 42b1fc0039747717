"""The descriptors of many pictures, ready to be searched."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import chain
from typing import Self

import numpy as np

from .. import neighbours
from .._core import verified as _core
from .._util.arrays import Bytes, Floats, Ints
from ..features.pictures import Picture
from ..neighbours import Neighbours, Partition, Shard
from ..runtime import Progress, Runner
from . import regions

Block = Sequence[tuple[int, Picture]]  # queries, each with its number
# Of a picture's neighbours, isolation and variant.
type Sift[R] = Callable[[Neighbours, Ints, int], R]
Locate = Callable[[list[int]], Iterable[Floats]]  # the keypoints of the pictures of those numbers

_NEIGHBOURS = 8
_STACK = 16  # pictures assigned in one call, which then reads each branch of the partition once
_SAMPLED = 64  # pictures that one task takes a sample of
_FEATURES_AT_ONCE = 1_600_000  # searched by all threads together: each costs some 300 bytes
_ROUNDS = 4  # but no more than this share of all, so that a small set needs little memory
_MIN_BLOCK = 200_000  # for one thread, though: smaller blocks fetch the cells too often


def train_partition(
    sets: Sequence[Bytes | Picture], threads: int, runner: Runner | None = None
) -> Partition:
    """From an even sample of the descriptors, which ``runner`` takes where they lie."""
    starts = np.cumsum([0, *map(len, sets)]).tolist()
    wanted = neighbours.sample_size(total := starts[-1])
    step = max(1, total // max(1, wanted))
    sample, filled = np.empty((-(-total // step) if wanted else 0, 128), np.uint8), 0
    firsts = range(0, len(sets) if wanted else 0, _SAMPLED)
    tasks = ((sets[first : first + _SAMPLED], starts[first], step) for first in firsts)
    for rows in (runner or Runner(threads)).map(None, _sample, tasks, len(firsts)):
        sample[filled : (filled := filled + len(rows))] = rows
    return neighbours.train(sample, total, threads=threads)


def _sample(task: tuple[Sequence[Bytes | Picture], int, int]) -> Bytes:
    sets, start, step = task
    rows = []
    for each in sets:
        rows.append(
            (each.descriptors if isinstance(each, Picture) else each)[-start % step :: step]
        )
        start += len(each)
    return np.concatenate(rows)


def assign(partition: Partition, arrays: Sequence[Bytes], runner: Runner) -> Iterator[Ints]:
    """The cells of each picture's descriptors."""
    starts = range(0, len(arrays), _STACK)
    stacks = (arrays[start : start + _STACK] for start in starts)
    for cells in runner.map("Indexing", partial(_assign_stack, partition), stacks, len(starts)):
        yield from cells


def _assign_stack(partition: Partition, arrays: Sequence[Bytes]) -> list[Ints]:
    cells = partition.assign(np.concatenate(arrays))
    return np.split(cells, np.cumsum([len(array) for array in arrays[:-1]], dtype=int))


def shard_of(arrays: Sequence[Bytes], numbers: Sequence[int], runner: Runner) -> Shard:
    """Of the descriptors of those pictures, with a partition of its own."""
    partition = train_partition(arrays, runner.threads)
    return Shard(partition, arrays, list(assign(partition, arrays, runner)), numbers)


def distinct(pictures: Sequence[Picture], numbers: Iterable[int]) -> list[int]:
    """In order. Of exact duplicates only the first, so that they cannot crowd out other matches."""
    return sorted({pictures[n].digest: n for n in sorted(numbers, reverse=True)}.values())


def blocks_of(pictures: Sequence[Picture], numbers: Sequence[int], features: int) -> list[Block]:
    """Even runs of the pictures, with up to about that many features in each."""
    ends = np.cumsum([len(pictures[number]) + 1 for number in numbers])
    count = -(-int(ends[-1]) // features) if len(ends) else 0
    cuts = np.searchsorted(ends, ends[-1:] * np.arange(1, count) // max(count, 1), "right")
    runs = np.split(np.asarray(numbers, int), cuts)
    return [[(number, pictures[number]) for number in run.tolist()] for run in runs if len(run)]


class Index(ABC):
    """Finds the neighbours of features among the ``listed`` pictures, which are in order.

    The features of those are numbered through, from each picture's entry in ``bases``.
    """

    def __init__(self, pictures: Sequence[Picture], listed: Sequence[int], runner: Runner) -> None:
        self._pictures, self._runner = pictures, runner
        self._counts = np.zeros(len(pictures), np.int32)
        self._counts[listed] = [len(pictures[number]) for number in listed]
        self.bases = np.full(len(pictures), -1, np.int32)
        self.bases[listed] = (np.cumsum(self._counts) - self._counts)[listed]
        self._k, self._hidden, self._lanes = _NEIGHBOURS, np.zeros(0, np.uint8), 1
        self._locate: Locate = lambda numbers: (pictures[number].keypoints for number in numbers)

    def with_neighbours(self, k: int) -> Self:
        changed = copy.copy(self)
        changed._k = k
        return changed

    def without(self, found: Iterable[tuple[int, Ints]]) -> Self:
        """One that passes over the features in these regions of pictures. Nothing is rebuilt."""
        changed = copy.copy(self)
        changed._hidden = bits = np.zeros(int(self._counts.sum()) // 8 + 1, np.uint8)
        listed = [(number, region) for number, region in found if self.bases[number] >= 0]
        keypoints = self._locate([number for number, _ in listed])
        for (number, region), own in zip(listed, keypoints, strict=True):
            inside = regions.holds(region, own[:, :2], self._pictures[number].size)
            byte, bit = np.divmod(self.bases[number] + np.flatnonzero(inside), 8)
            np.bitwise_or.at(bits, byte, (1 << bit).astype(np.uint8))
        return changed

    def search[R](
        self,
        pictures: Sequence[Picture],
        numbers: Sequence[int],
        variants: Sequence[int],
        sift: Sift[R],
        progress: Progress = lambda *_: None,
    ) -> Iterator[tuple[Block, list[tuple[R, ...]]]]:
        """Block by block, what ``sift`` keeps of the neighbours of each picture in each variant."""
        features = sum(len(pictures[number]) for number in numbers)
        blocks = blocks_of(pictures, numbers, self._block_size(features, len(variants)))
        search = partial(self._search, variants=variants, sift=sift)
        # One at a time, a block has all the threads, and so must wait for the caller.
        answers = (
            Runner(self._lanes).map(None, search, blocks, len(blocks))
            if self._lanes > 1
            else map(search, blocks)
        )
        progress("Searching", 0, len(blocks))
        for done, (block, answer) in enumerate(zip(blocks, answers, strict=True), 1):
            yield block, list(zip(*answer, strict=True))
            progress("Searching", done, len(blocks))

    def keypoints(self, numbers: Ints, features: Ints) -> Floats:
        """Those of some listed features. Each picture's are read once."""
        order = np.argsort(numbers)
        starts = np.flatnonzero(np.diff(numbers[order], prepend=-1))
        found = np.empty((len(numbers), 4), np.float32)
        located = self._locate(numbers[order[starts]].tolist())
        for rows, own in zip(np.split(order, starts)[1:], located, strict=True):
            found[rows] = own.take(features[rows], axis=0)
        return found

    @abstractmethod
    def _block_size(self, features: int, variants: int) -> int:
        """How many of that many features to search for at once."""

    @abstractmethod
    def _search[R](self, block: Block, variants: Sequence[int], sift: Sift[R]) -> list[list[R]]:
        """For each variant, and in that for each picture."""


def sifted[R](
    near: Callable[[int, int], Neighbours],
    isolations: Sequence[Ints],
    variant: int,
    sift: Sift[R],
    threads: int,
) -> list[R]:
    """``near`` gives the neighbours of a run of the pictures' features, counted through."""
    starts = np.cumsum([0, *map(len, isolations)]).tolist()

    def some(chosen: range) -> list[R]:
        return [sift(near(starts[n], starts[n + 1]), isolations[n], variant) for n in chosen]

    shares = [range(len(isolations))[n : n + _STACK] for n in range(0, len(isolations), _STACK)]
    return list(chain.from_iterable(Runner(threads).map(None, some, shares, len(shares))))


class MemoryIndex(Index):
    """For pictures whose features are at hand. It borrows their descriptors."""

    def __init__(self, pictures: Sequence[Picture], numbers: Sequence[int], runner: Runner) -> None:
        super().__init__(pictures, listed := distinct(pictures, numbers), runner)
        arrays = [pictures[number].descriptors for number in listed]
        self._shard = shard_of(arrays, listed, runner)

    def _block_size(self, features: int, variants: int) -> int:
        return max(min(_FEATURES_AT_ONCE, features // _ROUNDS), _MIN_BLOCK * self._runner.threads)

    def _search[R](self, block: Block, variants: Sequence[int], sift: Sift[R]) -> list[list[R]]:
        described, threads = [picture.described() for _, picture in block], self._runner.threads

        def search(variant: int) -> list[R]:
            near = self._shard.search(
                [each.descriptors for each in described],
                [number for number, _ in block],
                self._k,
                permutation=_core.bin_order(variant) if variant else None,
                hidden=self._hidden,
                threads=threads,
            )
            return sifted(near.rows, [each.isolation for each in described], variant, sift, threads)

        return list(map(search, variants))
