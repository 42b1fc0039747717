"""The descriptors of many pictures, ready to be searched."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import neighbours
from .._core import verified as _core
from .._util.arrays import Bytes, Floats, Ints
from ..features.pictures import Picture
from ..neighbours import Neighbours, Partition, Shard
from ..runtime import Runner

_NEIGHBOURS = 8
_STACK = 16  # pictures assigned in one call, which then reads each branch of the partition once


def train_partition(arrays: Sequence[Bytes], threads: int) -> Partition:
    """From an even sample of the descriptors."""
    total = sum(map(len, arrays))
    step = max(1, total // max(1, neighbours.sample_size(total)))
    starts = np.cumsum([0, *map(len, arrays)])
    sample = [
        array[-start % step :: step] for array, start in zip(arrays, starts[:-1], strict=True)
    ]
    return neighbours.train(np.concatenate(sample), total, threads=threads)


def assign(partition: Partition, arrays: Sequence[Bytes], runner: Runner) -> Iterator[Ints]:
    """The cells of each picture's descriptors."""
    starts = range(0, len(arrays), _STACK)
    stacks = (arrays[start : start + _STACK] for start in starts)
    for cells in runner.map("Indexing", partial(_assign_stack, partition), stacks, len(starts)):
        yield from cells


def _assign_stack(partition: Partition, arrays: Sequence[Bytes]) -> list[Ints]:
    cells = partition.assign(np.concatenate(arrays))
    return np.split(cells, np.cumsum([len(array) for array in arrays[:-1]], dtype=int))


class Index:
    """Finds the neighbours of features among some of the pictures.

    Of exact duplicates only the first is listed, so that they cannot crowd out other matches.
    """

    def __init__(
        self,
        pictures: Sequence[Picture],
        numbers: Sequence[int],
        partition: Partition,
        cells: Sequence[Ints],
        runner: Runner,
    ) -> None:
        """``cells`` holds ``partition.assign`` of the descriptors of each of ``numbers``."""
        first: dict[bytes, tuple[int, Ints]] = {}
        for number, own in zip(numbers, cells, strict=True):
            first.setdefault(pictures[number].digest, (number, own))
        cells_of = dict(first.values())
        listed = list(cells_of)
        shares = [listed[start :: runner.places] for start in range(runner.places)]
        self._shards = runner.keep(
            [
                partial(
                    Shard,
                    partition,
                    [pictures[number].descriptors for number in share],
                    [cells_of[number] for number in share],
                    share,
                )
                for share in shares
                if share
            ]
        )
        self._k, self._threads = _NEIGHBOURS, runner.threads_per_part
        self._keypoints = np.concatenate([pictures[number].keypoints for number in listed])
        self._starts = np.zeros(len(pictures), np.int64)
        self._starts[listed] = np.cumsum([0, *(len(pictures[number]) for number in listed)])[:-1]

    @classmethod
    def build(cls, pictures: Sequence[Picture], numbers: Sequence[int], runner: Runner) -> "Index":
        chosen = [pictures[number].descriptors for number in numbers]
        partition = train_partition(chosen, runner.threads)
        return cls(pictures, numbers, partition, list(assign(partition, chosen, runner)), runner)

    def search(self, block: Sequence[tuple[int, Picture]], variant: int) -> Neighbours:
        question = partial(
            Shard.search,
            queries=[picture.descriptors for _, picture in block],
            images=[number for number, _ in block],
            k=self._k,
            permutation=_core.bin_order(variant) if variant else None,
            threads=self._threads,
        )
        return self._shards.ask(question, neighbours.merge)

    def keypoints(self, numbers: Ints, features: Ints) -> Floats:
        return self._keypoints.take(self._starts[numbers] + features, axis=0)


class LoneIndex(Index):
    """An index for one query at a time, which spends most of its time fetching cells.

    All variants are therefore searched at once, and more neighbours cost next to nothing.
    """

    def __init__(self, index: Index, variants: Sequence[int], k: int) -> None:
        vars(self).update(vars(index), _k=k)
        self._variants = variants
        self._answers: dict[tuple[Picture, int], Neighbours] = {}

    def search(self, block: Sequence[tuple[int, Picture]], variant: int) -> Neighbours:
        [(number, picture)] = block
        if (picture, variant) not in self._answers:
            forms = [
                picture.descriptors.take(_core.bin_order(each), axis=1) for each in self._variants
            ]
            near = super().search([(number, replace(picture, descriptors=np.vstack(forms)))], 0)
            tables = (np.split(t, len(forms)) for t in (near.image, near.feature, near.distance))
            for each, *answer in zip(self._variants, *tables, strict=True):
                self._answers[picture, each] = Neighbours(*answer)
        return self._answers[picture, variant]
