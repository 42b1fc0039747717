"""Further proposals, which only a first grouping shows to be worth verifying."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from . import regions
from .records import Group, Proposals
from .views import View

_TRIES = 2  # for each pair of patterns, or of a pattern and an image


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
            if region[min(region.searchsorted(cell), len(region) - 1)] == cell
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
