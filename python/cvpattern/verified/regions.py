"""The core's regions, which are sets of cells, in pixels."""

import cv2
import numpy as np

from .._core.verified import REGION_CELL
from .._util.arrays import Bytes, Doubles, Ints
from ..reading import Size


def grid_shape(size: Size) -> tuple[int, int]:
    """Rows and columns."""
    return -(-size[1] // REGION_CELL), -(-size[0] // REGION_CELL)


def cell_at(x: float, y: float, size: Size) -> int:
    return int((y + 0.5) // REGION_CELL) * grid_shape(size)[1] + int((x + 0.5) // REGION_CELL)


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


def share(region: Ints, size: Size) -> float:
    """Of the image."""
    rows, columns = grid_shape(size)
    return len(region) / (rows * columns)


def mapped(points: np.ndarray, matrix: np.ndarray) -> Doubles:
    return np.asarray(cv2.perspectiveTransform(points[None].astype(float), matrix)[0], float)
