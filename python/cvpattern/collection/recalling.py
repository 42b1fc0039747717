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

from .._core.verified import EVIDENCE, PROPOSAL
from .._util.arrays import Doubles, Ints
from ..features.pictures import Picture
from ..neighbours import Partition
from ..options.verified import VerifiedOptions
from ..runtime import Runner
from ..verified.index import Index, assign, train_partition
from ..verified.linking import Pair
from ..verified.outlines import OutlineTask
from ..verified.proposing import Proposed, Proposer, Search
from ..verified.records import Link, Proposals
from ..verified.stages import Stages
from .cache import WorkCache
from .database import Arrays

_DRIFT = 1 / 3  # the share of the features that may come or go before the partition is made anew
_SEARCHES = [
    Search.of(VerifiedOptions(mirror=mirror, negatives=negatives, within_image=within))
    for mirror, negatives, within in product((True, False), repeat=3)
]
_LINK_ARRAYS = len(Link._fields) - 3  # its four numbers are stored as one array


def _section(kind: str, search: Search) -> str:
    return f"{kind} {search.variants} {search.within_image}"


def forget_all(cache: WorkCache) -> None:
    kinds = product(("proposals", "series", "links", "outlines"), _SEARCHES)
    cache.forget("partition", "cells", *(_section(kind, search) for kind, search in kinds))


def _names(pictures: Sequence[Picture]) -> list[int]:
    """A lasting number for each picture: its digest's, counted up for exact duplicates."""
    copies: Counter[bytes] = Counter()
    names = []
    for picture in pictures:
        names.append(int.from_bytes(picture.digest[:7]) * 128 + copies[picture.digest])
        copies[picture.digest] += 1
    return names


def stored_links(cache: WorkCache, pictures: Sequence[Picture]) -> Iterator[Link]:
    """The links that any discovery has left between these pictures, numbered as they are."""
    number = {picture.digest: index for index, picture in reversed(list(enumerate(pictures)))}
    for search in _SEARCHES:
        for ends, *arrays in cache.everything(_section("links", search)):
            a, b = (number.get(end.tobytes()) for end in ends)
            if a is not None and b is not None:
                yield from _links(a, b, arrays)


class Recalling(Stages):
    def __init__(
        self, pictures: Sequence[Picture], search: Search, runner: Runner, *, cache: WorkCache
    ) -> None:
        super().__init__(pictures, search, runner)
        self._cache, self._names = cache, np.array(_names(pictures), np.int64)
        self._numbers = {name: number for number, name in enumerate(self._names.tolist())}

    def index(self, targets: Sequence[int]) -> Index:
        partition, cells = self.cells()
        return Index(self.pictures, targets, partition, [cells[i] for i in targets], self.runner)

    def cells(self) -> tuple[Partition, list[Ints]]:
        """The partition, and the cells of each picture."""
        partition = self._partition()

        def make(absent: list[int]) -> Iterator[Arrays]:
            arrays = [self.pictures[image].descriptors for image in absent]
            return ([cells] for cells in assign(partition, arrays, self.runner))

        tag = _hash(partition)
        stored = self._cache.recall(
            "cells", [tag + picture.digest for picture in self.pictures], make
        )
        return partition, [cells for (cells,) in stored]

    def _drift(self) -> float:
        """The share of the features that the stored partition was not made for."""
        if (stored := self._cache.get("partition", b"")) is None:
            return 1
        then = set(map(tuple, stored[0].tolist()))
        now = set(zip(self._numbers, map(len, self.pictures), strict=True))
        return float(sum(n for _, n in then ^ now) / max(1, sum(n for _, n in then | now)))

    def _partition(self) -> Partition:
        if self._drift() > _DRIFT:
            self._retrain()
        stored = self._cache.get("partition", b"")
        assert stored is not None
        return Partition(*stored[1:])  # type: ignore[arg-type]

    def _retrain(self) -> None:
        """Every image then searches again, among all that have come since it last did."""
        made = train_partition([each.descriptors for each in self.pictures], self.runner.threads)
        instances = np.column_stack([self._names, [len(picture) for picture in self.pictures]])
        self._cache.forget("cells", *(_section("proposals", search) for search in _SEARCHES))
        self._cache.put("partition", b"", [instances, made.branches, made.starts, made.centres])

    def propose(
        self, proposer: Proposer, queries: Sequence[int], targets: Sequence[int]
    ) -> Iterable[Proposed]:
        section = _section("proposals", self.search)
        drift = self._drift()
        # A first discovery is a fresh run, even if a search has made a partition before.
        if drift > _DRIFT or (drift and next(self._cache.everything(section), None) is None):
            self._retrain()

        def key(picture: int) -> bytes:
            return proposer.name.encode() + int(self._names[picture]).to_bytes(8)

        found: dict[int, Proposals] = {}
        for picture in queries:
            stored = self._cache.get(section, key(picture))
            # A removed image may have hidden others, or have been this one's only tie.
            if stored and self._numbers.keys() >= set(stored[0].tolist()):
                found[picture] = self._proposals(stored)
        if absent := [picture for picture in queries if picture not in found]:
            for picture, proposals in proposer.propose(absent, targets):
                found[picture] = proposals
                self._cache.put(section, key(picture), self._arrays(proposals))
        return [(picture, found[picture]) for picture in queries]

    def propose_among(self, chosen: Sequence[int]) -> Iterable[Proposed]:
        def make(absent: list[int]) -> Iterator[Arrays]:
            found = [self._arrays(each) for _, each in Stages.propose_among(self, chosen)]
            return (found[index] for index in absent)

        tag = _hash(self._names[chosen])
        keys = [tag + name.tobytes() for name in self._names[chosen]]
        stored = self._cache.recall(_section("series", self.search), keys, make)
        return zip(chosen, map(self._proposals, stored), strict=True)

    def _arrays(self, proposals: Proposals) -> Arrays:
        return [self._names[proposals["picture"]], proposals.view(np.uint8)]

    def _proposals(self, arrays: Arrays) -> Proposals:
        proposals = arrays[1].copy().view(PROPOSAL)
        proposals["picture"] = [self._numbers[name] for name in arrays[0].tolist()]
        return proposals

    def verify(self, pairs: Sequence[Pair]) -> Iterable[list[Link]]:
        def ends(a: int, b: int) -> bytes:
            return self.pictures[a].digest + self.pictures[b].digest

        def key(a: int, b: int, proposals: Proposals) -> bytes:
            rows = np.frombuffer(bytearray(proposals.tobytes()), PROPOSAL)
            rows["picture"] = rows["picture"] == b  # numbers change as images come
            return hashlib.sha256(ends(a, b) + bytes([a == b]) + rows.tobytes()).digest()[:16]

        def make(absent: list[int]) -> Iterator[Arrays]:
            chosen = [pairs[index] for index in absent]
            for (a, b, _), links in zip(chosen, Stages.verify(self, chosen), strict=True):
                arrays = [np.frombuffer(ends(a, b), np.uint8).reshape(2, -1)]
                for link in links:
                    arrays += [np.array(link[2:4]), *link[4:-1], link.evidence.view(np.uint8)]
                yield arrays

        section = _section("links", self.search)
        stored = self._cache.recall(section, [key(*pair) for pair in pairs], make)
        return [_links(a, b, each[1:]) for (a, b, _), each in zip(pairs, stored, strict=True)]

    def outline(self, tasks: Sequence[OutlineTask]) -> Iterable[Doubles]:
        stored = self._cache.recall(
            _section("outlines", self.search),
            [_hash(task) for task in tasks],
            lambda absent: ([each] for each in Stages.outline(self, [tasks[i] for i in absent])),
        )
        return [polygon for (polygon,) in stored]


def _links(a: int, b: int, arrays: Arrays) -> list[Link]:
    return [
        Link(a, b, *numbers.tolist(), *geometry, evidence.view(EVIDENCE))  # type: ignore[call-arg]
        for start in range(0, len(arrays), _LINK_ARRAYS)
        for numbers, *geometry, evidence in [arrays[start : start + _LINK_ARRAYS]]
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
