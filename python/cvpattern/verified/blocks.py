"""A woodcut or a stamp is the whole block, however little of it two prints share."""

from collections.abc import Sequence

import cv2
import numpy as np

from .._util.arrays import Doubles, Ints
from ..features.pictures import Picture
from ..layout.cuttings import Mark
from ..results import polygons
from . import regions
from .records import Instance, Link, Pattern

# Else a pattern is one motif in larger prints.
_MIN_SPAN = 0.2  # share of the print that an instance must span,
_ALIKE = 0.7  # unless most prints overlap by this much when they are laid on each other
_OVERPRINTED = 0.3  # share of a print that is type


def of_whole_blocks(pictures: Sequence[Picture], links: list[Link]) -> list[Link]:
    """Of the links of a pair, strongest first, one that lays a print on another stands for all."""
    if not links:
        return links
    link = links[0]
    a, b = pictures[link.a], pictures[link.b]
    hull, other = a.placing.hull, b.placing.hull
    if a is b or hull is None or other is None:
        return links
    if not are_alike(other, regions.mapped(hull, link.b_from_a)):
        return links
    return [link._replace(region_a=_mended(a, link.region_a), region_b=_mended(b, link.region_b))]


def _mended(picture: Picture, region: Ints) -> Ints:
    """Type across a stamp breaks up its region by accident, so there it is the whole print."""
    marks, hull = picture.placing.marks, picture.placing.hull
    assert marks is not None
    assert hull is not None
    cells = regions.from_polygon(hull, picture.size)
    overprinted = (marks.ravel()[cells] == Mark.TYPE).mean() > _OVERPRINTED
    return np.union1d(region, cells) if overprinted else region


def blocks_of(pictures: Sequence[Picture], pattern: Pattern) -> list[Doubles | None]:
    """For each instance, the usual extent of the pattern's prints, as it lies in its picture.

    One print may have been cut out with a neighbour, or be worn at the rim, but not most of them.
    """
    prints = [each for each in pattern.instances if pictures[each.picture].placing.hull is not None]
    if pattern.kind != "object" or 2 * len(prints) < len(pattern.instances):
        return [None] * len(pattern.instances)
    hulls = sorted((_hull(pictures[each.picture], each) for each in prints), key=regions.area)
    usual = hulls[(len(hulls) - 1) // 2]
    spans = [regions.area(_span(pictures[each.picture], each)) for each in prints]
    alike = sum(are_alike(usual, each) for each in hulls)
    if max(spans) < _MIN_SPAN * regions.area(usual) and (alike < 2 or 2 * alike <= len(hulls)):
        return [None] * len(pattern.instances)
    return [
        polygons.shared(
            regions.frame(pictures[each.picture].size), regions.mapped(usual, each.from_first)
        )
        for each in pattern.instances
    ]


def _hull(picture: Picture, instance: Instance) -> Doubles:
    assert picture.placing.hull is not None
    return _in_first(picture.placing.hull, instance)


def _span(picture: Picture, instance: Instance) -> Doubles:
    return _in_first(regions.centres(instance.region, picture.size), instance)


def _in_first(points: Doubles, instance: Instance) -> Doubles:
    """Their hull, in the picture of the pattern's first instance."""
    moved = regions.mapped(points, np.linalg.inv(instance.from_first))
    return cv2.convexHull(moved.astype(np.float32)).reshape(-1, 2).astype(float)


def are_alike(one: Doubles, other: Doubles) -> bool:
    """Whether the hulls of two prints, laid on each other, are those of one block."""
    return regions.overlap(one, other) > _ALIKE
