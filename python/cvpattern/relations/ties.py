"""What the patterns and links of a method say about pairs of images."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np

from .._util.arrays import Doubles
from ..results.model import Findings, Instance, Link, Relation
from ..results.polygons import area
from .alignment import shown
from .signatures import Guess
from .subjects import Subject

_LEAST_COVERED = 0.25  # share of the common part that links cover, for its pixels to be compared
_COVERED_UNSEEN = 0.5  # the same, where there are no pixels and the links must decide
_TOLERANCE = 0.006  # share of the side by which a match may miss a map
_TRIALS = 60  # of RANSAC: enough for a map that explains half of the matches
_FLAT = 0.8  # share of a homography's matches that an affine map explains, to be taken for it


class Tie(NamedTuple):
    """Of two images that are no duplicates."""

    a: int
    b: int
    relation: Relation
    shares: tuple[float, float]  # of each frame that the other shows
    changes: tuple[tuple[Doubles, ...], tuple[Doubles, ...]] = ((), ())  # outlines in each


class Shared:
    """``numbers`` gives the subject of each image of the findings."""

    def __init__(self, found: Findings, numbers: Sequence[int], subjects: Sequence[Subject]):
        self._found, self._numbers, self._subjects = found, numbers, subjects
        self._patterns: dict[int, set[int]] = defaultdict(set)
        for index, pattern in enumerate(found.patterns):
            for instance in pattern.instances:
                self._patterns[numbers[instance.image]].add(index)

    def nothing(self, a: int, b: int) -> bool:
        return self._patterns[a].isdisjoint(self._patterns[b])

    def only_marks(self, a: int, b: int) -> bool:
        both = self._patterns[a] & self._patterns[b]
        return bool(both) and all(self._found.patterns[each].kind != "object" for each in both)

    def guesses(self) -> Iterator[Guess]:
        """For the pairs whose links may hold for all that both images show."""
        between: dict[tuple[int, int], list[tuple[Link, int]]] = defaultdict(list)
        for link in self._found.links:
            a, b = (self._numbers[each.image] for each in self._ends(link))
            if a != b and link.pairs is not None:
                between[min(a, b), max(a, b)].append((link, int(a > b)))
        for (a, b), links in sorted(between.items()):
            own, other = self._subjects[a], self._subjects[b]
            link, turned = max(links, key=lambda each: (each[0].matches, each[0].score))
            covered = sum(each.covered[end] for each, end in links)
            least = _LEAST_COVERED if own.pixels and other.pixels else _COVERED_UNSEEN
            assert link.pairs is not None
            b_from_a = _map_of(np.roll(link.pairs, 2 * turned, axis=1), max(other.size))
            if (
                b_from_a is not None
                and 0 < shown(own.size, other.size, b_from_a)[0] <= covered / least
            ):
                yield Guess(a, b, b_from_a, linked=True)

    def ties(self) -> Iterator[Tie]:
        """Those of objects and marks: one for each link, so their number follows the images'."""
        for link in self._found.links:
            ends = self._ends(link)
            a, b = (self._numbers[each.image] for each in ends)
            own, other = (
                min(1, abs(area(each.polygon)) / np.prod(self._subjects[number].size, dtype=float))
                for each, number in zip(ends, (a, b), strict=True)
            )
            is_object = self._found.patterns[link.pattern].kind == "object"
            seen = min(own, link.covered[0]), min(other, link.covered[1])
            if a != b:
                yield Tie(a, b, "object" if is_object else "mark", seen)

    def _ends(self, link: Link) -> list[Instance]:
        return [self._found.patterns[link.pattern].instances[end] for end in link.instances]


def _map_of(pairs: Doubles, side: float) -> Doubles | None:
    """An affine map of the matches or, if that explains far fewer of them, a homography."""
    if len(pairs) < 3:
        return None
    here, there = np.ascontiguousarray(pairs[:, :2]), np.ascontiguousarray(pairs[:, 2:])
    tolerance = max(_TOLERANCE * side, 1)
    found, fitting = cv2.estimateAffine2D(here, there, None, cv2.RANSAC, tolerance, _TRIALS)
    found = None if found is None else np.vstack([found, (0, 0, 1)])
    if len(pairs) >= 8 and fitting.mean() < _FLAT:
        other, more = cv2.findHomography(here, there, cv2.USAC_FAST, tolerance, None, _TRIALS)
        if other is not None and fitting.sum() < _FLAT * more.sum():
            found = other
    sound = found is not None and np.isfinite(found).all() and abs(np.linalg.det(found)) > 1e-6
    return np.asarray(found, float) if sound else None
