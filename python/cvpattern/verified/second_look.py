"""Further proposals, which only a first grouping shows to be worth verifying."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .._util.arrays import Floats
from ..features.pictures import Picture
from . import regions
from .proposing import proposal_for
from .records import Link, Pattern, Proposals

_TRIES = 2  # for each pair of patterns, or of a pattern and an image
_SERIES = 6  # near duplicates that fill most of a feature's list of neighbours


class _Whereabouts:
    """Which patterns cover a point."""

    def __init__(self, pictures: Sequence[Picture], patterns: Sequence[Pattern]) -> None:
        self._pictures = pictures
        self._instances: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
        for number, pattern in enumerate(patterns):
            for instance in pattern.instances:
                self._instances[instance.picture].append((number, instance.region))

    def __call__(self, image: int, point: tuple[float, float]) -> set[int]:
        cell = regions.cell_at(*point, self._pictures[image].size)
        return {
            number
            for number, region in self._instances[image]
            if region[min(int(region.searchsorted(cell)), len(region) - 1)] == cell
        }


def needed_spares(
    pictures: Sequence[Picture],
    patterns: Sequence[Pattern],
    spares: Sequence[tuple[int, Proposals]],
) -> Iterator[tuple[int, Proposals]]:
    """The spare proposals whose ends no pattern joins yet, a few for each gap."""
    patterns_at = _Whereabouts(pictures, patterns)
    tried: Counter[tuple[int, int]] = Counter()
    rows = [
        (-support, image, row, other, anchor, proposals)
        for image, proposals in spares
        for row, (other, _, support, _, _, anchor, *_) in enumerate(proposals.tolist())
    ]
    for _, image, row, other, (here, there), proposals in sorted(rows, key=lambda row: row[:3]):
        own, others = patterns_at(image, here), patterns_at(other, there)
        if own & others:
            continue
        first, second = sorted([min(own, default=~image), min(others, default=~other)])
        tried[first, second] += 1
        if tried[first, second] <= _TRIES:
            yield image, proposals[row : row + 1]


def _copies(pattern: Pattern) -> set[int]:
    """The instances that are whole copies or crops of another."""
    return {end for used in pattern.links if used.link.whole for end in (used.a, used.b)}


def one_of_each_series(patterns: Sequence[Pattern]) -> list[int]:
    """An image of each large set of near duplicates.

    The features of such an image find only its own duplicates, so what two series have in common
    shows only in a search among these.
    """
    series = [
        (pattern, copies) for pattern in patterns if len(copies := _copies(pattern)) >= _SERIES
    ]
    return sorted({pattern.instances[min(copies)].picture for pattern, copies in series})


def inherited(patterns: Sequence[Pattern]) -> Iterator[tuple[int, Proposals]]:
    """What lies in one copy of a picture lies in the others, though they may not have found it."""
    siblings = {
        instance.picture: (instance, family)
        for pattern in patterns
        for family in [[pattern.instances[number] for number in sorted(_copies(pattern))]]
        for instance in family
    }
    for pattern in patterns:
        reached = {instance.picture for instance in pattern.instances}
        ends = (
            end for used in pattern.links if not used.link.whole for end in _both_ways(used.link)
        )
        for image, other, variant, to_other, matched in ends:
            own, family = siblings.get(image, (None, []))
            if own is None or reached.issuperset(instance.picture for instance in family):
                continue
            for sibling in family:
                if sibling.picture in reached:
                    continue
                reached.add(sibling.picture)
                to_sibling = sibling.from_first @ np.linalg.inv(own.from_first)
                proposal = proposal_for(
                    other,
                    variant ^ own.variant ^ sibling.variant,
                    to_other @ np.linalg.inv(to_sibling),
                    cv2.perspectiveTransform(matched[None].astype(float), to_sibling)[0],
                )
                yield sibling.picture, proposal


def _both_ways(link: Link) -> Iterator[tuple[int, int, int, np.ndarray, Floats]]:
    yield link.a, link.b, link.variant, link.b_from_a, link.matches[:, :2]
    yield link.b, link.a, link.variant, np.linalg.inv(link.b_from_a), link.matches[:, 2:]
