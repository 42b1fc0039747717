"""Polygons and boxes, in pixels whose centres lie at whole numbers."""

import cv2
import numpy as np

from .._util.arrays import Doubles
from ..reading import Size

Box = tuple[int, int, int, int]  # x, y, width, height

SQUARE = np.array([[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]])
_ROWS = 64


def project(transform: Doubles, points: Doubles) -> Doubles:
    """``points`` mapped by a homography; all NaN if its horizon runs through them."""
    mapped = points @ transform[:, :2].T + transform[:, 2]
    if abs(np.sign(mapped[:, 2]).sum()) != len(points):
        return np.full(points.shape, np.nan)
    return np.asarray(mapped[:, :2] / mapped[:, 2:])


def corners(box: Box) -> Doubles:
    """The outer corners of the pixels of ``box``, clockwise from the top left."""
    return np.asarray(SQUARE * box[2:] + box[:2] - 0.5)


def area(polygon: Doubles) -> float:
    """Signed: positive if the polygon runs clockwise on the screen."""
    (x, y), (u, v) = polygon.T, np.concatenate([polygon[1:], polygon[:1]]).T
    return float(x @ v - y @ u) / 2


def bounding_box(polygon: Doubles, size: Size | None = None) -> Box:
    """The pixels that ``polygon`` reaches, within an image of ``size``. At least one."""
    low = np.floor(polygon.min(axis=0) + 0.501)  # a thousandth of a pixel is rounding noise
    high = np.ceil(polygon.max(axis=0) - 0.501)
    if size is not None:
        low, high = np.clip([low, high], 0, np.subtract(size, 1))
    width, height = np.maximum(high - low + 1, 1)
    return int(low[0]), int(low[1]), int(width), int(height)


def shared(convex: Doubles, other: Doubles) -> Doubles | None:
    """What two convex polygons have in common."""
    if not np.isfinite(other).all():
        return None
    # A hair wider, as OpenCV's clipping fails on sides that coincide.
    wider = other + 0.02 * np.sign(other - other.mean(axis=0))
    size, part = cv2.intersectConvexConvex(convex.astype(np.float32), wider.astype(np.float32))
    return part.reshape(-1, 2).astype(float) if size >= 1 and len(part) >= 3 else None


def overlap(first: Doubles, second: Doubles) -> float:
    """Intersection over union, measured along some rows. Polygons may be concave.

    Two that have no area overlap wholly if their extents agree to a pixel.
    """
    low, high = (np.array([ends(first, axis=0), ends(second, axis=0)]) for ends in (np.min, np.max))
    top, bottom = low[:, 1].min(), high[:, 1].max()
    rows = top + (np.arange(_ROWS)[:, None] + 0.5) / _ROWS * (bottom - top)
    a, b = _crossings(first, rows), _crossings(second, rows)
    both, either_alone = _length(a) + _length(b), _length(np.hstack([a, b]))
    if both < 1e-6:
        return float(max(np.ptp(low, axis=0).max(), np.ptp(high, axis=0).max()) <= 1)
    return (both - either_alone) / (both + either_alone)


def _crossings(polygon: Doubles, rows: Doubles) -> Doubles:
    """(rows, edges): the x at which each edge crosses each row, or NaN."""
    (x1, y1), (x2, y2) = polygon.T, np.roll(polygon, -1, axis=0).T
    rise = np.where((y1 <= rows) != (y2 <= rows), y2 - y1, np.nan)
    return np.asarray(x1 + (rows - y1) / rise * (x2 - x1))


def _length(crossings: Doubles) -> float:
    """Of the stretches between each odd crossing of a row and the next."""
    return float(np.nansum(np.diff(np.sort(crossings))[:, ::2]))
