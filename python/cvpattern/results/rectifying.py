"""Rectifying a pattern: finding one frontal, upright plane in which its instances line up.

The first instance is the most complete, but often tilted. So the plane takes the mean shape of all
the instances, turns it the way that most of them stand, and squares a four-sided outline.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import cv2
import numpy as np

from .._util.arrays import Doubles
from .model import Instance, Pattern
from .polygons import SQUARE, Box, area, bounding_box, corners, project

_VOTERS = 64  # instances that decide the plane
_known: WeakKeyDictionary[Pattern, list[Rectification]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Rectification:
    """How to cut one instance out of its image."""

    plane_from_image: Doubles  # (3, 3)
    frame: Box  # the part of the plane to show
    aligned: bool  # False: there is no usable transform, and the plane is the image itself


def rectification_of(instance: Instance) -> Rectification:
    _, pattern, index = instance._home
    if pattern not in _known:
        _known[pattern] = _rectifications(pattern.instances)
    return _known[pattern][index]


def _unrectified(instance: Instance) -> Rectification:
    return Rectification(np.eye(3), instance.bbox, aligned=False)


def _rectifications(instances: Sequence[Instance]) -> list[Rectification]:
    """One for each instance.

    Those that lie mostly within the first instance share its frame. The others, such as the far
    end of a chain of crops, get a frame of their own in the same plane.
    """
    first = instances[0]
    transforms = [_usable(instance.transform) for instance in instances]
    if transforms[0] is None:
        return [_unrectified(instance) for instance in instances]
    plane_from_first = _frontal(first.polygon, [each for each in transforms if each is not None])
    shared = bounding_box(project(plane_from_first, first.polygon))

    found = []
    for instance, transform in zip(instances, transforms, strict=True):
        rectification = _unrectified(instance)
        if transform is not None:
            plane_from_image = plane_from_first @ np.linalg.inv(transform)
            if _is_sound(plane_from_image, instance.polygon, 16 * max(shared[2:])):
                own = bounding_box(project(plane_from_image, instance.polygon))
                rectification = Rectification(
                    plane_from_image, shared if _inside(own, shared) > 0.6 else own, True
                )
        found.append(rectification)
    return found


def _usable(transform: Doubles | None) -> Doubles | None:
    usable = transform is not None and np.isfinite(transform).all() and np.linalg.det(transform)
    return transform if usable else None


def _is_sound(transform: Doubles, polygon: Doubles, limit: float) -> bool:
    """Whether ``polygon`` keeps an area and, clear of the horizon, stays under ``limit`` across."""
    mapped = project(transform, polygon)
    return bool(
        abs(area(polygon)) > 1 and np.ptp(mapped, axis=0).max() < limit and abs(area(mapped)) > 1
    )


def _inside(box: Box, other: Box) -> float:
    """The share of ``box`` that lies in ``other``."""
    a, b = corners(box), corners(other)
    overlap = np.minimum(a[2], b[2]) - np.maximum(a[0], b[0])
    return float(overlap.clip(0).prod()) / (box[2] * box[3])


def _frontal(outline: Doubles, transforms: list[Doubles]) -> Doubles:
    """The homography from the first instance to the common plane."""
    if abs(area(outline)) < 4:
        return np.eye(3)
    anchors = _enclosing_rectangle(outline)
    shapes = [project(transform, anchors) for transform in transforms[:_VOTERS]]
    shapes = [shape for shape in shapes if np.isfinite(shape).all()] or [anchors]
    limit = 32 * float(np.ptp(anchors, axis=0).max())
    mean, spread = _mean_shape(anchors, shapes)
    rectification = _homography(anchors, mean)
    if area(mean) < 1 or not _is_sound(rectification, outline, limit):
        return np.eye(3)
    if spread < 0.03:  # all stand alike, which says more about upright than their outline does
        return rectification
    squared = _squaring(project(rectification, outline)) @ rectification
    return squared if _is_sound(squared, outline, limit) else rectification


def _mean_shape(anchors: Doubles, shapes: list[Doubles]) -> tuple[Doubles, float]:
    """The Procrustes mean, as large as the largest shape and turned as most of them are.

    Also how far the shapes depart from it, apart from their place and size, relative to its own.
    """
    flips = [1 if area(shape) * area(anchors) >= 0 else -1 for shape in shapes]
    points = np.array([shape @ [flip, 1j] for shape, flip in zip(shapes, flips, strict=True)])
    points -= points.mean(axis=1, keepdims=True)
    base = (anchors - anchors.mean(axis=0)) @ [1, 1j]
    similarities = points @ base.conj() / (base @ base.conj())
    mean = (points / similarities[:, None]).mean(axis=0)
    turns = similarities / abs(similarities)
    # The earliest of equally typical turns wins, whatever the rounding.
    typical = turns[abs(turns[:, None] - turns).sum(axis=1).round(6).argmin()]
    mean *= typical
    spread = abs(points / abs(similarities)[:, None] - mean).max() / abs(base).max()
    mean = mean * min(abs(similarities).max(), 8) + anchors.mean(axis=0) @ [1, 1j]
    return np.column_stack([mean.real, mean.imag]), float(spread)


def _squaring(outline: Doubles) -> Doubles:
    """The homography that sets a nearly rectangular outline square; for others, the identity."""
    hull = cv2.convexHull(outline.astype(np.float32))
    size = cv2.contourArea(hull)
    quad = cv2.approxPolyDP(hull, 0.02 * cv2.arcLength(hull, True), True)[:, 0].astype(np.float64)
    if len(quad) != 4 or abs(area(quad)) < 0.95 * size or not _has_square_corners(quad):
        quad = _enclosing_rectangle(outline)
        if size < 0.82 * area(quad):  # a disc fills 0.79
            return np.eye(3)
    sides = (np.roll(quad, -1, axis=0) - quad) @ [1, 1j]
    top = int(abs(np.angle(sides)).argmin())
    lengths = np.roll(abs(sides), -top).reshape(2, 2).mean(axis=0)
    return _homography(np.roll(quad, -top, axis=0), SQUARE * lengths.round() - 0.5)


def _has_square_corners(quad: Doubles) -> bool:
    sides = (np.roll(quad, -1, axis=0) - quad) @ [1, 1j]
    return bool((abs(np.angle(sides / np.roll(sides, 1), deg=True) - 90) < 15).all())


def _enclosing_rectangle(outline: Doubles) -> Doubles:
    return cv2.boxPoints(cv2.minAreaRect(outline.astype(np.float32))).astype(np.float64)


def _homography(source: Doubles, target: Doubles) -> Doubles:
    found = cv2.getPerspectiveTransform(source.astype(np.float32), target.astype(np.float32))
    return np.asarray(found, dtype=np.float64)
