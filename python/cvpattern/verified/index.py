"""The descriptors of many images, ready to be searched."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from .. import neighbours
from .._arrays import Bytes, Floats, Ints
from .._core import verified as _core
from ..execution import Runner
from ..neighbours import Neighbours, Partition, Shard
from .views import View

_NEIGHBOURS = 8
_STACK = 16  # images assigned in one call, which then reads each branch of the partition once


def train_partition(views: Sequence[View], threads: int) -> Partition:
    """From an even sample of the descriptors."""
    total = sum(map(len, views))
    step = max(1, total // max(1, neighbours.sample_size(total)))
    starts = np.cumsum([0, *map(len, views)])
    sample = [
        view.descriptors[-start % step :: step]
        for view, start in zip(views, starts[:-1], strict=True)
    ]
    return neighbours.train(np.concatenate(sample), total, threads=threads)


def assign(partition: Partition, views: Sequence[View], runner: Runner) -> Iterator[Ints]:
    """The cells of each view's descriptors."""
    starts = range(0, len(views), _STACK)
    stacks = ([view.descriptors for view in views[start : start + _STACK]] for start in starts)
    for cells in runner.map("Indexing", partial(_assign_stack, partition), stacks, len(starts)):
        yield from cells


def _assign_stack(partition: Partition, arrays: Sequence[Bytes]) -> list[Ints]:
    cells = partition.assign(np.concatenate(arrays))
    return np.split(cells, np.cumsum([len(array) for array in arrays[:-1]], dtype=int))


class Index:
    """Finds the neighbours of features among some of the images.

    Of exact duplicates only the first is listed, so that they cannot crowd out other matches.
    """

    def __init__(
        self,
        views: Sequence[View],
        images: Sequence[int],
        partition: Partition,
        cells: Sequence[Ints],
        runner: Runner,
    ) -> None:
        """``cells`` holds ``partition.assign`` of the descriptors of each of ``images``."""
        first: dict[bytes, tuple[int, Ints]] = {}
        for image, own in zip(images, cells, strict=True):
            first.setdefault(views[image].digest, (image, own))
        cells_of = dict(first.values())
        listed = list(cells_of)
        shares = [listed[start :: runner.places] for start in range(runner.places)]
        self._shards = runner.keep(
            [
                partial(
                    Shard,
                    partition,
                    [views[image].descriptors for image in share],
                    [cells_of[image] for image in share],
                    share,
                )
                for share in shares
                if share
            ]
        )
        self._k, self._threads = _NEIGHBOURS, runner.threads_per_part
        self._keypoints = np.concatenate([views[image].keypoints for image in listed])
        self._starts = np.zeros(len(views), np.int64)
        self._starts[listed] = np.cumsum([0, *(len(views[image]) for image in listed)])[:-1]

    @classmethod
    def build(cls, views: Sequence[View], images: Sequence[int], runner: Runner) -> "Index":
        chosen = [views[image] for image in images]
        partition = train_partition(chosen, runner.threads)
        return cls(views, images, partition, list(assign(partition, chosen, runner)), runner)

    def search(self, block: Sequence[tuple[int, View]], variant: int) -> Neighbours:
        question = partial(
            Shard.search,
            queries=[view.descriptors for _, view in block],
            images=[image for image, _ in block],
            k=self._k,
            permutation=_core.bin_order(variant) if variant else None,
            threads=self._threads,
        )
        return self._shards.ask(question, neighbours.merge)

    def keypoints(self, images: Ints, features: Ints) -> Floats:
        return self._keypoints.take(self._starts[images] + features, axis=0)


class LoneIndex(Index):
    """An index for one query at a time, which spends most of its time fetching cells.

    All variants are therefore searched at once, and more neighbours cost next to nothing.
    """

    def __init__(self, index: Index, variants: Sequence[int], k: int) -> None:
        vars(self).update(vars(index), _k=k)
        self._variants = variants
        self._answers: dict[tuple[View, int], Neighbours] = {}

    def search(self, block: Sequence[tuple[int, View]], variant: int) -> Neighbours:
        [(image, view)] = block
        if (view, variant) not in self._answers:
            forms = [
                view.descriptors.take(_core.bin_order(each), axis=1) for each in self._variants
            ]
            near = super().search([(image, replace(view, descriptors=np.vstack(forms)))], 0)
            tables = (np.split(t, len(forms)) for t in (near.image, near.feature, near.distance))
            for each, *answer in zip(self._variants, *tables, strict=True):
                self._answers[view, each] = Neighbours(*answer)
        return self._answers[view, variant]
