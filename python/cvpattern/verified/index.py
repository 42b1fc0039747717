"""The descriptors of many images, ready to be searched."""

from collections.abc import Sequence

import numpy as np

from .. import neighbours
from .._arrays import Floats, Ints
from .._core import verified as _core
from ..execution import Runner
from ..neighbours import Neighbours, Partition, Shard
from .views import View

_NEIGHBOURS = 8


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
    ) -> None:
        """``cells`` holds ``partition.assign`` of the descriptors of each of ``images``."""
        first: dict[bytes, int] = {}
        for position, image in enumerate(images):
            first.setdefault(views[image].digest, position)
        listed = [images[position] for position in first.values()]
        self._shard = Shard(
            partition,
            [views[image].descriptors for image in listed],
            [cells[position] for position in first.values()],
            listed,
        )
        self._keypoints = np.concatenate([views[image].keypoints for image in listed])
        self._starts = np.zeros(len(views), np.int64)
        self._starts[listed] = np.cumsum([0, *(len(views[image]) for image in listed)])[:-1]

    @classmethod
    def build(cls, views: Sequence[View], images: Sequence[int], runner: Runner) -> "Index":
        partition = train_partition([views[image] for image in images], runner.threads)
        descriptors = (views[image].descriptors for image in images)
        cells = runner.map("Indexing", partition.assign, descriptors, len(images))
        return cls(views, images, partition, list(cells))

    def search(self, block: Sequence[tuple[int, View]], variant: int) -> Neighbours:
        return self._shard.search(
            [view.descriptors for _, view in block],
            [image for image, _ in block],
            _NEIGHBOURS,
            permutation=_core.bin_order(variant) if variant else None,
        )

    def keypoints(self, images: Ints, features: Ints) -> Floats:
        return self._keypoints.take(self._starts[images] + features, axis=0)
