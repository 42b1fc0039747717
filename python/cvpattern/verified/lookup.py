"""Every occurrence of one query among many images.

Each occurrence is verified against the query itself, so none rests on a chain of likenesses. The
index proposes the first ones; links from those, stored or new, lead to fainter ones.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import cv2
import numpy as np

from .._core import verified as _core
from .._util.arrays import Doubles, Ints
from ..features.pictures import MIN_FEATURES, Picture
from ..neighbours import Partition
from ..runtime import Runner, ShardingRunner
from . import regions
from .index import Index, LoneIndex
from .linking import group, pairs_of, verify
from .outlines import OutlineTask, outline_all, tasks_of
from .proposing import Search, proposal_for
from .query import Query
from .records import KINDS, Instance, Link, Pattern, PatternLink, Proposals
from .votes import propose

_NEIGHBOURS = 16
_CROWD = 14  # occurrences of one part of the query that may take up all its features' neighbours
_MINOR = 0.15  # an occurrence that shows less than this share of the fullest one is of a detail
_MAX_SHARDS = 4  # each repeats the choice of cells
_FAIR = 5  # matches in a proposal: more than chance usually gives
_DOUBTS, _OPINIONS = 3, 2  # images that get a second look, and the hits that are compared with each
_GUESSES = 2  # from stored links, for each place in an image


class Hit(NamedTuple):
    link: Link  # from the query, as image a
    score: float
    whole: bool
    template: bool  # a frame or axes agree, and what they hold does not


class Gallery:
    """What stays in memory between searches."""

    def __init__(
        self,
        pictures: Sequence[Picture],
        partition: Partition,
        cells: Sequence[Ints],
        links: Sequence[Link],
        threads: int,
    ) -> None:
        self._runner = ShardingRunner(min(threads, _MAX_SHARDS))
        self.pictures, self._partition, self._cells = pictures, partition, cells
        self.features = sum(map(len, pictures))
        self.copies: dict[bytes, list[int]] = defaultdict(list)  # the index has the first of each
        for image, picture in enumerate(pictures):
            self.copies[picture.digest].append(image)
        self.links: dict[int, list[Link]] = defaultdict(list)  # by their image a
        for link in links:
            self.links[link.a].append(link)
            self.links[link.b].append(link.reversed())
        self.index = self.index_without([])

    def index_without(self, hits: Sequence[Hit]) -> Index:
        """An index of the features that lie outside the hits."""
        pictures, cells = list(self.pictures), list(self._cells)
        for link, *_ in hits:
            picture = pictures[link.b]
            kept = ~_within(picture.keypoints[:, :2], link.region_b, picture)
            pictures[link.b], cells[link.b] = _subset(picture, kept), cells[link.b][kept]
        return Index(pictures, range(len(pictures)), self._partition, cells, self._runner)


class Lookup:
    """One search. The query is the last of ``pictures``."""

    def __init__(self, gallery: Gallery, query: Query, search: Search, runner: Runner) -> None:
        self._gallery, self._search, self._runner = gallery, search, runner
        self._asked, self._query = query, len(gallery.pictures)
        self.pictures = [*gallery.pictures, query.picture]
        # A guess pairs a feature of the query with one of the gallery, not any two features.
        self._features = math.isqrt(len(query.picture) * gallery.features)
        self._hits: dict[int, list[Hit]] = defaultdict(list)  # by image
        self._guesses: dict[int, list[Doubles]] = defaultdict(list)  # the places tried, by image

    def run(self) -> list[Hit]:
        """Strongest first."""
        index, asked = self._gallery.index, self.pictures[self._query]
        while len(asked) >= MIN_FEATURES:
            lone = LoneIndex(index, self._search.variants, _NEIGHBOURS)
            pictures = [*self._gallery.pictures, asked]
            proposed = propose(pictures, [self._query], lone, self._search, self._runner)
            [(_, proposals)] = proposed
            direct = new = self._take([proposals])
            while new:
                stored = self._gallery.links
                new = self._take([g for h in new for g in self._leads(h, stored.get(h.link.b, ()))])
            self._take(list(self._second_opinions(proposals)))
            # More may lie behind the hits where these crowd. Search there again without them.
            crowded = self._crowded(direct)
            if not len(crowded):
                break
            asked = _subset(asked, _within(asked.keypoints[:, :2], crowded, asked))
            index = self._gallery.index_without(self._all())
        return [
            hit._replace(link=hit.link._replace(b=copy))
            for hit in sorted(self._all(), key=lambda hit: (-hit.score, hit.link.b))
            for copy in self._gallery.copies[self.pictures[hit.link.b].digest]
        ]

    def _all(self) -> list[Hit]:
        return [hit for hits in self._hits.values() for hit in hits]

    def _crowded(self, new: Sequence[Hit]) -> Ints:
        """The query's cells in the new hits that share some cell with many others."""
        if not new:
            return np.zeros(0, np.int32)
        uses = np.bincount(np.concatenate([hit.link.region_a for hit in new]))
        crowding = [hit.link.region_a for hit in new if uses[hit.link.region_a].max() >= _CROWD]
        return np.unique(np.concatenate([np.zeros(0, np.int32), *crowding]))

    def _take(self, proposed: Sequence[Proposals]) -> list[Hit]:
        """Verify proposals, and return the hits that are new."""
        pairs = pairs_of((self._query, proposals) for proposals in proposed)
        links = [link for links in verify(self.pictures, pairs, self._runner) for link in links]
        hits = [hit for link in links for hit in self._judged(link)]
        new = []
        for hit in sorted(hits, key=lambda hit: -hit.score):
            here = self._hits[hit.link.b]
            twin = next((i for i, old in enumerate(here) if _are_one(old.link, hit.link)), None)
            if twin is None:
                here.append(hit)
                new.append(hit)
            else:
                here[twin] = _joined(here[twin], hit)
        return new

    def _judged(self, link: Link) -> Iterator[Hit]:
        """The link, turned to start at the query, if it is significant."""
        ends = [self.pictures[link.a], self.pictures[link.b]]
        for found in group(ends, [link._replace(a=0, b=1)], 1, self._features):
            if boxed := self._boxed(link.reversed()):
                template = KINDS[found.kind] == "template"
                yield Hit(boxed, found.score, found.links[0].whole, template)

    def _boxed(self, link: Link) -> Link | None:
        """Without the cells that show only the box's context."""
        here = regions.centres(link.region_a, self.pictures[link.a].size)
        there = regions.centres(link.region_b, self.pictures[link.b].size)
        region_a = link.region_a[self._asked.holds(here)]
        region_b = link.region_b[self._asked.holds(_mapped(there, np.linalg.inv(link.b_from_a)))]
        shown = len(region_a) and len(region_b)
        return link._replace(region_a=region_a, region_b=region_b) if shown else None

    def _second_opinions(self, proposals: Proposals) -> Iterator[Proposals]:
        """A fair proposal that failed may be of a faint copy, which looks more like the hits."""
        fair = dict.fromkeys(proposals["picture"][proposals["support"] >= _FAIR].tolist())
        best = sorted(self._all(), key=lambda hit: -hit.score)[:_OPINIONS]
        for image in [image for image in fair if not self._hits[image]][:_DOUBTS]:
            index = Index.build(self.pictures, [image], Runner(1))
            for hit in best:
                pictures, seen = list(self.pictures), self.pictures[hit.link.b]
                shown = _within(seen.keypoints[:, :2], hit.link.region_b, seen)
                pictures[hit.link.b] = _subset(seen, shown)
                proposed = propose(pictures, [hit.link.b], index, self._search, Runner(1))
                for links in verify(self.pictures, pairs_of(proposed), self._runner):
                    turned = [x if x.b == image else x.reversed() for x in links]
                    yield from self._leads(hit, turned)

    def _leads(self, hit: Hit, links: Iterable[Link]) -> Iterator[Proposals]:
        """Guesses at where links from its image carry a hit, in places where there is none yet."""
        own = hit.link.matches[:: 1 + len(hit.link.matches) // 200]
        for link in links:
            middle = link.region_b[len(link.region_b) // 2]
            if any(middle in known.link.region_b for known in self._hits[link.b]):
                continue
            variant = hit.link.variant ^ link.variant
            shared = own[_within(own[:, 2:], link.region_a, self.pictures[link.a])]
            if len(shared) < 4 or variant not in self._search.variants:
                continue
            to_other = link.b_from_a @ hit.link.b_from_a
            guess = proposal_for(link.b, variant, to_other, shared[:, :2].astype(float))
            there = np.array(guess["anchor"]["b"].tolist())
            picture, tried = self.pictures[link.b], self._guesses[link.b]
            near = 0.25 * _core.REGION_CELL * math.sqrt(len(link.region_b))
            if (
                ((there >= 0) & (there < picture.size)).all()
                and not any(_within(there, h.link.region_b, picture)[0] for h in self._hits[link.b])
                and sum(np.linalg.norm(place - there) < near for place in tried) < _GUESSES
            ):
                tried.append(there)
                yield guess

    def patterns(self, hits: Sequence[Hit]) -> list[Pattern]:
        """The occurrences of the query; those of each of its details alone; those of its layout."""
        layout, hits = [h for h in hits if h.template], [h for h in hits if not h.template]
        least = _MINOR * max((len(hit.link.region_a) for hit in hits), default=0)
        parts = [[hit for hit in hits if len(hit.link.region_a) >= least]]
        for hit in hits:
            if len(hit.link.region_a) < least:
                alike = (p for p in parts[1:] if _overlap(p[0].link.region_a, hit.link.region_a))
                if (part := next(alike, None)) is None:
                    parts.append(part := [])
                part.append(hit)
        return [self._pattern(part) for part in (*parts, layout) if part]

    def _pattern(self, hits: Sequence[Hit]) -> Pattern:
        # All of a blurred copy is a better answer than a corner of a sharp one.
        fullest = max(len(hit.link.region_a) for hit in hits)
        weighed = (h._replace(score=h.score * (len(h.link.region_a) / fullest) ** 2) for h in hits)
        hits = sorted(weighed, key=lambda hit: -hit.score)
        instances = [Instance(self._query, hits[0].link.region_a, 0, np.eye(3))]
        instances += [
            Instance(link.b, link.region_b, link.variant, link.b_from_a) for link, *_ in hits
        ]
        links = [
            PatternLink(h.link, 0, rank, h.score, h.whole) for rank, h in enumerate(hits, start=1)
        ]
        kind = KINDS.index("template" if hits[0].template else "object")
        return Pattern(kind, hits[0].score, instances, links)

    def outlines(self, patterns: Sequence[Pattern]) -> list[Doubles]:
        """In order. That of the first pattern's query is its box, and none goes beyond it."""
        frame = self._asked.frame
        tasks = [task for each in patterns for task in self._tasks(each)]
        instances = [instance for each in patterns for instance in each.instances]
        outlines = zip(outline_all(tasks[1:], self._runner), instances[1:], strict=True)
        return [frame, *(_clipped(each, frame, instance.from_first) for each, instance in outlines)]

    def _tasks(self, found: Pattern) -> list[OutlineTask]:
        """The best other occurrences show the edges that the query's frame cuts off."""
        query, *tasks = tasks_of(self.pictures, found)
        links = [used.link for used in found.links]
        for rank, (task, own) in enumerate(zip(tasks, links, strict=True)):
            [to_query] = task.partners
            alike = (x for x in links if x is not own and _overlap(x.region_a, own.region_a))
            others = [
                replace(
                    to_query,
                    digest=self.pictures[link.b].digest,
                    size=self.pictures[link.b].size,
                    pixels=self.pictures[link.b].pixels,
                    from_own=link.b_from_a @ to_query.from_own,
                    whole=False,
                )
                for link in islice(alike, 2)
            ]
            tasks[rank] = replace(task, partners=(to_query, *others))
        return [query, *tasks]


def _subset(picture: Picture, kept: np.ndarray) -> Picture:
    arrays = {
        name: getattr(picture, name)[kept] for name in ("keypoints", "descriptors", "isolation")
    }
    return replace(picture, **arrays)


def _mapped(points: np.ndarray, matrix: np.ndarray) -> Doubles:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), matrix)[0], float)


def _clipped(outline: Doubles, frame: Doubles, from_frame: Doubles) -> Doubles:
    """The part of a convex outline that lies in a frame. Other outlines follow edges in it."""
    own, quad = outline.astype(np.float32), _mapped(frame, from_frame).astype(np.float32)
    in_front = (frame @ from_frame[2, :2] + from_frame[2, 2] > 0).all()
    if not (in_front and cv2.isContourConvex(own)):
        return outline
    quad += 0.1 * np.sign(quad - quad.mean(axis=0))  # OpenCV fails on sides that coincide
    area, shared = cv2.intersectConvexConvex(own, quad)
    return shared[:, 0].astype(float) if area > 0 and len(shared) >= 3 else outline


def _within(points: np.ndarray, region: Ints, picture: Picture) -> np.ndarray:
    mask = regions.as_mask(region, picture.size)
    x, y = ((points + 0.5) // _core.REGION_CELL).astype(int).T
    return np.asarray(mask[y.clip(0, len(mask) - 1), x.clip(0, mask.shape[1] - 1)] > 0)


def _overlap(region: Ints, other: Ints) -> bool:
    shared = len(np.intersect1d(region, other, assume_unique=True))
    return 2 * shared > min(len(region), len(other))


def _agree(link: Link, other: Link) -> bool:
    """Whether the first link's map also carries the other's matches."""
    apart = _mapped(other.matches[:, :2], link.b_from_a) - other.matches[:, 2:]
    side = _core.REGION_CELL * math.sqrt(len(link.region_b))
    return link.variant == other.variant and np.median(np.linalg.norm(apart, axis=1)) < 0.1 * side


def _are_one(link: Link, other: Link) -> bool:
    return _overlap(link.region_b, other.region_b) or _agree(link, other)


def _joined(old: Hit, new: Hit) -> Hit:
    """The stronger of two sightings of one occurrence, with what the other adds to its region."""
    best, other = (old, new) if old.score >= new.score else (new, old)
    if not _agree(best.link, other.link):
        return best
    link = best.link._replace(
        region_a=np.union1d(best.link.region_a, other.link.region_a),
        region_b=np.union1d(best.link.region_b, other.link.region_b),
    )
    return best._replace(link=link)
