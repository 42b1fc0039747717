"""Putting together what the cutting of pages took apart, and naming the hosts of each pattern."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations, permutations
from typing import NamedTuple, get_args

import cv2
import numpy as np

from .._util.arrays import Doubles, Ints
from ..features.pictures import Picture
from ..results import model
from . import regions

_RANKS = get_args(model.Kind)
_SAMPLE = 64  # cells of a region that stand for it
_MISFIT = 0.15  # of an instance's side: pieces of one thing are placed that much alike
_FILLED = 0.3  # share of a panel from which an instance is all of it
_ALWAYS = 0.8  # share of the instances of a template or a host that show a part of it
_GAP = 0.1  # of its side: and they lie this near,
_LAYOUT_GAP = 1  # or this near if they are the logo and the words of a letterhead


class Area(NamedTuple):
    """Where an instance was found."""

    picture: Picture
    region: Ints

    @property
    def size(self) -> float:
        """In cells of the full-size image."""
        return float(len(self.region) * self.picture.to_image.diagonal()[:2].prod())

    @property
    def fills(self) -> bool:
        return regions.share(self.region, self.picture.size) > _FILLED

    def lies_in(self, other: Area) -> bool:
        cells = self.region[:: 1 + len(self.region) // _SAMPLE]
        points = self.picture.in_image(regions.centres(cells, self.picture.size))
        there = regions.mapped(points, np.linalg.inv(other.picture.to_image))
        inside = ((there >= 0) & (there < other.picture.size)).all(axis=1)
        return bool((inside & regions.holds(other.region, there, other.picture.size)).mean() > 0.5)


@dataclass
class Found:
    """A pattern in images, each of which may still show it in several pieces."""

    kind: model.Kind
    score: float
    instances: list[model.Instance]
    areas: list[Area]  # one for each instance
    links: list[model.Link]

    @cached_property
    def once_in_each(self) -> bool:
        """Whether no picture shows it twice."""
        return len({each.picture for each in self.areas}) == len(self.areas)


def assembled(found: Sequence[Found]) -> model.Findings:
    """In the same order, without those that are only a piece of another."""
    kept = _without_pieces([each for each in map(_joined_within, found) if len(each.instances) > 1])
    hosts = _hosts(kept)
    return model.Findings(
        tuple(
            model.Pattern(
                score=each.score,
                instances=tuple(each.instances),
                kind=each.kind,
                inside=tuple(sorted(hosts[number])),
            )
            for number, each in enumerate(kept)
        ),
        tuple(replace(link, pattern=n) for n, each in enumerate(kept) for link in each.links),
    )


def _by_image(found: Sequence[Found]) -> dict[int, list[tuple[int, int]]]:
    """The pattern and the instance of all that each image shows."""
    shown = defaultdict(list)
    for number, pattern in enumerate(found):
        for index, instance in enumerate(pattern.instances):
            shown[instance.image].append((number, index))
    return shown


def _joined_within(found: Found) -> Found:
    """A thing that lies over several pictures of an image has an instance in each. Joins those."""
    instances, areas = list(found.instances), list(found.areas)
    into = list(range(len(instances)))
    for here in _by_image([found]).values():
        for (_, early), (_, late) in combinations(here, 2):
            p, q = instances[early], instances[late]
            apart = areas[early].picture is not areas[late].picture
            if apart and (into[early], into[late]) == (early, late) and _agree(p, q, np.eye(3), p):
                into[late], instances[early] = early, _united(p, q)
                areas[early] = max(areas[early], areas[late], key=lambda area: area.size)
    number = {old: new for new, old in enumerate(sorted(set(into)))}
    if len(number) == len(into):
        return found
    links: dict[frozenset[int], model.Link] = {}
    for link in found.links:
        a, b = (number[into[end]] for end in link.instances)
        if a != b:
            links.setdefault(frozenset((a, b)), replace(link, instances=(a, b)))
    kept = [instances[k] for k in number], [areas[k] for k in number]
    return Found(found.kind, found.score, *kept, list(links.values()))


def _without_pieces(found: list[Found]) -> list[Found]:
    """Two scans of a page are one finding, and not one more for each picture on it."""
    shown, gone = _by_image(found), set()
    for number in sorted(range(len(found)), key=lambda n: found[n].areas[0].size):
        piece = found[number]
        for other, start in shown[piece.instances[0].image]:
            if other == number or other in gone:
                continue
            whole = found[other]
            beside = ([i for n, i in shown[each.image] if n == other] for each in piece.instances)
            places = _places_in(piece, whole, start, beside)
            if places and _is_piece(piece, whole, places):
                usual = piece.kind == "object" or len(places) >= _ALWAYS * len(whole.instances)
                for instance, place in zip(piece.instances, places, strict=True) if usual else ():
                    whole.instances[place] = _united(whole.instances[place], instance)
                whole.score = max(whole.score, piece.score)
                gone.add(number)
                break
    return [each for number, each in enumerate(found) if number not in gone]


def _places_in(piece: Found, whole: Found, start: int, beside: Iterable[list[int]]) -> list[int]:
    """For each instance of the piece, the one of the whole that it is fixed to. Or else none."""
    first, origin = piece.instances[0], whole.instances[start]
    if _gap(first, origin) > (_GAP if piece.kind == "object" else _LAYOUT_GAP):
        return []
    places = []
    for instance, area, others in zip(piece.instances, piece.areas, beside, strict=True):
        to_it = _map(first, instance)
        fixed = [
            i
            for i in others
            if _agree(origin, whole.instances[i], to_it, first)
            or _is_alias(piece, area, whole, whole.areas[i])
        ]
        if not fixed:
            return []
        places.append(fixed[0])
    return places


def _is_piece(piece: Found, whole: Found, places: list[int]) -> bool:
    """Within a photograph or a page, grouping has decided. And no template swallows an object."""
    pairs = [(area, whole.areas[place]) for area, place in zip(piece.areas, places, strict=True)]
    if all(own.picture is other.picture and not own.picture.placing.part for own, other in pairs):
        return False
    if whole.kind == "overlay" and all(own.lies_in(other) for own, other in pairs):
        return True
    if "object" in (whole.kind, piece.kind):
        # A stamp is no piece of a motif that repeats within it.
        larger = piece.areas[0].size > 2 * whole.areas[0].size
        return whole.kind == piece.kind and not (larger and len(places) < len(whole.instances))
    always = len(places) >= _ALWAYS * len(whole.instances)
    return whole.kind != "text" and (always or piece.kind == "text")


def _map(source: model.Instance, target: model.Instance) -> Doubles:
    assert source.transform is not None
    assert target.transform is not None
    return np.asarray(target.transform @ np.linalg.inv(source.transform))


def _agree(
    source: model.Instance, target: model.Instance, matrix: Doubles, where: model.Instance
) -> bool:
    """Whether the map between two instances of a pattern is ``matrix``, around ``where``."""
    points = (where.polygon + where.polygon.mean(axis=0)) / 2
    own = regions.mapped(points, _map(source, target))
    expected = regions.mapped(points, matrix)
    return bool(np.abs(own - expected).max() < _MISFIT * 2 * _side(expected))


def _is_alias(piece: Found, area: Area, whole: Found, other: Area) -> bool:
    """A print or a panel is one thing, though its ring or its frame also fits when it is turned."""
    placing = area.picture.placing
    if not placing.part:
        return False
    # What repeats within one panel, as a clone does, is a finding of its own.
    if area.picture is other.picture and (
        placing.hull is not None or (other.fills and (piece.once_in_each or piece.areas[0].fills))
    ):
        return True
    return whole.kind == "overlay" and area.lies_in(other)


def _side(points: Doubles) -> float:
    return float(np.sqrt(np.ptp(points, axis=0).prod()))


def _gap(piece: model.Instance, whole: model.Instance) -> float:
    """In sides of the piece."""
    p, q = piece.polygon, whole.polygon
    gap = np.maximum(p.min(axis=0) - q.max(axis=0), q.min(axis=0) - p.max(axis=0)).max()
    return float(gap / max(_side(p), 1))


def _united(p: model.Instance, q: model.Instance) -> model.Instance:
    corners = np.vstack([p.polygon, q.polygon]).astype(np.float32)
    return replace(
        p,
        polygon=cv2.convexHull(corners).reshape(-1, 2).astype(float),
        points=np.vstack([p.points, q.points]),
        visible=max(p.visible, q.visible),
    )


def _hosts(found: Sequence[Found]) -> dict[int, set[int]]:
    """Nothing is listed under a kind that comes later, as an object would be under a template."""
    hosts: dict[int, set[int]] = defaultdict(set)
    around: dict[tuple[int, int], set[int]] = defaultdict(set)  # a host's instances, around a part
    for here in _by_image(found).values():
        for (part, i), (host, j) in permutations(here, 2):
            hiding = _RANKS.index(found[part].kind) < _RANKS.index(found[host].kind)
            own, other = found[part].areas[i], found[host].areas[j]
            if host == part or host in hosts[part] or hiding or own.size >= other.size:
                continue
            if _encloses(found[host].instances[j], found[part].instances[i]):
                around[part, host].add(j)
            # A region has a hole where its part is. So has a desk's, but not always for one cover.
            always = len(around[part, host]) >= _ALWAYS * len(found[host].instances)
            if always or own.lies_in(other):
                hosts[part].add(host)
    return hosts


def _encloses(host: model.Instance, part: model.Instance) -> bool:
    middle = part.polygon.mean(axis=0).tolist()
    return cv2.pointPolygonTest(host.polygon.astype(np.float32), middle, False) > 0
