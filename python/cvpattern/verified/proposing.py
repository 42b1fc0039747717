"""One search over all features, and the proposals that survive pruning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import neighbours
from .._arrays import Floats, Ints
from .._core import verified as _core
from ..execution import Runner
from ..neighbours import Neighbours, Partition, Shard
from .records import Proposals
from .views import View

_NEIGHBOURS = 8
_OWN_NEIGHBOURS = 6  # within one image
_RATIO = 0.9  # a match must be this much nearer than the last neighbour,
_ISOLATED_RATIO = 0.75  # or this much nearer than its look-alikes in its own image
_BLOCK_FEATURES = 400_000  # searched in one call, at most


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


@dataclass(frozen=True)
class Search:
    """What to look for."""

    variants: tuple[int, ...]
    within_image: bool


def propose(
    views: Sequence[View], images: Sequence[int], index: Index, search: Search, runner: Runner
) -> Iterator[tuple[int, Proposals]]:
    """Each of ``images``, with the links to indexed images, or to itself, that it proposes."""
    features = sum(len(views[image]) for image in images)
    count = runner.threads * (1 + features // (_BLOCK_FEATURES * runner.threads))
    blocks = [
        [(int(image), views[image]) for image in block]
        for block in np.array_split(images, max(1, min(count, len(images))))
    ]
    for found in runner.map(
        "Searching", partial(_propose_block, index, search), blocks, len(blocks)
    ):
        yield from found


def _propose_block(
    index: Index, search: Search, block: Sequence[tuple[int, View]]
) -> list[tuple[int, Proposals]]:
    candidates: list[list[tuple[Ints, Floats]]] = [[] for _ in block]
    for variant in search.variants:
        near, start = index.search(block, variant), 0
        for (image, view), found in zip(block, candidates, strict=True):
            rows = slice(start, start := start + len(view))
            feature, rank = _distinctive(near.distance[rows], view.isolation)
            images = near.image[rows][feature, rank]
            matched = index.keypoints(images, near.feature[rows][feature, rank])
            found.append((_numbers(feature, images, variant), matched))
            if search.within_image:
                found.append(_own_candidates(image, view, variant))
    return [
        (
            image,
            _core.propose(image, view.keypoints, *map(np.concatenate, zip(*found, strict=True))),
        )
        for (image, view), found in zip(block, candidates, strict=True)
    ]


def _distinctive(distance: Ints, isolation: Ints) -> tuple[np.ndarray, ...]:
    """The (row, rank) of the neighbours that stand out from unrelated features.

    The last neighbour stands for those, as the second does in Lowe's test. Where a thing has so
    many copies that all neighbours are true, the feature's own image shows what unrelated means.
    """
    limit = np.maximum(_RATIO**2 * distance[:, -1], _ISOLATED_RATIO**2 * isolation)
    return np.nonzero(distance <= limit.astype(np.int32)[:, None])


def _own_candidates(image: int, view: View, variant: int) -> tuple[Ints, Floats]:
    order = _core.bin_order(variant)
    near = neighbours.nearest(
        view.descriptors, view.descriptors, 5 * _OWN_NEIGHBOURS, permutation=order
    )
    feature, rank = _distinctive(near.distance[:, : _OWN_NEIGHBOURS + 1], near.distance[:, -1])
    return _numbers(feature, image, variant), view.keypoints[near.feature[feature, rank]]


def _numbers(features: np.ndarray, images: Ints | int, variant: int) -> Ints:
    numbers = np.empty((len(features), 3), np.int32)
    numbers[:, 0], numbers[:, 1], numbers[:, 2] = features, images, variant
    return numbers
