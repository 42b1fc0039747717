"""One search over all features, and the proposals that survive pruning."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import neighbours
from .._arrays import Floats, Ints
from .._core import verified as _core
from ..execution import Runner
from .index import Index
from .records import Proposals
from .views import View

_OWN_NEIGHBOURS = 6  # within one image
_RATIO = 0.9  # a match must be this much nearer than the last neighbour,
_ISOLATED_RATIO = 0.75  # or this much nearer than its look-alikes in its own image
_FEATURES_AT_ONCE = 1_600_000  # searched by all threads together: each costs some 300 bytes
_MIN_BLOCK = 200_000  # for one thread, though: smaller blocks fetch the cells too often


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
    count = runner.threads * (1 + features // max(_FEATURES_AT_ONCE, _MIN_BLOCK * runner.threads))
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
