"""The proposer for SIFT: one search over all features, whose matches vote for maps."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from .. import neighbours
from .._core import verified as _core
from .._util.arrays import Floats, Ints
from ..features.pictures import Picture
from ..runtime import Runner
from . import regions
from .index import Index
from .proposing import Proposed, Search, Sought
from .records import Proposals

_OWN_NEIGHBOURS = 6  # within one picture
_RATIO = 0.9  # a match must be this much nearer than the last neighbour,
_ISOLATED_RATIO = 0.75  # or this much nearer than its look-alikes in its own picture
_CLOSER_LOOKS = 2  # for each picture, at those that it is most like
_LIKE = 0.3  # of the likeness of the nearest: what is less alike is not worth a closer look
_CLEAR = 20  # support of a proposal that needs none
_GUESSES = 6  # that are kept of each
_SOUGHT = 3  # or of a search for one instance
_COUNTED = 256  # pictures whose votes for one are counted: five times as many as it may propose
_PER_TASK = 16  # ballots


class _Matches(NamedTuple):
    """Those of a picture's neighbours in one variant that may vote."""

    features: Ints
    others: Ints  # the pictures that they lie in,
    matched: Ints  # and their features there
    alike: list[int]  # the pictures that hold most of the near ones,
    likeness: np.ndarray  # and by how much these beat the last ones in all


class _Ballot(NamedTuple):
    """All that the proposals of one picture depend on."""

    number: int
    picture: Picture
    candidates: list[np.ndarray]  # for each variant
    alike: list[tuple[int, Picture]]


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
    for block, matches in index.search(
        pictures, numbers, search.variants, _matches, runner.progress
    ):
        flat = [*own for own in matches]
        keypoints = index.keypoints(
            np.concatenate([each.others for each in flat]),
            np.concatenate([each.matched for each in flat]),
        )
        matched = iter(np.split(keypoints, np.cumsum([len(each.others) for each in flat])))
        ballots = (
            _Ballot(
                number,
                picture,
                [
                    _candidates(each.features, each.others, variant, next(matched))
                    for each, variant in zip(own, search.variants, strict=True)
                ],
                [] if picture.placing.typeset else _most_alike(pictures, own[0]),
            )
            for (number, picture), own in zip(block, matches, strict=True)
        )
        step = runner.batch(len(block), _PER_TASK)
        count = -(-len(block) // step)
        tasks = (list(islice(ballots, step)) for _ in range(count))
        for found in runner.map(None, partial(_count_each, search), tasks, count):
            yield from found


def _matches(near: neighbours.Neighbours, isolation: Ints, variant: int) -> _Matches:
    feature, rank = _distinctive(near.distance, isolation)
    others = near.image[feature, rank]
    # Only the keypoints of the likeliest pictures are read. In an archive, chance reaches most.
    _, place, votes = np.unique(others, return_inverse=True, return_counts=True)
    hopeful = votes >= _core.MIN_VOTES
    if hopeful.sum() > _COUNTED:
        limits = np.maximum(_limits(near.distance, isolation), 1)
        margins = 1 - near.distance[feature, rank] / limits[feature]
        weights = np.where(hopeful, np.bincount(place, margins**2), -1)
        hopeful[np.argsort(-weights, kind="stable")[_COUNTED:]] = False
    kept = hopeful[place]
    feature, rank = feature[kept].astype(np.int32), rank[kept]
    alike = ([], np.zeros(0)) if variant else _likeness(near.image, near.distance)
    return _Matches(feature, others[kept], near.feature[feature, rank], *alike)


def _count_each(search: Search, ballots: Sequence[_Ballot]) -> list[Proposed]:
    return [(ballot.number, _count(search, *ballot)) for ballot in ballots]


def _count(
    search: Search,
    number: int,
    picture: Picture,
    candidates: list[np.ndarray],
    alike: list[tuple[int, Picture]],
) -> Proposals:
    own = search.variants if search.within_image else ()
    candidates = [*candidates, *(_own_candidates(number, picture, variant) for variant in own)]
    proposals = _core.propose(number, picture.keypoints, np.concatenate(candidates))
    clear = proposals["picture"][proposals["support"] >= _CLEAR]
    unclear = [(other, partner) for other, partner in alike if other not in clear]
    closer = [match_pair(number, picture, *each) for each in unclear[:_CLOSER_LOOKS]]
    for each in closer:
        each["spare"] = 1
    return np.concatenate([proposals, *closer])


def _likeness(others: Ints, distance: Ints) -> tuple[list[int], np.ndarray]:
    margin = 1 - np.sqrt(distance[:, :2] / np.maximum(distance[:, -1:], 1))
    numbers, place = np.unique(others[:, :2], return_inverse=True)
    likeness = np.bincount(place.ravel(), margin.ravel() ** 2)[numbers >= 0]
    best = np.argsort(-likeness, kind="stable")[:8]
    return numbers[numbers >= 0][best].tolist(), likeness[best]


def _most_alike(pictures: Sequence[Picture], matches: _Matches) -> list[tuple[int, Picture]]:
    scaled = matches.likeness / np.sqrt([len(pictures[number]) for number in matches.alike])
    order = np.argsort(-scaled, kind="stable")[:3]
    numbers = [matches.alike[rank] for rank in order if scaled[rank] >= _LIKE * scaled.max()]
    return [(number, pictures[number]) for number in numbers]


def match_pair(number: int, picture: Picture, other: int, partner: Picture) -> Proposals:
    """The proposals from matching two pictures alone, where no others take up the neighbours."""
    own, its = picture.described(), partner.described()
    near = neighbours.nearest(own.descriptors, its.descriptors, 8)
    feature, rank = _distinctive(near.distance, own.isolation)
    found = near.feature[feature, rank]
    candidates = _candidates(feature, other, 0, its.keypoints[found])[found >= 0]
    return _core.propose(number, own.keypoints, candidates)[:_GUESSES]


def look_for(
    pictures: Sequence[Picture], sought: Sequence[Sought], runner: Runner
) -> Iterator[Proposals]:
    """For each, the proposals of its region's features alone."""
    tasks = ((each, pictures[each.picture], pictures[each.other]) for each in sought)
    return runner.map(None, _look_for, tasks, len(sought))


def _look_for(task: tuple[Sought, Picture, Picture]) -> Proposals:
    (number, region, other), picture, partner = task
    return match_pair(number, regions.features_in(region, picture), other, partner)[:_SOUGHT]


def _distinctive(distance: Ints, isolation: Ints) -> tuple[np.ndarray, ...]:
    """The (row, rank) of the neighbours that stand out from unrelated features."""
    return np.nonzero(distance <= _limits(distance, isolation)[:, None])


def _limits(distance: Ints, isolation: Ints) -> Ints:
    """For each feature, the squared distance from which a neighbour may be unrelated.

    The last neighbour stands for those, as the second does in Lowe's test. Where a thing has so
    many copies that all neighbours are true, the feature's own number shows what unrelated means.
    """
    limit = np.maximum(_RATIO**2 * distance[:, -1], _ISOLATED_RATIO**2 * isolation)
    return np.asarray(limit, np.int32)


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
