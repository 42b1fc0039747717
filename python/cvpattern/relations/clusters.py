"""Gathering duplicates around a leader, and the ties of each such cluster to the other images.

Every member is compared with its leader. So the frames of a slow pan do not chain into one
cluster, and n copies take n comparisons.
"""

from collections import Counter, defaultdict, deque
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from .._util.arrays import Doubles
from .._util.sets import Sets
from ..features.pictures import digest_of
from ..results.model import COPIES
from ..results.polygons import project
from ..runtime import Runner
from .alignment import inverse, outline
from .comparing import Comparison, compare, have_same_pixels
from .signatures import Guess
from .subjects import FRAME, Subject

_TRIES = 3  # guesses that are followed for one pair
_NEAR = 0.05  # share of a side within which two maps are one guess
_ENOUGH_TIES = 3  # for an image: further links to those that it is tied to already are passed over


@dataclass
class Clusters:
    # For each leader that has any: its other members, and the map from it to each.
    members: dict[int, dict[int, Doubles]] = field(default_factory=dict)
    identical: list[tuple[int, int]] = field(default_factory=list)
    compared: dict[tuple[int, int], Comparison | None] = field(default_factory=dict)

    def absorb(self, other: Clusters) -> None:
        """The members of ``other`` may be leaders here."""
        for leader, members in other.members.items():
            own = self.members.setdefault(leader, {})
            for member, to_it in members.items():
                own[member] = to_it
                own |= {n: onward @ to_it for n, onward in self.members.pop(member, {}).items()}
        self.identical += other.identical
        self.compared |= other.compared


def gather(subjects: Sequence[Subject], guesses: Sequence[Guess], runner: Runner) -> Clusters:
    """Of the images that guesses connect, the lowest number leads first."""
    connected, parts = Sets((each.a, each.b) for each in guesses), defaultdict(list)
    for guess in guesses:
        parts[connected[guess.a]].append(guess)
    tasks, found = sorted(parts.values(), key=len, reverse=True), Clusters()
    if tasks:
        for part in runner.map("Comparing", lambda own: _gather(subjects, own), tasks, len(tasks)):
            found.absorb(part)
    return found


def _gather(subjects: Sequence[Subject], guesses: Sequence[Guess]) -> Clusters:
    leads = defaultdict(list)
    for a, b, b_from_a, linked in guesses:
        leads[a].append((b, b_from_a, linked))
        leads[b].append((a, inverse(b_from_a), linked))
    found, placed, tied, ties = Clusters(), set(), Sets(), Counter[int]()
    for leader in sorted(leads):
        if leader in placed:
            continue
        placed.add(leader)
        waiting, tries = deque(leads[leader]), Counter[int]()
        while waiting:
            other, guess, linked = waiting.popleft()
            known = found.compared.get((leader, other))
            enough = min(ties[leader], ties[other]) >= _ENOUGH_TIES and tied[leader] == tied[other]
            if other in placed or tries[other] >= _TRIES or (linked and enough):
                continue
            if known and _coincide(known.b_from_a, guess, subjects[leader], subjects[other]):
                continue
            tries[other] += 1
            answer = compare(subjects[leader], subjects[other], guess, linked)
            if answer and answer.relation in COPIES:
                placed.add(other)
                found.compared.pop((leader, other), None)
                found.members.setdefault(leader, {})[other] = answer.b_from_a
                found.identical += [(leader, other)] * (answer.relation == "identical")
                waiting += [(n, onward @ answer.b_from_a, own) for n, onward, own in leads[other]]
            elif not known:
                found.compared[leader, other] = answer
                if answer:
                    tied.join(leader, other)
                    ties.update((leader, other))
    for members in found.members.values():
        found.identical += _identical_among(subjects, sorted(members))
    return found


def _identical_among(subjects: Sequence[Subject], members: list[int]) -> Iterator[tuple[int, int]]:
    """Members were compared with their leader only."""
    first: dict[bytes, int] = {}
    sizes = Counter(subjects[n].size for n in members)
    for n in members:
        if sizes[subjects[n].size] > 1 and (pixels := subjects[n].pixels):
            other = first.setdefault(digest_of(pixels(), subjects[n].size), n)
            if other != n and have_same_pixels(subjects[other], subjects[n]):
                yield other, n


def _coincide(one: Doubles, other: Doubles, a: Subject, b: Subject) -> bool:
    frame = outline(FRAME, a.size)
    return bool(np.abs(project(one, frame) - project(other, frame)).max() < _NEAR * max(b.size))
