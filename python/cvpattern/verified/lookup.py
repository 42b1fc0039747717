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

from .._arrays import Doubles, Ints
from .._core import verified as _core
from ..execution import Runner, ShardingRunner
from ..neighbours import Partition
from . import regions
from .index import Index, LoneIndex
from .linking import group, pairs_of, verify
from .outlines import Subject, outline_all, subjects_of
from .proposing import Search, propose
from .query import Query
from .records import KINDS, Bond, Group, Member, Proposals, RawLink
from .second_look import proposal_for
from .views import MIN_FEATURES, View

_NEIGHBOURS = 16
_CROWD = 14  # occurrences of one part of the query that may take up all its features' neighbours
_MINOR = 0.15  # an occurrence that shows less than this share of the fullest one is of a detail
_MAX_SHARDS = 4  # each repeats the choice of cells
_FAIR = 5  # matches in a proposal: more than chance usually gives
_DOUBTS, _OPINIONS = 3, 2  # images that get a second look, and the hits that are compared with each
_GUESSES = 2  # from stored links, for each place in an image


class Hit(NamedTuple):
    link: RawLink  # from the query, as image a
    score: float
    whole: bool
    template: bool  # a frame or axes agree, and what they hold does not


class Gallery:
    """What stays in memory between searches."""

    def __init__(
        self,
        views: Sequence[View],
        partition: Partition,
        cells: Sequence[Ints],
        links: Sequence[RawLink],
        threads: int,
    ) -> None:
        self._runner = ShardingRunner(min(threads, _MAX_SHARDS))
        self.views, self._partition, self._cells = views, partition, cells
        self.features = sum(map(len, views))
        self.copies: dict[bytes, list[int]] = defaultdict(list)  # the index has the first of each
        for image, view in enumerate(views):
            self.copies[view.digest].append(image)
        self.links: dict[int, list[RawLink]] = defaultdict(list)  # by their image a
        for link in links:
            self.links[link.a].append(link)
            self.links[link.b].append(_reversed(link))
        self.index = self.index_without([])

    def index_without(self, hits: Sequence[Hit]) -> Index:
        """An index of the features that lie outside the hits."""
        views, cells = list(self.views), list(self._cells)
        for link, *_ in hits:
            view = views[link.b]
            kept = ~_within(view.keypoints[:, :2], link.region_b, view)
            views[link.b], cells[link.b] = _subset(view, kept), cells[link.b][kept]
        return Index(views, range(len(views)), self._partition, cells, self._runner)


class Lookup:
    """One search. The query is the last of ``views``."""

    def __init__(self, gallery: Gallery, query: Query, search: Search, runner: Runner) -> None:
        self._gallery, self._search, self._runner = gallery, search, runner
        self._asked, self._query = query, len(gallery.views)
        self.views = [*gallery.views, query.view]
        # A guess pairs a feature of the query with one of the gallery, not any two features.
        self._features = math.isqrt(len(query.view) * gallery.features)
        self._hits: dict[int, list[Hit]] = defaultdict(list)  # by image
        self._guesses: dict[int, list[Doubles]] = defaultdict(list)  # the places tried, by image

    def run(self) -> list[Hit]:
        """Strongest first."""
        index, asked = self._gallery.index, self.views[self._query]
        while len(asked) >= MIN_FEATURES:
            lone = LoneIndex(index, self._search.variants, _NEIGHBOURS)
            views = [*self._gallery.views, asked]
            proposed = propose(views, [self._query], lone, self._search, self._runner)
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
            for copy in self._gallery.copies[self.views[hit.link.b].digest]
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
        links = [link for links in verify(self.views, pairs, self._runner) for link in links]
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

    def _judged(self, link: RawLink) -> Iterator[Hit]:
        """The link, turned to start at the query, if it is significant."""
        ends = [self.views[link.a], self.views[link.b]]
        for found in group(ends, [link._replace(a=0, b=1)], 1, self._features):
            if boxed := self._boxed(_reversed(link)):
                template = KINDS[found.kind] == "template"
                yield Hit(boxed, found.score, found.bonds[0].whole, template)

    def _boxed(self, link: RawLink) -> RawLink | None:
        """Without the cells that show only the box's context."""
        here = regions.centres(link.region_a, self.views[link.a].size)
        there = regions.centres(link.region_b, self.views[link.b].size)
        region_a = link.region_a[self._asked.holds(here)]
        region_b = link.region_b[self._asked.holds(_mapped(there, np.linalg.inv(link.b_from_a)))]
        shown = len(region_a) and len(region_b)
        return link._replace(region_a=region_a, region_b=region_b) if shown else None

    def _second_opinions(self, proposals: Proposals) -> Iterator[Proposals]:
        """A fair proposal that failed may be of a faint copy, which looks more like the hits."""
        fair = dict.fromkeys(proposals["image"][proposals["support"] >= _FAIR].tolist())
        best = sorted(self._all(), key=lambda hit: -hit.score)[:_OPINIONS]
        for image in [image for image in fair if not self._hits[image]][:_DOUBTS]:
            index = Index.build(self.views, [image], Runner(1))
            for hit in best:
                views, seen = list(self.views), self.views[hit.link.b]
                shown = _within(seen.keypoints[:, :2], hit.link.region_b, seen)
                views[hit.link.b] = _subset(seen, shown)
                proposed = propose(views, [hit.link.b], index, self._search, Runner(1))
                for links in verify(self.views, pairs_of(proposed), self._runner):
                    turned = [x if x.b == image else _reversed(x) for x in links]
                    yield from self._leads(hit, turned)

    def _leads(self, hit: Hit, links: Iterable[RawLink]) -> Iterator[Proposals]:
        """Guesses at where links from its image carry a hit, in places where there is none yet."""
        own = hit.link.matches[:: 1 + len(hit.link.matches) // 200]
        for link in links:
            middle = link.region_b[len(link.region_b) // 2]
            if any(middle in known.link.region_b for known in self._hits[link.b]):
                continue
            variant = hit.link.variant ^ link.variant
            shared = own[_within(own[:, 2:], link.region_a, self.views[link.a])]
            if len(shared) < 4 or variant not in self._search.variants:
                continue
            to_other = link.b_from_a @ hit.link.b_from_a
            guess = proposal_for(link.b, variant, to_other, shared[:, :2].astype(float))
            there = np.array(guess["anchor"]["b"].tolist())
            view, tried = self.views[link.b], self._guesses[link.b]
            near = 0.25 * _core.REGION_CELL * math.sqrt(len(link.region_b))
            if (
                ((there >= 0) & (there < view.size)).all()
                and not any(_within(there, h.link.region_b, view)[0] for h in self._hits[link.b])
                and sum(np.linalg.norm(place - there) < near for place in tried) < _GUESSES
            ):
                tried.append(there)
                yield guess

    def groups(self, hits: Sequence[Hit]) -> list[Group]:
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
        return [self._group(part) for part in (*parts, layout) if part]

    def _group(self, hits: Sequence[Hit]) -> Group:
        # All of a blurred copy is a better answer than a corner of a sharp one.
        fullest = max(len(hit.link.region_a) for hit in hits)
        weighed = (h._replace(score=h.score * (len(h.link.region_a) / fullest) ** 2) for h in hits)
        hits = sorted(weighed, key=lambda hit: -hit.score)
        members = [Member(self._query, hits[0].link.region_a, 0, np.eye(3))]
        members += [Member(link.b, link.region_b, link.variant, link.b_from_a) for link, *_ in hits]
        bonds = [Bond(h.link, 0, rank, h.score, h.whole) for rank, h in enumerate(hits, start=1)]
        kind = KINDS.index("template" if hits[0].template else "object")
        return Group(kind, hits[0].score, members, bonds)

    def outlines(self, groups: Sequence[Group]) -> list[Doubles]:
        """Member by member. That of the first group's query is its box, and none goes beyond it."""
        frame = self._asked.frame
        subjects = [subject for each in groups for subject in self._subjects(each)]
        members = [member for each in groups for member in each.members]
        outlines = zip(outline_all(subjects[1:], self._runner), members[1:], strict=True)
        return [frame, *(_clipped(each, frame, member.from_first) for each, member in outlines)]

    def _subjects(self, found: Group) -> list[Subject]:
        """The best other occurrences show the edges that the query's frame cuts off."""
        query, *subjects = subjects_of(self.views, found)
        links = [bond.link for bond in found.bonds]
        for rank, (subject, own) in enumerate(zip(subjects, links, strict=True)):
            [to_query] = subject.partners
            alike = (x for x in links if x is not own and _overlap(x.region_a, own.region_a))
            others = [
                replace(
                    to_query,
                    digest=self.views[link.b].digest,
                    size=self.views[link.b].size,
                    pixels=self.views[link.b].pixels,
                    from_own=link.b_from_a @ to_query.from_own,
                    whole=False,
                )
                for link in islice(alike, 2)
            ]
            subjects[rank] = replace(subject, partners=(to_query, *others))
        return [query, *subjects]


def _subset(view: View, kept: np.ndarray) -> View:
    arrays = {name: getattr(view, name)[kept] for name in ("keypoints", "descriptors", "isolation")}
    return replace(view, **arrays)


def _reversed(link: RawLink) -> RawLink:
    return link._replace(
        a=link.b,
        b=link.a,
        b_from_a=np.asarray(np.linalg.inv(link.b_from_a), float),
        matches=np.ascontiguousarray(link.matches[:, [2, 3, 0, 1]]),
        region_a=link.region_b,
        region_b=link.region_a,
    )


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


def _within(points: np.ndarray, region: Ints, view: View) -> np.ndarray:
    mask = regions.as_mask(region, view.size)
    x, y = ((points + 0.5) // _core.REGION_CELL).astype(int).T
    return np.asarray(mask[y.clip(0, len(mask) - 1), x.clip(0, mask.shape[1] - 1)] > 0)


def _overlap(region: Ints, other: Ints) -> bool:
    shared = len(np.intersect1d(region, other, assume_unique=True))
    return 2 * shared > min(len(region), len(other))


def _agree(link: RawLink, other: RawLink) -> bool:
    """Whether the first link's map also carries the other's matches."""
    apart = _mapped(other.matches[:, :2], link.b_from_a) - other.matches[:, 2:]
    side = _core.REGION_CELL * math.sqrt(len(link.region_b))
    return link.variant == other.variant and np.median(np.linalg.norm(apart, axis=1)) < 0.1 * side


def _are_one(link: RawLink, other: RawLink) -> bool:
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
