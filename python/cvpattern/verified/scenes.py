"""Many frames of one scene, as from a camera that does not move.

Every pair of them matches. A few links tie them all together, and show where something has moved.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import cv2
import numpy as np

from .._util.arrays import Doubles, Flags
from ..features.pictures import Picture
from ..neighbours import nearest
from ..runtime import Runner
from . import regions
from .linking import Pair
from .proposing import Proposed
from .records import MODELS, Link
from .votes import match_pair

_FIRST = 3  # pairs of each picture that are verified in any case
_COVERED = 0.6  # share of both pictures that a link of their scene spans
_FRAMES = 8  # in a scene, from which its pairs outnumber its frames by far
_DRIFT = 6  # pixels that composed maps err by
_MOVED = 12  # features that a link leaves out: fewer are no thing


def in_two_waves(pairs: Sequence[Pair]) -> tuple[list[Pair], list[Pair]]:
    """The best supported pairs of each picture, and the others."""
    taken: dict[int, int] = defaultdict(int)
    first = set()
    for a, b, _ in sorted(pairs, key=lambda pair: -int(pair[2]["support"][0])):
        if min(taken[a], taken[b]) < _FIRST:
            first.add((a, b))
            taken[a], taken[b] = taken[a] + 1, taken[b] + 1
    return [p for p in pairs if p[:2] in first], [p for p in pairs if p[:2] not in first]


class Scenes:
    """Those that these links show."""

    def __init__(self, pictures: Sequence[Picture], links: Sequence[Link]) -> None:
        self._pictures = pictures
        self._links: dict[int, list[Link]] = defaultdict(list)
        for link in filter(self._spans, links):
            self._links[link.a].append(link)
            self._links[link.b].append(link.reversed())
        self._from_first: dict[int, tuple[int, Doubles]] = {}  # each frame's scene, and its map
        seen: set[int] = set()
        for first in self._links:
            maps = {} if first in seen else self._maps_from(first)
            seen.update(maps)
            if len(maps) >= _FRAMES:
                self._from_first |= {frame: (first, each) for frame, each in maps.items()}

    def explain(self, pair: Pair) -> bool:
        """Whether all that is proposed for a pair follows from the links."""
        a, b, proposals = pair
        if a not in self._from_first:
            return False
        anchors = np.array(proposals["anchor"].tolist())
        anchors = np.where((proposals["picture"] == b)[:, None, None], anchors, anchors[:, ::-1])
        return self._carry(a, b, anchors.reshape(-1, 4))

    def imply(self, link: Link) -> bool:
        sample = link.matches[:: 1 + len(link.matches) // 8]
        return self._spans(link) and self._carry(link.a, link.b, sample)

    def _carry(self, a: int, b: int, matches: np.ndarray) -> bool:
        if a == b or a not in self._from_first or b not in self._from_first:
            return False
        same = self._from_first[a][0] == self._from_first[b][0]
        return same and bool(self._fitting(a, b, matches).all())

    def _fitting(self, a: int, b: int, matches: np.ndarray) -> Flags:
        b_from_a = self._from_first[b][1] @ np.linalg.inv(self._from_first[a][1])
        errors = regions.mapped(matches[:, :2], b_from_a) - matches[:, 2:]
        return np.asarray(np.abs(errors).max(axis=1) < _DRIFT)

    def moved(self, runner: Runner) -> Iterator[Proposed]:
        """For what the scene has no matches on. Among many frames, none gives it enough votes.

        A frame's links lead to those in which the least has moved, so the next frame is tried too.
        """
        frames = sorted(self._from_first, key=lambda frame: (self._from_first[frame][0], frame))
        pairs: dict[tuple[int, int], np.ndarray | None] = {
            (a, b): None
            for a, b in pairwise(frames)
            if self._from_first[a][0] == self._from_first[b][0]
        }
        pairs |= {(a, e.b): e.matches for a in frames for e in self._links[a] if e.b > a}
        found = runner.local.map(None, self._moved, pairs.items(), len(pairs))
        return (each for own in found for each in own)

    def _moved(self, task: tuple[tuple[int, int], np.ndarray | None]) -> list[Proposed]:
        (a, b), matches = task
        one, other = self._pictures[a], self._pictures[b]
        if min(len(one), len(other)) < _MOVED:
            return []
        if matches is None:
            likest = nearest(one.descriptors, other.descriptors, 1).feature[:, 0]
            matches = np.hstack([one.keypoints[:, :2], other.keypoints[likest, :2]])
            matches = matches[self._fitting(a, b, matches)]
        one, other = _unmatched(one, matches[:, :2]), _unmatched(other, matches[:, 2:])
        return [(a, match_pair(a, one, b, other))] if min(len(one), len(other)) >= _MOVED else []

    def _spans(self, link: Link) -> bool:
        flat = link.a != link.b and MODELS[link.model] != "fundamental"
        ends = (link.a, link.region_a), (link.b, link.region_b)
        return flat and all(regions.share(r, self._pictures[n].size) > _COVERED for n, r in ends)

    def _maps_from(self, first: int) -> dict[int, Doubles]:
        """Breadth first, so that few are composed."""
        maps, frames = {first: np.eye(3)}, [first]
        for frame in frames:
            for link in self._links[frame]:
                if link.b not in maps:
                    maps[link.b] = link.b_from_a @ maps[frame]
                    frames.append(link.b)
        return maps


def _unmatched(picture: Picture, matched: np.ndarray) -> Picture:
    size = picture.size
    near = cv2.dilate(regions.as_mask(regions.cells_at(matched, size), size), np.ones((3, 3)))
    return picture.subset(near.ravel()[regions.cells_at(picture.keypoints[:, :2], size)] == 0)
