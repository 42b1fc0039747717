"""Two sets of pictures that are set against each other.

Each searches in the other, unless one is far larger. Then only the few search, so that an archive
costs little more than what is found in it.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from .._util.arrays import Ints
from . import regions
from .index import Index
from .proposing import Proposed
from .records import Pattern
from .stages import Stages
from .votes import VoteProposer, propose

_LARGER = 8  # times as many pictures as the other set has,
_MANY = 200  # and at least this many: fewer search in no time
_NEIGHBOURS = 16  # of each feature of the few, as nothing searches back for what these miss
_CROWD = 12  # instances that may take up all of those
_ASKING = 2  # instances of a pattern that search behind its crowd


class Sides:
    def __init__(self, stages: Stages, first: Sequence[int], second: Sequence[int]) -> None:
        self._stages, self.first = stages, set(first)
        self._few, self._many = sorted((first, second), key=len)
        self._index: Index | None = None  # of the many, if only the few search
        self._crowds: dict[int, int] = {}  # that each of the few has last searched behind
        self._twins: dict[int, list[int]] = defaultdict(list)  # later copies, which are not listed

    def proposed(self) -> list[Proposed]:
        stages, few, many = self._stages, self._few, self._many
        if len(many) < max(_MANY, _LARGER * len(few)):
            ways = sorted([(few, many), (many, few)], key=lambda way: way[0][0] not in self.first)
            return [p for one in stages.proposers() for w in ways for p in stages.propose(one, *w)]
        firsts: dict[bytes, int] = {}
        for number in many:
            if (first := firsts.setdefault(stages.pictures[number].digest, number)) != number:
                self._twins[first].append(number)
        self._index = index = stages.index(many, few=True).with_neighbours(_NEIGHBOURS)
        proposers = [
            replace(each, index_of=lambda _: index) if isinstance(each, VoteProposer) else each
            for each in stages.proposers()
        ]
        found = (p for each in proposers for p in stages.propose(each, few, many))
        return list(map(self._with_twins, found))

    def behind_crowds(self, patterns: Sequence[Pattern]) -> list[Proposed]:
        """From a search without the instances that were found, where these are many and more."""
        if self._index is None:
            return []
        asking: dict[int, list[Ints]] = defaultdict(list)
        crowds: dict[int, list[tuple[int, Ints]]] = defaultdict(list)
        for picture, region, crowd in self._crowded(patterns):
            asking[picture].append(region)
            crowds[picture] += crowd
        grown = sorted(n for n, crowd in crowds.items() if len(crowd) > self._crowds.get(n, 0))
        if not grown:
            return []
        pictures = list(self._stages.pictures)
        for number in grown:
            self._crowds[number], own = len(crowds[number]), pictures[number]
            region = np.unique(np.concatenate(asking[number]))
            pictures[number] = own.subset(regions.holds(region, own.keypoints[:, :2], own.size))
        index = self._index.without(each for number in grown for each in crowds[number])
        found = propose(pictures, grown, index, self._stages.search, self._stages.runner)
        return list(map(self._with_twins, found))

    def _crowded(
        self, patterns: Sequence[Pattern]
    ) -> Iterator[tuple[int, Ints, list[tuple[int, Ints]]]]:
        """Type is left out: every page has the common words."""
        few = set(self._few)
        for pattern in (each for each in patterns if each.kind != "text"):
            crowd = [(e.picture, e.region) for e in pattern.instances if e.picture not in few]
            own = [each for each in pattern.instances if each.picture in few]
            for each in own[: _ASKING if len(crowd) >= _CROWD else 0]:
                yield each.picture, each.region, crowd

    def _with_twins(self, proposed: Proposed) -> Proposed:
        number, proposals = proposed
        rows = [proposals]
        for first in sorted(self._twins.keys() & set(proposals["picture"].tolist())):
            for twin in self._twins[first]:
                rows.append(proposals[proposals["picture"] == first])
                rows[-1]["picture"] = twin
        return number, np.concatenate(rows)
