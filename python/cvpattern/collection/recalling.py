"""The pipeline's costly steps, each done only where the collection has no answer yet.

Cells, links and outlines are stored under a hash of all that they depend on, so a stored one is
what a fresh run would compute. Proposals are the one approximation: an image keeps those that it
made before later images came, and relies on these to find it.
"""

import hashlib
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields, is_dataclass
from itertools import product

import numpy as np

from .._arrays import Doubles, Ints
from .._core.verified import PROPOSAL
from ..execution import Runner
from ..neighbours import Partition
from ..options.verified import VerifiedOptions
from ..verified.index import Index, assign, train_partition
from ..verified.linking import Pair
from ..verified.outlines import Subject
from ..verified.pipeline import Stages, search_for
from ..verified.proposing import Search
from ..verified.records import Proposals, RawLink
from ..verified.views import View
from .database import Arrays
from .shelves import Shelves

_DRIFT = 1 / 3  # the share of the features that may come or go before the partition is made anew
_SEARCHES = [
    search_for(VerifiedOptions(mirror=mirror, negatives=negatives, within_image=within))
    for mirror, negatives, within in product((True, False), repeat=3)
]
_LINK_ARRAYS = len(RawLink._fields) - 3  # its four numbers are stored as one array


def _shelf(kind: str, search: Search) -> str:
    return f"{kind} {search.variants} {search.within_image}"


def forget_all(shelves: Shelves) -> None:
    kinds = product(("proposals", "links", "outlines"), _SEARCHES)
    shelves.forget("partition", "cells", *(_shelf(kind, search) for kind, search in kinds))


def _names(views: Sequence[View]) -> list[int]:
    """A lasting number for each view: its digest's, counted up for exact duplicates."""
    copies: Counter[bytes] = Counter()
    names = []
    for view in views:
        names.append(int.from_bytes(view.digest[:7]) * 128 + copies[view.digest])
        copies[view.digest] += 1
    return names


def stored_links(shelves: Shelves, views: Sequence[View]) -> Iterator[RawLink]:
    """The links that any discovery has left between these views, numbered as they are."""
    number = {view.digest: index for index, view in reversed(list(enumerate(views)))}
    for search in _SEARCHES:
        for ends, *arrays in shelves.everything(_shelf("links", search)):
            a, b = (number.get(end.tobytes()) for end in ends)
            if a is not None and b is not None:
                yield from _links(a, b, arrays)


class Recalling(Stages):
    def __init__(
        self, views: Sequence[View], search: Search, runner: Runner, *, shelves: Shelves
    ) -> None:
        super().__init__(views, search, runner)
        self._shelves, self._names = shelves, _names(views)

    def index(self, targets: Sequence[int]) -> Index:
        partition, cells = self.cells()
        return Index(self.views, targets, partition, [cells[i] for i in targets], self.runner)

    def cells(self) -> tuple[Partition, list[Ints]]:
        """The partition, and the cells of each view."""
        partition = self._partition()

        def make(absent: list[int]) -> Iterator[Arrays]:
            views = [self.views[image] for image in absent]
            return ([cells] for cells in assign(partition, views, self.runner))

        tag = _hash(partition)
        stored = self._shelves.recall("cells", [tag + view.digest for view in self.views], make)
        return partition, [cells for (cells,) in stored]

    def _drift(self) -> float:
        """The share of the features that the stored partition was not made for."""
        if (stored := self._shelves.get("partition", b"")) is None:
            return 1
        then = set(map(tuple, stored[0].tolist()))
        now = set(zip(self._names, map(len, self.views), strict=True))
        return float(sum(n for _, n in then ^ now) / max(1, sum(n for _, n in then | now)))

    def _partition(self) -> Partition:
        if self._drift() > _DRIFT:
            self._retrain()
        stored = self._shelves.get("partition", b"")
        assert stored is not None
        return Partition(*stored[1:])  # type: ignore[arg-type]

    def _retrain(self) -> None:
        """Every image then searches again, among all that have come since it last did."""
        made = train_partition(self.views, self.runner.threads)
        members = np.column_stack([self._names, [len(view) for view in self.views]])
        self._shelves.forget("cells", *(_shelf("proposals", search) for search in _SEARCHES))
        self._shelves.put("partition", b"", [members, made.branches, made.starts, made.centres])

    def propose(
        self, queries: Sequence[int], targets: Sequence[int]
    ) -> Iterable[tuple[int, Proposals]]:
        shelf = _shelf("proposals", self.search)
        drift = self._drift()
        # A first discovery is a fresh run, even if a search has made a partition before.
        if drift > _DRIFT or (drift and next(self._shelves.everything(shelf), None) is None):
            self._retrain()
        number = {name: image for image, name in enumerate(self._names)}
        found: dict[int, Proposals] = {}
        for image in queries:
            if stored := self._shelves.get(shelf, self._names[image].to_bytes(8)):
                others = [number.get(name) for name in stored[0].tolist()]
                # A removed image may have hidden others, or have been this one's only tie.
                if None not in others:
                    found[image] = stored[1].copy().view(PROPOSAL)
                    found[image]["image"] = others
        if absent := [image for image in queries if image not in found]:
            names = np.array(self._names, np.int64)
            for image, proposals in super().propose(absent, targets):
                found[image] = proposals
                arrays = [names[proposals["image"]], proposals.view(np.uint8)]
                self._shelves.put(shelf, self._names[image].to_bytes(8), arrays)
        return [(image, found[image]) for image in queries]

    def verify(self, pairs: Sequence[Pair]) -> Iterable[list[RawLink]]:
        def ends(a: int, b: int) -> bytes:
            return self.views[a].digest + self.views[b].digest

        def key(a: int, b: int, proposals: Proposals) -> bytes:
            rows = np.frombuffer(bytearray(proposals.tobytes()), PROPOSAL)
            rows["image"] = rows["image"] == b  # numbers change as images come
            return hashlib.sha256(ends(a, b) + bytes([a == b]) + rows.tobytes()).digest()[:16]

        def make(absent: list[int]) -> Iterator[Arrays]:
            chosen = [pairs[index] for index in absent]
            for (a, b, _), links in zip(chosen, Stages.verify(self, chosen), strict=True):
                arrays = [np.frombuffer(ends(a, b), np.uint8).reshape(2, -1)]
                for link in links:
                    arrays += [np.array(link[2:4]), *link[4:]]
                yield arrays

        shelf = _shelf("links", self.search)
        stored = self._shelves.recall(shelf, [key(*pair) for pair in pairs], make)
        return [_links(a, b, each[1:]) for (a, b, _), each in zip(pairs, stored, strict=True)]

    def outline(self, subjects: Sequence[Subject]) -> Iterable[Doubles]:
        stored = self._shelves.recall(
            _shelf("outlines", self.search),
            [_hash(subject) for subject in subjects],
            lambda absent: ([each] for each in Stages.outline(self, [subjects[i] for i in absent])),
        )
        return [polygon for (polygon,) in stored]


def _links(a: int, b: int, arrays: Arrays) -> list[RawLink]:
    return [
        RawLink(a, b, *arrays[start].tolist(), *arrays[start + 1 : start + _LINK_ARRAYS])
        for start in range(0, len(arrays), _LINK_ARRAYS)
    ]


def _hash(value: object) -> bytes:
    return hashlib.sha256(b"|".join(_parts(value))).digest()[:16]


def _parts(value: object) -> Iterator[bytes]:
    """Callables are left out: they give pixels, for which a digest stands."""
    if isinstance(value, np.ndarray):
        yield value.tobytes()
    elif is_dataclass(value) and not callable(value):
        for field in fields(value):
            yield from _parts(getattr(value, field.name))
    elif isinstance(value, tuple | list):
        for item in value:
            yield from _parts(item)
    elif not callable(value):
        yield repr(value).encode()
