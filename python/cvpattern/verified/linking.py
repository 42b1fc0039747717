"""Verifying proposals, and grouping the links."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from .._core import verified as _core
from ..execution import Runner
from .records import Bond, Group, Member, Proposals, RawLink
from .views import View

_Pair = tuple[int, View, int, View, Proposals]
_PAIRS_PER_TASK = 16


def verify(
    views: Sequence[View], proposed: Iterable[tuple[int, Proposals]], runner: Runner
) -> list[RawLink]:
    """The links that proposals lead to. Each pair of images is looked at once."""
    by_pair: dict[tuple[int, int], list[Proposals]] = defaultdict(list)
    for image, proposals in proposed:
        for row, other in enumerate(proposals["image"].tolist()):
            by_pair[min(image, other), max(image, other)].append(proposals[row : row + 1])
    pairs = sorted(by_pair)
    starts = range(0, len(pairs), _PAIRS_PER_TASK)
    tasks = (
        [
            (a, views[a], b, views[b], _strongest_first(by_pair[a, b]))
            for a, b in pairs[start : start + _PAIRS_PER_TASK]
        ]
        for start in starts
    )
    return [
        link for links in runner.map("Verifying", _verify, tasks, len(starts)) for link in links
    ]


def _strongest_first(rows: list[Proposals]) -> Proposals:
    rows = sorted(rows, key=lambda row: -row["support"][0])
    return np.frombuffer(b"".join(row.tobytes() for row in rows), _core.PROPOSAL)


def _verify(pairs: list[_Pair]) -> list[RawLink]:
    return [
        RawLink(*link)
        for a, view_a, b, view_b, proposals in pairs
        for link in _core.verify(a, view_a.for_core(), b, view_b.for_core(), proposals)
    ]


def group(views: Sequence[View], links: Sequence[RawLink], threads: int) -> list[Group]:
    """The patterns that the significant links form, strongest first."""
    sizes, features = [view.size for view in views], sum(map(len, views))
    return [
        Group(
            kind,
            score,
            [Member(*member) for member in members],
            [Bond(links[link], *rest) for link, *rest in bonds],  # type: ignore[arg-type]
        )
        for kind, score, members, bonds in _core.group(sizes, links, features, threads)
    ]
