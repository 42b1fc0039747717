"""Outlines that follow the thing.

A link's region is coarse. Laid over one another, the instances share edges out to the thing's
border and no further, whatever lies behind each, so the outline is drawn around the shared edges.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import compress

import cv2
import numpy as np
from cv2.typing import MatLike

from .._core.verified import REGION_CELL, shared_edges, snap
from .._util.arrays import Bytes, Doubles, Floats, Ints
from ..features.pictures import Picture
from ..layout.cuttings import Role
from ..reading import Size
from ..results import polygons
from ..runtime import Runner
from . import regions
from .blocks import blocks_of
from .canvas import Canvas
from .clones import clone_outlines
from .records import MODELS, Instance, Link, Pattern

_PARTNERS = 3  # instances laid over each one
_CONVEX = 0.82  # a shape that fills this much of its hull is taken to be convex,
_THIN = 0.45  # and one that fills less than this never is
_SPARSE = 0.6  # shared edges that span less of the region are too few to outline it
_LABELS = 0.45  # share of the textured patches of a sparse panel that its labels may take up
_ALONE = 0.5  # share of its picture from which an instance has no surroundings
_PER_BATCH = 8


@dataclass(frozen=True)
class Partner:
    """Another instance, which is laid over the one being outlined."""

    digest: bytes
    size: Size
    pixels: Callable[[], Bytes] | None
    from_own: Doubles
    matched: Floats  # (n, 2) in the own image
    whole: bool  # the link explains all that the two images have in common
    solid: bool
    cut: bool


@dataclass(frozen=True)
class OutlineTask:
    """All that the outline of one instance depends on."""

    digest: bytes
    size: Size
    pixels: Callable[[], Bytes] | None
    region: Ints
    beside: tuple[Ints, ...]  # the regions of the copies next to it, which agree with it too
    partners: tuple[Partner, ...]  # strongest first
    block: Doubles | None = None  # the outline of its whole woodcut, stamp or clone, if known
    shortfall: int = 0  # pixels by which the region may end before the thing does


def tasks_of(
    pictures: Sequence[Picture], pattern: Pattern, query: Picture | None = None
) -> list[OutlineTask]:
    seen = [pictures[each.picture] for each in pattern.instances]
    partners = _linked_partners(pictures, pattern)
    # A file of the thing alone, as a query is, shows nothing near its border. Others must.
    alone = {
        e.digest for e, i in zip(seen, pattern.instances, strict=True) if e is query or _fills(e, i)
    }
    others = [(e, i) for e, i in zip(seen, pattern.instances, strict=True) if e.digest not in alone]
    witnesses = sorted(others, key=lambda each: -each[1].visible)[: _PARTNERS + 1]
    short = [
        picture.digest not in alone and all(p.digest in alone and not p.solid for p in known)
        for picture, known in zip(seen, partners, strict=True)
    ]
    for own, known in compress(zip(pattern.instances, partners, strict=True), short):
        to_first, like = np.linalg.inv(own.from_first), known[0]
        known += [
            _partner(picture, each.from_first @ to_first, like.matched, False, False, like.cut)
            for picture, each in witnesses
            if each is not own
        ]
    copies: dict[int, list[Instance]] = defaultdict(list)
    for instance in pattern.instances:
        copies[instance.picture].append(instance)
    return [
        OutlineTask(
            picture.digest,
            picture.size,
            picture.pixels,
            instance.region,
            _beside(instance, copies[instance.picture], picture.size),
            tuple(others),
            clone if block is None else block,
            REGION_CELL * is_short,
        )
        for picture, instance, others, block, clone, is_short in zip(
            seen,
            pattern.instances,
            partners,
            blocks_of(pictures, pattern),
            clone_outlines(pictures, pattern),
            short,
            strict=True,
        )
    ]


def _linked_partners(pictures: Sequence[Picture], pattern: Pattern) -> list[list[Partner]]:
    partners: list[list[Partner]] = [[] for _ in pattern.instances]
    # Under a link that was cut, the edges of the host line up too. Such a one is a last resort.
    for link, a, b, _ in sorted(pattern.links, key=lambda used: used.link.cut):
        whole = link.whole or _fills_panels(pictures, link)
        how = whole, MODELS[link.model] == "fundamental", link.cut
        for own, other, matched in ((a, b, link.matches[:, :2]), (b, a, link.matches[:, 2:])):
            if len(partners[own]) < (1 if link.cut else _PARTNERS) or whole:
                picture = pictures[pattern.instances[other].picture]
                matrix = np.asarray(link.b_from_a if own == a else np.linalg.inv(link.b_from_a))
                partners[own].append(_partner(picture, matrix, matched, *how))
    return partners


def _partner(picture: Picture, from_own: Doubles, matched: Floats, *how: bool) -> Partner:
    return Partner(picture.digest, picture.size, picture.pixels, from_own, matched, *how)


def _fills(picture: Picture, instance: Instance) -> bool:
    return regions.share(instance.region, picture.size) > _ALONE


def _fills_panels(pictures: Sequence[Picture], link: Link) -> bool:
    """Two panels share all their overlap, though it is mostly plain and their labels differ."""
    panels = all(pictures[end].placing.role is Role.PANEL for end in (link.a, link.b))
    return panels and not link.cut and link.evidence["elsewhere"][0] < _LABELS


def _beside(instance: Instance, copies: Sequence[Instance], size: Size) -> tuple[Ints, ...]:
    if len(copies) == 1:
        return ()
    near = _grown(regions.as_mask(instance.region, size), 2).ravel()
    return tuple(c.region for c in copies if c is not instance and near[c.region].any())


def outline_all(tasks: Sequence[OutlineTask], runner: Runner) -> list[Doubles]:
    """For each task, an (n, 2) polygon at the working size."""
    step = runner.batch(len(tasks), _PER_BATCH)
    batches = [tasks[start : start + step] for start in range(0, len(tasks), step)]
    return [
        each
        for done in runner.map("Outlining", _outline_each, batches, len(batches))
        for each in done
    ]


def _outline_each(tasks: Sequence[OutlineTask]) -> list[Doubles]:
    return [outline(task) for task in tasks]


def outline(task: OutlineTask) -> Doubles:
    known = _shared_frame(task) if task.block is None else task.block
    if known is not None and not _masked(task):
        return known
    canvas = Canvas(task.region, task.size)
    partners, solid = task.partners[: _PARTNERS + bool(task.shortfall)], task.partners[0].solid
    overlays = [canvas.draw(p.pixels(), p.from_own) for p in partners if p.pixels]
    if task.pixels is None or not overlays:
        return _polygon(canvas, canvas.region, None)
    # A region overshoots by up to a patch. Where no homography lines the edges up, its inner
    # part and the matches stand in for them.
    inset = canvas.side * (0.07 if solid else 0.16)
    matched = canvas.mark(np.vstack([partner.matched for partner in partners]))
    evidence = _grown(canvas.region, -inset) | (matched & _grown(canvas.region, -inset / 2))
    if solid:
        evidence |= matched
    own = canvas.draw(task.pixels(), np.eye(3))
    beyond = 3 + 0.035 * canvas.side + task.shortfall * canvas.zoom
    reach = _grown(canvas.region, -2 if partners[0].cut else beyond)
    for other in task.beside:
        reach[canvas.lay(other) > 0] = 0
    evidence |= shared_edges(own, overlays, canvas.region) & reach
    # On a curved or blurred thing few edges line up, and the region is the better guess.
    if not evidence.any() or _hull_area(evidence) < _SPARSE * canvas.region.sum():
        evidence |= _grown(canvas.region, -2)
    polygon = _polygon(
        canvas, evidence if evidence.sum() > 8 else canvas.region, None if solid else own
    )
    polygon = snap(polygon.astype(np.float32), task.pixels(), 1.5 / canvas.zoom).astype(float)
    return polygon.clip(-0.5, np.subtract(task.size, 0.5))


def _hull_area(mask: Bytes) -> float:
    return cv2.contourArea(_hull(mask))


def _hull(mask: Bytes) -> MatLike:
    """Of the first and the last pixel of each row, as there are few of those."""
    rows = np.flatnonzero(mask.any(axis=1))
    inside = mask[rows] > 0
    ends = inside.argmax(axis=1), mask.shape[1] - 1 - inside[:, ::-1].argmax(axis=1)
    return cv2.convexHull(
        np.column_stack([np.concatenate(ends), np.tile(rows, 2)]).astype(np.int32)
    )


def _masked(task: OutlineTask) -> bool:
    return any(pixels and not pixels().all() for pixels in (task.pixels, task.partners[0].pixels))


def _shared_frame(task: OutlineTask) -> Doubles | None:
    """Of a copy or a crop: all that its partners show of it."""
    corners = []
    for partner in (partner for partner in task.partners if partner.whole):
        frame = np.column_stack([regions.frame(partner.size), np.ones(4)])
        moved = frame @ np.linalg.inv(partner.from_own).T
        if (moved[:, 2] > 0).all():
            shared = polygons.shared(regions.frame(task.size), moved[:, :2] / moved[:, 2:])
            corners += [] if shared is None else [shared]
    if not corners:
        return None
    hull = cv2.approxPolyDP(cv2.convexHull(np.vstack(corners).astype(np.float32)), 0.5, True)
    # A thing may nearly fill one frame, on a plain ground, and have surroundings in other images.
    side = REGION_CELL * (len(task.region) ** 0.5 + 2)  # no patch reaches a frame
    filled = side**2 > 0.82 * cv2.contourArea(hull)
    trusted = filled or all(partner.whole for partner in task.partners[:_PARTNERS])
    return hull[:, 0].astype(float) if trusted and len(hull) >= 3 else None


def _grown(mask: Bytes, pixels: float) -> Bytes:
    """Dilated or, by a negative amount, eroded."""
    kernel = np.ones((2 * round(abs(pixels)) + 1,) * 2, np.uint8)
    return np.asarray((cv2.dilate if pixels > 0 else cv2.erode)(mask, kernel), np.uint8)


def _polygon(canvas: Canvas, evidence: Bytes, pixels: Bytes | None) -> Doubles:
    """The hull of the evidence or, if other things fill much of that, the region's main piece."""
    contour = _hull(evidence)
    hull = np.zeros_like(evidence)
    cv2.fillConvexPoly(hull, contour, (1,))
    gap = 0.1 * canvas.side
    shape = hull & _grown(_grown(evidence | _grown(canvas.region, -3), gap), -gap)
    pieces, _ = cv2.findContours(shape, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)
    areas = [cv2.contourArea(piece) for piece in pieces]
    filled = sum(areas) / max(cv2.contourArea(contour), 1)
    tolerance = 0.8
    # A plain gap is more likely a part of the thing on which nothing could be matched.
    if 0 < filled < _THIN or (0 < filled < _CONVEX and _is_busy(pixels, hull - shape, shape)):
        contour, tolerance = pieces[int(np.argmax(areas))], 2.5
    corners = cv2.approxPolyDP(contour, tolerance, True)[:, 0]
    if len(corners) < 3:
        x, y, width, height = cv2.boundingRect(contour)
        corners = np.array([[0, 0], [1, 0], [1, 1], [0, 1]]) * (width, height) + (x - 0.5, y - 0.5)
    return canvas.to_image(corners)


def _is_busy(pixels: Bytes | None, gap: Bytes, shape: Bytes) -> bool:
    if pixels is None:
        return False
    gx, gy = cv2.Sobel(pixels, cv2.CV_32F, 1, 0), cv2.Sobel(pixels, cv2.CV_32F, 0, 1)
    energy = gx * gx + gy * gy
    return cv2.mean(energy, gap)[0] > 0.5 * cv2.mean(energy, shape)[0]
