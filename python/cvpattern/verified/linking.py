"""Verifying proposals."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from .._core import verified as _core
from ..features.closer import Closer
from ..features.pictures import Picture
from ..runtime import Runner
from .records import Link, Proposals

Pair = tuple[int, int, Proposals]  # two pictures in order, and their proposals, strongest first
_PAIRS_PER_TASK = 16


def pairs_of(proposed: Iterable[tuple[int, Proposals]]) -> list[Pair]:
    """Each pair of pictures once."""
    proposed = list(proposed)
    if not any(len(proposals) for _, proposals in proposed):
        return []
    rows = np.frombuffer(b"".join(each.tobytes() for _, each in proposed), _core.PROPOSAL)
    own = np.repeat([image for image, _ in proposed], [len(each) for _, each in proposed])
    lesser, greater = np.minimum(own, rows["picture"]), np.maximum(own, rows["picture"])
    ends = np.column_stack([lesser, greater])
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


def verify(
    pictures: Sequence[Picture], pairs: Sequence[Pair], runner: Runner
) -> Iterator[list[Link]]:
    """For each pair, the links that its proposals lead to."""
    step = runner.batch(len(pairs), _PAIRS_PER_TASK)
    starts = range(0, len(pairs), step)
    tasks = (
        [
            (a, pictures[a], b, pictures[b], proposals, Closer(pictures[a]) if cloned else None)
            for a, b, proposals in pairs[start : start + step]
            for cloned in [a == b and proposals["dense"].any()]
        ]
        for start in starts
    )
    for done in runner.map("Verifying", _verify, tasks, len(starts)):
        yield from done


def _verify(
    pairs: list[tuple[int, Picture, int, Picture, Proposals, Closer | None]],
) -> list[list[Link]]:
    return [
        [
            Link(*link)
            for link in _core.verify(
                a, one.for_core(), b, other.for_core(), proposals, closer() if closer else None
            )
        ]
        for a, one, b, other, proposals, closer in pairs
    ]
