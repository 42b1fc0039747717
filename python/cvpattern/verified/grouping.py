"""From links to patterns, round after round.

Pictures that no chain of links connects cannot affect each other's patterns. So each connected set
is grouped on its own, in parallel, and again only when it has gained a link.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import get_args

from .._core import verified as _core
from .._util.memory import return_freed_memory
from .._util.sets import Sets
from ..features.pictures import Picture
from ..results.model import Kind
from ..runtime import Runner
from . import kinds
from .clones import clones_outside
from .records import Instance, Link, Pattern, PatternLink

_MANY_CELLS = 2_000_000  # of links: their places take 100 MB, which no other thread would reuse


class Grouping:
    """``images`` has each picture's image."""

    def __init__(self, pictures: Sequence[Picture], images: Sequence[int], runner: Runner) -> None:
        self._pictures, self._images, self._runner = pictures, images, runner.local
        self._features = sum(map(len, pictures))
        self._links: list[tuple[Link, Kind]] = []
        self._connected = Sets()
        self._found: dict[int, list[Pattern]] = {}  # for each connected set

    def add(self, links: Iterable[Link]) -> list[Pattern]:
        """The patterns of all links so far, in the order of their kinds and strongest first."""
        pictures, images, connected = self._pictures, self._images, self._connected
        new = [
            (link, kind)
            for link in links
            if not kinds.is_itself(pictures, images, link)
            and (kind := kinds.kind_of(pictures, link))
        ]
        for link, _ in new:
            self._found.pop(connected[link.a], None)
            self._found.pop(connected[link.b], None)
            connected.join(link.a, link.b)
        self._links += new
        changed = defaultdict(list)
        for each in self._links:
            if (least := connected[each[0].a]) not in self._found:
                changed[least].append(each)
        order = sorted(changed, key=lambda least: -len(changed[least]))
        if large := sum(len(link.region_a) for link, _ in self._links) > _MANY_CELLS:
            return_freed_memory()
        made = self._runner.map(None, self._patterns, map(changed.__getitem__, order), len(order))
        self._found.update(zip(order, made, strict=True))
        if large:
            return_freed_memory()
        patterns = (each for least in sorted(self._found) for each in self._found[least])
        return sorted(patterns, key=lambda each: (get_args(Kind).index(each.kind), -each.score))

    def _patterns(self, links: list[tuple[Link, Kind]]) -> list[Pattern]:
        # Templates are grouped apart, or a copied chart would drown among those with its axes.
        things = self._grouped([link for link, kind in links if kind != "template"])
        things += self._grouped(clones_outside(things, [link for link, _ in links]))
        templates = self._grouped([link for link, kind in links if kind == "template"])
        return [
            *kinds.with_kinds(self._pictures, self._images, things),
            *(each._replace(kind="template") for each in templates),
        ]

    def _grouped(self, links: list[Link]) -> list[Pattern]:
        """The core sees only the pictures that the links touch."""
        own = sorted({end for link in links for end in link[:2]})
        number = {picture: n for n, picture in enumerate(own)}
        sizes = [self._pictures[picture].size for picture in own]
        renumbered = [Link(number[each.a], number[each.b], *each[2:]) for each in links]
        return [
            Pattern(
                score,
                [Instance(own[each[0]], *each[1:]) for each in instances],
                [PatternLink(Link(own[k[0]], own[k[1]], *k[2:]), a, b, s) for k, a, b, s in used],
            )
            for score, instances, used in _core.group(sizes, renumbered, self._features)
        ]
