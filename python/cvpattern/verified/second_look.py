"""Further proposals, which only a first grouping shows to be worth verifying."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from .._arrays import Floats
from .._core.verified import PROPOSAL
from . import regions
from .records import Group, Proposals, RawLink
from .views import View

_TRIES = 2  # for each pair of patterns, or of a pattern and an image
_BURST = 6  # near duplicates that fill most of a feature's list of neighbours


class _Whereabouts:
    """Which patterns cover a point."""

    def __init__(self, views: Sequence[View], groups: Sequence[Group]) -> None:
        self._views = views
        self._members: dict[int, list[tuple[int, np.ndarray]]] = defaultdict(list)
        for number, group in enumerate(groups):
            for member in group.members:
                self._members[member.image].append((number, member.region))

    def __call__(self, image: int, point: tuple[float, float]) -> set[int]:
        cell = regions.cell_at(*point, self._views[image].size)
        return {
            number
            for number, region in self._members[image]
            if region[min(int(region.searchsorted(cell)), len(region) - 1)] == cell
        }


def needed_spares(
    views: Sequence[View], groups: Sequence[Group], spares: Sequence[tuple[int, Proposals]]
) -> Iterator[tuple[int, Proposals]]:
    """The spare proposals whose ends no pattern joins yet, a few for each gap."""
    patterns_at = _Whereabouts(views, groups)
    tried: Counter[tuple[int, int]] = Counter()
    rows = [
        (-support, image, row, other, anchor, proposals)
        for image, proposals in spares
        for row, (other, _, support, _, anchor, *_) in enumerate(proposals.tolist())
    ]
    for _, image, row, other, (here, there), proposals in sorted(rows, key=lambda row: row[:3]):
        own, others = patterns_at(image, here), patterns_at(other, there)
        if own & others:
            continue
        first, second = sorted([min(own, default=~image), min(others, default=~other)])
        tried[first, second] += 1
        if tried[first, second] <= _TRIES:
            yield image, proposals[row : row + 1]


def _copies(group: Group) -> set[int]:
    """The members that are whole copies or crops of another."""
    return {end for bond in group.bonds if bond.whole for end in (bond.a, bond.b)}


def one_of_each_burst(groups: Sequence[Group]) -> list[int]:
    """An image of each large set of near duplicates.

    The features of such an image find only its own duplicates, so what two bursts have in common
    shows only in a search among these.
    """
    bursts = [(group, copies) for group in groups if len(copies := _copies(group)) >= _BURST]
    return sorted({group.members[min(copies)].image for group, copies in bursts})


def inherited(views: Sequence[View], groups: Sequence[Group]) -> Iterator[tuple[int, Proposals]]:
    """What lies in one copy of a picture lies in the others, though they may not have found it."""
    siblings = {
        member.image: (member, family)
        for group in groups
        for family in [[group.members[number] for number in sorted(_copies(group))]]
        for member in family
    }
    for group in groups:
        reached = {member.image for member in group.members}
        ends = (end for bond in group.bonds if not bond.whole for end in _both_ways(bond.link))
        for image, other, variant, to_other, matched in ends:
            own, family = siblings.get(image, (None, []))
            if own is None or reached.issuperset(member.image for member in family):
                continue
            for sibling in family:
                if sibling.image in reached:
                    continue
                reached.add(sibling.image)
                to_sibling = sibling.from_first @ np.linalg.inv(own.from_first)
                proposal = proposal_for(
                    other,
                    variant ^ own.variant ^ sibling.variant,
                    to_other @ np.linalg.inv(to_sibling),
                    cv2.perspectiveTransform(matched[None].astype(float), to_sibling)[0],
                )
                yield sibling.image, proposal


def _both_ways(link: RawLink) -> Iterator[tuple[int, int, int, np.ndarray, Floats]]:
    yield link.a, link.b, link.variant, link.b_from_a, link.matches[:, :2]
    yield link.b, link.a, link.variant, np.linalg.inv(link.b_from_a), link.matches[:, 2:]


def proposal_for(other: int, variant: int, to_other: np.ndarray, points: np.ndarray) -> Proposals:
    """That ``points`` show in image ``other``."""
    centre = points.mean(axis=0)
    there, *ahead = cv2.perspectiveTransform((centre + np.eye(3, 2, -1))[None], to_other)[0]
    linear = np.column_stack([step - there for step in ahead]).ravel()
    radius = np.linalg.norm(points - centre, axis=1).mean()
    row = other, variant, len(points), 0, (tuple(centre), tuple(there)), tuple(linear), radius
    return np.array([row], PROPOSAL)
