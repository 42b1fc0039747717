"""Verifying proposals, and grouping the links."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._core import verified as _core
from ..execution import Runner
from .records import Bond, Group, Member, Proposals, RawLink
from .views import View

Pair = tuple[int, int, Proposals]  # two images in order, and their proposals, strongest first
_PAIRS_PER_TASK = 16


def pairs_of(proposed: Iterable[tuple[int, Proposals]]) -> list[Pair]:
    """Each pair of images once."""
    proposed = list(proposed)
    if not any(len(proposals) for _, proposals in proposed):
        return []
    rows = np.frombuffer(b"".join(each.tobytes() for _, each in proposed), _core.PROPOSAL)
    own = np.repeat([image for image, _ in proposed], [len(each) for _, each in proposed])
    ends = np.column_stack([np.minimum(own, rows["image"]), np.maximum(own, rows["image"])])
    order = np.lexsort((-rows["support"], ends[:, 1], ends[:, 0]))
    rows, ends = rows[order], ends[order]
    starts = np.flatnonzero(np.diff(ends, axis=0, prepend=-1).any(axis=1)).tolist()
    return [
        (a, b, rows[start:stop])
        for (a, b), start, stop in zip(
            ends[starts].tolist(), starts, [*starts[1:], len(rows)], strict=True
        )
    ]


def by_neighbourhood(pairs: Sequence[Pair]) -> list[Pair]:
    """In depth-first order, so that most images are still in the cache when next needed."""
    waiting: dict[int, list[int]] = defaultdict(list)
    for index, (a, b, _) in enumerate(pairs):
        waiting[a].append(index)
        waiting[b].append(index)
    order: dict[int, None] = {}
    stack = list(reversed(waiting))
    while stack:
        for index in waiting.pop(stack.pop(), ()):
            order[index] = None
            stack += pairs[index][:2]
    return [pairs[index] for index in order]


def verify(views: Sequence[View], pairs: Sequence[Pair], runner: Runner) -> Iterator[list[RawLink]]:
    """For each pair, the links that its proposals lead to."""
    step = min(_PAIRS_PER_TASK, 1 + len(pairs) // (8 * runner.threads))
    starts = range(0, len(pairs), step)
    tasks = (
        [(a, views[a], b, views[b], proposals) for a, b, proposals in pairs[start : start + step]]
        for start in starts
    )
    for done in runner.map("Verifying", _verify, tasks, len(starts)):
        yield from done


def _verify(pairs: list[tuple[int, View, int, View, Proposals]]) -> list[list[RawLink]]:
    return [
        [RawLink(*link) for link in _core.verify(a, one.for_core(), b, other.for_core(), proposals)]
        for a, one, b, other, proposals in pairs
    ]


def group(
    views: Sequence[View], links: Sequence[RawLink], threads: int, features: int | None = None
) -> list[Group]:
    """The patterns that the significant links form, strongest first.

    Significance is judged for a search among ``features`` features: by default, the views' own.
    """
    sizes, features = [view.size for view in views], features or sum(map(len, views))
    return [
        Group(
            kind,
            score,
            [Member(*member) for member in members],
            [Bond(links[link], *rest) for link, *rest in bonds],  # type: ignore[arg-type]
        )
        for kind, score, members, bonds in _core.group(sizes, links, features, threads)
    ]
