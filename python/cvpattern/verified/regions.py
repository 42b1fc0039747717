"""The core's regions, which are sets of cells, in pixels."""

import cv2
import numpy as np

from .._core.verified import REGION_CELL
from .._util.arrays import Bytes, Doubles, Flags, Ints
from ..features.pictures import Picture
from ..reading import Size
from ..results.polygons import shared


def grid_shape(size: Size) -> tuple[int, int]:
    """Rows and columns."""
    return -(-size[1] // REGION_CELL), -(-size[0] // REGION_CELL)


def cell_at(x: float, y: float, size: Size) -> int:
    return int((y + 0.5) // REGION_CELL) * grid_shape(size)[1] + int((x + 0.5) // REGION_CELL)


def cells_at(points: np.ndarray, size: Size) -> Ints:
    """Of the nearest cells, for points outside."""
    rows, columns = grid_shape(size)
    x, y = ((points + 0.5) // REGION_CELL).astype(np.int32).T
    return np.asarray(y.clip(0, rows - 1) * columns + x.clip(0, columns - 1), np.int32)


def holds(region: Ints, points: np.ndarray, size: Size) -> Flags:
    return np.asarray(as_mask(region, size).ravel()[cells_at(points, size)] > 0)


def features_in(region: Ints, picture: Picture) -> Picture:
    """The picture with only those."""
    return picture.subset(holds(region, picture.keypoints[:, :2], picture.size))


def centres(region: Ints, size: Size) -> Doubles:
    rows, columns = np.divmod(region, grid_shape(size)[1])
    return np.asarray((np.column_stack([columns, rows]) + 0.5) * REGION_CELL - 0.5)


def as_mask(region: Ints, size: Size) -> Bytes:
    """One pixel for each cell: 1 in the region."""
    mask = np.zeros(grid_shape(size), np.uint8)
    mask.flat[region] = 1
    return mask


def from_pixels(pixels: Bytes) -> Ints:
    """The cells that hold a pixel other than 0."""
    for axis, side in enumerate(pixels.shape):
        pixels = np.maximum.reduceat(pixels, range(0, side, REGION_CELL), axis)
    return np.flatnonzero(pixels).astype(np.int32)


def from_polygon(convex: Doubles, size: Size) -> Ints:
    mask = np.zeros(grid_shape(size), np.uint8)
    corners = np.rint((convex + 0.5) / REGION_CELL - 0.5).astype(np.int32)
    return np.flatnonzero(cv2.fillConvexPoly(mask, corners, (1,))).astype(np.int32)


def share(region: Ints, size: Size) -> float:
    """Of the image."""
    rows, columns = grid_shape(size)
    return len(region) / (rows * columns)


def frame(size: Size) -> Doubles:
    """The corners of a picture."""
    return np.asarray(np.subtract([(0, 0), (size[0], 0), size, (0, size[1])], 0.5))


def area(polygon: Doubles) -> float:
    return cv2.contourArea(polygon.astype(np.float32))


def overlap(convex: Doubles, other: Doubles) -> float:
    """The share of the larger that both cover."""
    both = shared(convex, other)
    return 0 if both is None else area(both) / max(area(convex), area(other))


def mapped(points: np.ndarray, matrix: np.ndarray) -> Doubles:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), matrix)[0], float)
