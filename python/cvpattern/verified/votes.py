"""The proposer for SIFT: one search over all features, whose matches vote for maps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from .. import neighbours
from .._core import verified as _core
from .._util.arrays import Floats, Ints
from ..features.pictures import Picture
from ..runtime import Runner
from .index import Index
from .proposing import Proposed, Search
from .records import Proposals

_OWN_NEIGHBOURS = 6  # within one picture
_RATIO = 0.9  # a match must be this much nearer than the last neighbour,
_ISOLATED_RATIO = 0.75  # or this much nearer than its look-alikes in its own picture
_CLOSER_LOOKS = 2  # for each picture, at those that it is most like
_LIKE = 0.3  # of the likeness of the nearest: what is less alike is not worth a closer look
_CLEAR = 20  # support of a proposal that needs none
_GUESSES = 6  # that are kept of each
_FEATURES_AT_ONCE = 1_600_000  # searched by all threads together: each costs some 300 bytes
_ROUNDS = 4  # but no more than this share of all, so that a small set needs little memory
_MIN_BLOCK = 200_000  # for one thread, though: smaller blocks fetch the cells too often


@dataclass
class VoteProposer:
    """See cpp/proposals/votes.h."""

    pictures: Sequence[Picture]
    index_of: Callable[[Sequence[int]], Index]
    search: Search
    runner: Runner
    name: str = "votes"

    def propose(self, queries: Sequence[int], targets: Sequence[int]) -> Iterator[Proposed]:
        return propose(self.pictures, queries, self.index_of(targets), self.search, self.runner)


def propose(
    pictures: Sequence[Picture],
    numbers: Sequence[int],
    index: Index,
    search: Search,
    runner: Runner,
) -> Iterator[Proposed]:
    """Each of ``numbers``, with the links to indexed pictures, or to itself, that it proposes."""
    features = sum(len(pictures[number]) for number in numbers)
    at_once = max(min(_FEATURES_AT_ONCE, features // _ROUNDS), _MIN_BLOCK * runner.threads)
    count = runner.threads * (1 + features // at_once)
    blocks = [
        [(int(number), pictures[number]) for number in block]
        for block in np.array_split(numbers, max(1, min(count, len(numbers))))
    ]
    for found in runner.map(
        "Searching", partial(_propose_block, pictures, index, search), blocks, len(blocks)
    ):
        yield from found


def _propose_block(
    pictures: Sequence[Picture], index: Index, search: Search, block: Sequence[tuple[int, Picture]]
) -> list[Proposed]:
    candidates: list[list[np.ndarray]] = [[] for _ in block]
    likeness: list[tuple[np.ndarray, np.ndarray]] = []
    for variant in search.variants:
        near, start = index.search(block, variant), 0
        for (number, picture), found in zip(block, candidates, strict=True):
            rows = slice(start, start := start + len(picture))
            feature, rank = _distinctive(near.distance[rows], picture.isolation)
            numbers = near.image[rows][feature, rank]
            matched = index.keypoints(numbers, near.feature[rows][feature, rank])
            found.append(_candidates(feature, numbers, variant, matched))
            if not variant:
                likeness.append(_likeness(near.image[rows], near.distance[rows]))
            if search.within_image:
                found.append(_own_candidates(number, picture, variant))
    proposed = []
    for (number, picture), found, alike in zip(block, candidates, likeness, strict=True):
        proposals = _core.propose(number, picture.keypoints, np.concatenate(found))
        clear = proposals["picture"][proposals["support"] >= _CLEAR]
        unclear = [other for other in _most_alike(pictures, *alike) if other not in clear]
        closer = [
            match_pair(number, picture, other, pictures[other])
            for other in unclear[: 0 if picture.placing.typeset else _CLOSER_LOOKS]
        ]
        for each in closer:
            each["spare"] = 1
        proposed.append((number, np.concatenate([proposals, *closer])))
    return proposed


def _likeness(others: Ints, distance: Ints) -> tuple[np.ndarray, np.ndarray]:
    """The pictures that hold neighbours, and by how much these beat the last ones in all."""
    margin = 1 - np.sqrt(distance[:, :2] / np.maximum(distance[:, -1:], 1))
    numbers, place = np.unique(others[:, :2], return_inverse=True)
    return numbers[numbers >= 0], np.bincount(place.ravel(), margin.ravel() ** 2)[numbers >= 0]


def _most_alike(
    pictures: Sequence[Picture], numbers: np.ndarray, likeness: np.ndarray
) -> list[int]:
    best = np.argsort(-likeness, kind="stable")[:8]
    scaled = likeness[best] / np.sqrt([len(pictures[number]) for number in numbers[best]])
    order = np.argsort(-scaled, kind="stable")[:3]
    return [int(numbers[best[rank]]) for rank in order if scaled[rank] >= _LIKE * scaled.max()]


def match_pair(number: int, picture: Picture, other: int, partner: Picture) -> Proposals:
    """The proposals from matching two pictures alone, where no others take up the neighbours."""
    near = neighbours.nearest(picture.descriptors, partner.descriptors, 8)
    feature, rank = _distinctive(near.distance, picture.isolation)
    found = near.feature[feature, rank]
    candidates = _candidates(feature, other, 0, partner.keypoints[found])[found >= 0]
    return _core.propose(number, picture.keypoints, candidates)[:_GUESSES]


def _distinctive(distance: Ints, isolation: Ints) -> tuple[np.ndarray, ...]:
    """The (row, rank) of the neighbours that stand out from unrelated features.

    The last neighbour stands for those, as the second does in Lowe's test. Where a thing has so
    many copies that all neighbours are true, the feature's own number shows what unrelated means.
    """
    limit = np.maximum(_RATIO**2 * distance[:, -1], _ISOLATED_RATIO**2 * isolation)
    return np.nonzero(distance <= limit.astype(np.int32)[:, None])


def _own_candidates(number: int, picture: Picture, variant: int) -> np.ndarray:
    order = _core.bin_order(variant)
    near = neighbours.nearest(
        picture.descriptors, picture.descriptors, 5 * _OWN_NEIGHBOURS, permutation=order
    )
    feature, rank = _distinctive(near.distance[:, : _OWN_NEIGHBOURS + 1], near.distance[:, -1])
    return _candidates(feature, number, variant, picture.keypoints[near.feature[feature, rank]])


def _candidates(
    features: np.ndarray, others: Ints | int, variant: int, matched: Floats
) -> np.ndarray:
    rows = np.empty(len(features), _core.CANDIDATE)
    rows["feature"], rows["picture"], rows["variant"] = features, others, variant
    rows["keypoint"] = matched.view(rows.dtype["keypoint"])[:, 0]
    return rows
