"""The kinds of links and patterns: objects, and what surrounds or overlies them, or is written."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

import cv2
import numpy as np

from .._util.arrays import Ints
from ..features.pictures import Picture
from ..layout.cuttings import Mark, Role
from ..results import polygons
from ..results.model import Kind
from . import regions
from .blocks import are_alike
from .records import MIRRORED, Instance, Link, Pattern

# Two pictures are one if little of their texture differs (Evidence.elsewhere):
_SAME = 0.15  # two scans of a page;
_SAME_DRAWING = 0.05  # two drawings by a program, whose data take up few of the patches;
_SEEN = 0.5  # a page and a photograph of it, as of a cover or a label.
_IN_VIEW = 0.3  # share of the smaller that must lie on the other, which two legends do not
_MIN_DATA = 25  # matches off the type, for two charts to be more than the same furniture
_SCRAP = 0.06  # share of a print that a letter or a word takes up
_FILLED, _FILLED_PAGE = 0.3, 0.7  # share of a panel or a print; of what is printed on a page
_SHOW_THROUGH = 16  # grey levels: Evidence.contrast of a print that is seen from behind
_TYPED = 0.4  # share of its matches: not all type is recognised
_FORM = 0.1, 0.5  # Evidence.differing and .ground of a link that runs along the lines of a form
_THINGS = 0.4  # share of a pattern's instances that must be more than type
_ITSELF = 8  # pixels: matches this near in one image are one place, which two pictures overlap on

# An overlay lies upright at one place in frames that otherwise differ.
_ELSEWHERE = 0.5
_TILT = 0.06  # radians
_SHIFT, _SHIFT_ON_PAGES = 0.012, 0.025  # of the frame's sides: a scanner shifts a page a little
_SPECK = 0.03  # share of the frame
_IMAGES, _PAGES = 3, 5  # that show it: a book's headpiece returns to its place a few times
_STAMPED = 0.8  # share of its links

# A caption is a small part of a photograph that fills several frames.
_CAPTION, _PHOTO = 0.15, 0.5  # shares of the frame
_RIM, _FILL = 50, 230  # grey levels,
_LETTERED = 0.1  # and the share of it that is darker than the one, and lighter than the other

_DRAWN, _PRINTED = {Role.FIGURE, Role.CHART}, {Role.PAGE, Role.PRINT}


def with_kinds(
    pictures: Sequence[Picture], images: Sequence[int], patterns: Sequence[Pattern]
) -> Iterator[Pattern]:
    """For patterns that are no templates. ``images`` has each picture's image."""
    return _with_captions(pictures, [p._replace(kind=_kind(pictures, images, p)) for p in patterns])


def _with_captions(pictures: Sequence[Picture], patterns: list[Pattern]) -> Iterator[Pattern]:
    """Different captions on one photograph share letters, which are white with a black rim."""

    def share(each: Instance) -> float:
        return regions.share(each.region, pictures[each.picture].size)

    def is_lettering(each: Instance) -> bool:
        picture = pictures[each.picture]
        if picture.placing.role is not Role.PHOTO or not picture.pixels:
            return False
        pixels = picture.pixels()
        cells = regions.as_mask(each.region, picture.size)
        tones = pixels[cv2.resize(cells, picture.size, interpolation=cv2.INTER_NEAREST) > 0]
        return bool(min(np.mean(tones < _RIM), np.mean(tones > _FILL)) > _LETTERED)

    photo = {e.picture: n for n, p in enumerate(patterns) for e in p.instances if share(e) > _PHOTO}
    for pattern in patterns:
        hosts = {photo.get(each.picture) for each in pattern.instances}
        small = max(map(share, pattern.instances)) < _CAPTION
        on_one = pattern.kind == "object" and small and len(hosts) == 1 and None not in hosts
        lettered = on_one and all(map(is_lettering, pattern.instances))
        yield pattern._replace(kind="text") if lettered else pattern


def is_itself(pictures: Sequence[Picture], images: Sequence[int], link: Link) -> bool:
    """Whether it joins two pictures of one image where they overlap."""
    if link.a == link.b or images[link.a] != images[link.b]:
        return False
    a, b = pictures[link.a], pictures[link.b]
    apart = np.linalg.norm(
        a.in_image(link.matches[:, :2]) - b.in_image(link.matches[:, 2:]), axis=1
    )
    return bool(np.median(apart) < _ITSELF * max(a.to_image[0, 0], b.to_image[0, 0]))


def _share_on(mark: Mark, a: Picture, b: Picture, link: Link) -> float:
    """Of the link's matches, at the ends that have a layout."""
    shares = [
        np.mean(each.placing.marks.ravel()[regions.cells_at(points, each.size)] == mark)
        for each, points in ((a, link.matches[:, :2]), (b, link.matches[:, 2:]))
        if each.placing.marks is not None
    ]
    return float(sum(shares) / max(len(shares), 1))


def kind_of(pictures: Sequence[Picture], link: Link) -> Kind | None:
    """What a link shows. None if it is the paper, or a scrap of the words around a print."""
    a, b, evidence = pictures[link.a], pictures[link.b], link.evidence[0]
    roles = {a.placing.role, b.placing.role}
    is_form = evidence["differing"] > _FORM[0] and evidence["ground"] > _FORM[1]
    if roles == {Role.PHOTO}:
        return "template" if is_form else "object"
    if link.variant & MIRRORED and roles & _PRINTED and evidence["contrast"] < _SHOW_THROUGH:
        return None
    typed, ends = _share_on(Mark.TYPE, a, b, link), ((a, link.region_a), (b, link.region_b))
    if roles <= _DRAWN or (
        roles & _DRAWN and Role.PANEL not in roles and evidence["ground"] > _FORM[1]
    ):
        enough = Role.CHART not in roles or (1 - typed) * len(link.matches) >= _MIN_DATA
        return "object" if enough and _is_same(a, b, link, _SAME_DRAWING) else "template"
    same = _SEEN if Role.PHOTO in roles else _SAME_DRAWING if roles & _DRAWN else _SAME
    if any(_fills(*end) for end in ends) or _is_same(a, b, link, same):
        return "object"
    if Role.PRINT in roles:
        hull, other = a.placing.hull, b.placing.hull
        if (
            hull is not None
            and other is not None
            and are_alike(other, regions.mapped(hull, link.b_from_a))
        ):
            return "object"
        scrap = max(regions.share(region, each.size) for each, region in ends) < _SCRAP
        return None if typed >= _TYPED or scrap else "object"
    if typed >= _TYPED:
        return "text"
    if _share_on(Mark.BLANK, a, b, link) >= 0.5:
        return None
    return "template" if is_form else "object"


def _is_same(a: Picture, b: Picture, link: Link, most: float) -> bool:
    """Whether little differs, where much of the smaller picture lies on the other."""
    if link.evidence["elsewhere"][0] > most:
        return False
    frame, other = regions.frame(b.size), regions.mapped(regions.frame(a.size), link.b_from_a)
    view = polygons.shared(frame, other)
    least = _IN_VIEW * min(regions.area(frame), regions.area(other))
    return view is not None and regions.area(view) > least


def _fills(picture: Picture, region: Ints) -> bool:
    """Whether a link is of the picture as a whole, whatever is written on it."""
    role, marks = picture.placing.role, picture.placing.marks
    if role is Role.PAGE and marks is not None:
        printed = marks.ravel() != Mark.BLANK
        return bool(printed[region].sum() > _FILLED_PAGE * printed.sum())
    return role in (Role.PANEL, Role.PRINT) and regions.share(region, picture.size) > _FILLED


def _kind(pictures: Sequence[Picture], images: Sequence[int], pattern: Pattern) -> Kind:
    roles = [pictures[each.picture].placing.role for each in pattern.instances]
    laid_out = 2 * roles.count(Role.PHOTO) < len(roles)
    shown = len({images[each.picture] for each in pattern.instances})
    if shown >= (_PAGES if laid_out else _IMAGES):
        others = (used for used in pattern.links if not _is_stamped(pictures, images, used.link))
        allowed = len(pattern.links) - math.floor(_STAMPED * len(pattern.links)) - 1
        if next(islice(others, allowed, None), None) is None:  # it stops at one too many
            return "overlay"
    things = {
        end
        for used in (pattern.links if laid_out else ())
        if kind_of(pictures, used.link) == "object"
        for end in (used.a, used.b)
    }
    if not laid_out or len(things) >= _THINGS * len(roles):
        return "object"
    return "overlay" if 2 * roles.count(Role.PANEL) > len(roles) else "text"  # labels, scale bars


def _is_speck(a: Picture, b: Picture, link: Link) -> bool:
    """Dust stays in its place, but is too small and round for a map to tell that it is upright."""
    if a.full_size != b.full_size or regions.share(link.region_a, a.size) * a.share > _SPECK:
        return False
    moved = a.in_image(link.matches[:, :2]) - b.in_image(link.matches[:, 2:])
    return bool((np.abs(moved.mean(axis=0)) < np.multiply(_SHIFT, a.full_size)).all())


def _is_stamped(pictures: Sequence[Picture], images: Sequence[int], link: Link) -> bool:
    a, b, evidence = pictures[link.a], pictures[link.b], link.evidence[0]
    differs = a.placing.part or b.placing.part or evidence["elsewhere"] > _ELSEWHERE
    if images[link.a] == images[link.b] or not (evidence["compared"] and differs):
        return False
    if _is_speck(a, b, link):
        return True
    if link.variant:
        return False
    steps = link.matches[:, :2].mean(axis=0) + np.eye(3, 2, -1)
    (p, *here), (q, *there) = a.in_image(steps), b.in_image(regions.mapped(steps, link.b_from_a))
    (xx, yx), (xy, yy) = (there - q) / np.diag(here - p)[:, None]
    scale, (s, t) = abs(xx * yy - xy * yx) ** 0.5, np.array([a.full_size, b.full_size])
    # The place counts from either edge, from the middle, or as a share of the side.
    errors = [(p - share * s) * scale - (q - share * t) for share in (0, 0.5, 1)] + [p * t / s - q]
    shift = _SHIFT if a.placing.role is Role.PHOTO else _SHIFT_ON_PAGES
    placed = (np.abs(errors).min(axis=0) < shift * t).all()
    return bool(placed and xx > 0 and abs(xy) + abs(yx) < _TILT * scale)
