"""Every occurrence of one query among many pictures: discovery, with one picture singled out.

Only the query's own links are grouped, so no occurrence rests on a chain of likenesses. The index
proposes the first ones; links from those, stored or new, lead to fainter ones.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

import numpy as np

from .._core import verified as _core
from .._util.arrays import Doubles, Ints
from ..features.pictures import MIN_FEATURES, Picture
from ..runtime import Runner
from . import regions
from .grouping import Grouping
from .identical import IdenticalProposer
from .index import Index, MemoryIndex
from .linking import pairs_of, verify
from .proposing import Search, proposal_for
from .query import Query
from .records import Link, Pattern, Proposals
from .votes import propose

_NEIGHBOURS = 16
_CROWD = 14  # occurrences of one part of the query that may take up all its features' neighbours
_FAIR = 5  # matches in a proposal: more than chance usually gives
_DOUBTS, _OPINIONS = 3, 2  # pictures that get a second look, and the finds compared with each
_GUESSES = 2  # from stored links, for each place in a picture


class Gallery:
    """The pictures that are searched. ``links_from`` gives the stored links that start in one."""

    def __init__(
        self, pictures: Sequence[Picture], index: Index, links_from: Callable[[int], list[Link]]
    ) -> None:
        self.pictures, self.links_from = pictures, links_from
        self.index = index.with_neighbours(_NEIGHBOURS)
        self.copies: dict[bytes, list[int]] = defaultdict(list)  # the index has the first of each
        for image, picture in enumerate(pictures):
            self.copies[picture.digest].append(image)


class Lookup:
    """One search. The query is the last of ``pictures``, and every link starts there."""

    def __init__(
        self,
        gallery: Gallery,
        query: Query,
        search: Search,
        runner: Runner,
        is_itself: Callable[[Link], bool],
    ) -> None:
        self._gallery, self._search, self._runner = gallery, search, runner
        self._asked, self._query, self._is_itself = query, len(gallery.pictures), is_itself
        self.pictures = [*gallery.pictures, query.picture]
        self._links: list[Link] = []
        self._patterns: list[Pattern] = []
        self._found: dict[int, list[Link]] = defaultdict(list)  # in the patterns, by picture
        self._guesses: dict[int, list[Doubles]] = defaultdict(list)  # the places tried, by picture

    def run(self) -> list[Pattern]:
        """Of exact duplicates, only the first has instances. See :meth:`copies_of`."""
        index, asked = self._gallery.index, self.pictures[self._query]
        stored = cache(self._gallery.links_from)
        same = self._gallery.copies.get(asked.digest, [])
        self._take([p for _, p in IdenticalProposer(self.pictures).propose([self._query], same)])
        while len(asked) >= MIN_FEATURES:
            pictures = [*self._gallery.pictures, asked]
            [(_, proposals)] = propose(pictures, [self._query], index, self._search, self._runner)
            direct = new = self._take([proposals])
            while new:
                new = self._take([*self._leads(x, stored(x.b)) for x in new])
            self._take(list(self._second_opinions(proposals)))
            # More may lie behind the finds where these crowd. Search there again without them.
            crowded = _crowded(direct)
            if not len(crowded):
                break
            asked = regions.features_in(crowded, asked)
            index = index.without((link.b, link.region_b) for link in self._links)
        return self._patterns

    def copies_of(self, link: Link) -> list[int]:
        """The pictures that a link stands for: all that are equal, but for the query's own."""
        copies = self._gallery.copies[self.pictures[link.b].digest]
        return [copy for copy in copies if not self._is_itself(link._replace(b=copy))]

    def _take(self, proposed: Sequence[Proposals]) -> list[Link]:
        """Verify proposals and group again. Returns the links to places that are new."""
        pairs = pairs_of((self._query, proposals) for proposals in proposed)
        made = (link for links in verify(self.pictures, pairs, self._runner) for link in links)
        boxed = filter(None, (self._boxed(link.reversed()) for link in made))
        if not (more := [link for link in boxed if self.copies_of(link)]):
            return []
        self._links += more
        images = range(len(self.pictures))  # the query is an image of its own
        self._patterns = Grouping(self.pictures, images, self._runner).add(self._links)
        new = []
        for link in (used.link for pattern in self._patterns for used in pattern.links):
            if not self._is_known(link.b, link.region_b[len(link.region_b) // 2]):
                self._found[link.b].append(link)
                new.append(link)
        return new

    def _is_known(self, picture: int, cell: int) -> bool:
        return any(cell in link.region_b for link in self._found[picture])

    def _boxed(self, link: Link) -> Link | None:
        """Without the cells that show only the box's context."""
        here = regions.centres(link.region_a, self.pictures[link.a].size)
        there = regions.centres(link.region_b, self.pictures[link.b].size)
        region_a = link.region_a[self._asked.holds(here)]
        region_b = link.region_b[
            self._asked.holds(regions.mapped(there, np.linalg.inv(link.b_from_a)))
        ]
        shown = len(region_a) and len(region_b)
        return link._replace(region_a=region_a, region_b=region_b) if shown else None

    def _second_opinions(self, proposals: Proposals) -> Iterator[Proposals]:
        """A fair proposal that failed may be of a faint copy, which looks more like the finds."""
        fair = dict.fromkeys(proposals["picture"][proposals["support"] >= _FAIR].tolist())
        best = [used.link for pattern in self._patterns[:1] for used in pattern.links[:_OPINIONS]]
        for other in [other for other in fair if not self._found[other]][:_DOUBTS]:
            index = MemoryIndex(self.pictures, [other], Runner(1))
            for known in best:
                pictures, seen = list(self.pictures), self.pictures[known.b]
                pictures[known.b] = seen.subset(
                    regions.holds(known.region_b, seen.keypoints[:, :2], seen.size)
                )
                proposed = propose(pictures, [known.b], index, self._search, Runner(1))
                for links in verify(self.pictures, pairs_of(proposed), self._runner):
                    yield from self._leads(
                        known, [x if x.b == other else x.reversed() for x in links]
                    )

    def _leads(self, known: Link, links: Iterable[Link]) -> Iterator[Proposals]:
        """Guesses at where links from its picture carry a find, in places that have none yet."""
        own = known.matches[:: 1 + len(known.matches) // 200]
        for link in links:
            if self._is_known(link.b, link.region_b[len(link.region_b) // 2]):
                continue
            variant = known.variant ^ link.variant
            shared = own[regions.holds(link.region_a, own[:, 2:], self.pictures[link.a].size)]
            if len(shared) < 4 or variant not in self._search.variants:
                continue
            to_other = link.b_from_a @ known.b_from_a
            guess = proposal_for(link.b, variant, to_other, shared[:, :2].astype(float))
            there = np.array(guess["anchor"]["b"].tolist()[0])
            size, tried = self.pictures[link.b].size, self._guesses[link.b]
            near = 0.25 * _core.REGION_CELL * math.sqrt(len(link.region_b))
            if (
                ((there >= 0) & (there < size)).all()
                and not self._is_known(link.b, regions.cell_at(there[0], there[1], size))
                and sum(np.linalg.norm(place - there) < near for place in tried) < _GUESSES
            ):
                tried.append(there)
                yield guess


def _crowded(new: Sequence[Link]) -> Ints:
    """The query's cells in those links that share some cell with many others."""
    if not new:
        return np.zeros(0, np.int32)
    uses = np.bincount(np.concatenate([link.region_a for link in new]))
    crowding = [link.region_a for link in new if uses[link.region_a].max() >= _CROWD]
    return np.unique(np.concatenate([np.zeros(0, np.int32), *crowding]))
