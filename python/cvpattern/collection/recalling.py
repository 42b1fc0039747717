"""The pipeline's costly steps, each done only where the collection has no answer yet.

Links and outlines are stored under a hash of all that they depend on, so a stored one is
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
from .._util.arrays import Doubles
from .._util.memory import return_freed_memory
from ..features.pictures import Picture
from ..options.verified import VerifiedOptions
from ..runtime import Runner
from ..verified.index import Index, distinct
from ..verified.linking import Pair
from ..verified.outlines import OutlineTask
from ..verified.proposing import Proposed, Proposer, Search
from ..verified.records import Link, Proposals
from ..verified.stages import Stages
from .cache import WorkCache, touching
from .database import Arrays, Database
from .indexing import DRIFT, stored_index, update_index
from .segments import drift, name_of, names_in, packed_names
from .snapshot import Snapshot

_FEW = 1 / 8  # share of the pictures, whose search is not worth moving the index to a cluster
_END = 8  # bytes of each picture's digest with which the key of a pair starts
_SEARCHES = [
    Search.of(VerifiedOptions(mirror=mirror, negatives=negatives, within_image=within))
    for mirror, negatives, within in product((True, False), repeat=3)
]
_LINK_ARRAYS = len(Link._fields) - 3  # its four numbers are stored as one array


def _section(kind: str, search: Search) -> str:
    return f"{kind} {search.variants} {search.within_image}"


def forget_all(cache: WorkCache) -> None:
    kinds = product(("proposals", "series", "links", "outlines"), _SEARCHES)
    cache.forget("searched", *(_section(kind, search) for kind, search in kinds))


def _names(pictures: Sequence[Picture]) -> list[int]:
    """A lasting number for each picture: its digest's, counted up for exact duplicates."""
    copies: Counter[bytes] = Counter()
    names = []
    for picture in pictures:
        names.append(int.from_bytes(picture.digest[:7]) * 128 + copies[picture.digest])
        copies[picture.digest] += 1
    return names


class StoredLinks:
    """The links that any discovery has left between these pictures, numbered as they are."""

    def __init__(self, database: Database, pictures: Sequence[Picture]) -> None:
        self._database, self._pictures = database, pictures
        self._numbers = {pictures[n].digest: n for n in distinct(pictures, range(len(pictures)))}

    def starting_in(self, picture: int) -> list[Link]:
        sections = (_section("links", search) for search in _SEARCHES)
        found = []
        for ends, *arrays in touching(
            self._database, sections, self._pictures[picture].digest[:_END]
        ):
            a, b = (self._numbers.get(end.tobytes()) for end in ends)
            for link in _links(a, b, arrays) if a is not None and b is not None else ():
                found += [each for each in (link, link.reversed()) if each.a == picture]
        return found


class Recalling(Stages):
    def __init__(
        self,
        pictures: Sequence[Picture],
        search: Search,
        runner: Runner,
        *,
        cache: WorkCache,
        snapshot: Snapshot,
    ) -> None:
        super().__init__(pictures, search, runner)
        self._cache, self._names = cache, np.array(_names(pictures), np.int64)
        self._numbers = {name: number for number, name in enumerate(self._names.tolist())}
        self._snapshot, self._searching = snapshot, 1.0  # the share of the pictures that search
        self._forget_outgrown()

    def _forget_outgrown(self) -> None:
        """Every image then searches again, among all that have come since they all last did."""
        now, then = set(map(name_of, self.pictures)), self._cache.get("searched", b"")
        if then is None or drift(set(names_in(then[0])), now) > DRIFT:
            self._cache.forget(*(_section("proposals", search) for search in _SEARCHES))
            self._cache.put("searched", b"", [packed_names(sorted(now))])

    def index(self, targets: Sequence[int], few: bool = False) -> Index:
        # A first discovery is a fresh run, however the collection has grown before.
        exact = self._searching == 1
        with self._cache.saving():
            update_index(self._snapshot, self.runner, exact)
        runner = self.runner.local if few or self._searching < _FEW else self.runner
        return stored_index(self._snapshot, self.pictures, targets, runner, exact)

    def propose(
        self, proposer: Proposer, queries: Sequence[int], targets: Sequence[int]
    ) -> Iterable[Proposed]:
        section = _section("proposals", self.search)

        def key(picture: int) -> bytes:
            return proposer.name.encode() + int(self._names[picture]).to_bytes(8)

        found: dict[int, Proposals] = {}
        for picture in queries:
            stored = self._cache.get(section, key(picture))
            # A removed image may have hidden others, or have been this one's only tie.
            if stored and self._numbers.keys() >= set(stored[0].tolist()):
                found[picture] = self._proposals(stored)
        if absent := [picture for picture in queries if picture not in found]:
            self._searching = len(absent) / len(queries)
            for picture, proposals in proposer.propose(absent, targets):
                found[picture] = proposals
                self._cache.put(section, key(picture), self._arrays(proposals))
            return_freed_memory()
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
            whole = hashlib.sha256(ends(a, b) + bytes([a == b]) + rows.tobytes()).digest()[:16]
            return b"".join(self.pictures[end].digest[:_END] for end in (a, b)) + whole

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
