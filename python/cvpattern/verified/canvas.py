"""The surroundings of one instance, at a size that is quick to compare."""

import cv2
import numpy as np

from .._core.verified import REGION_CELL
from .._util.arrays import Bytes, Doubles, Ints
from ..reading import Size
from ..reading.working import resizing
from . import regions

_SIDE = 128  # pixels: a region is drawn no larger than a square of this side
_MARGIN = 0.15  # of that side
_BACKWARDS = cv2.WARP_INVERSE_MAP


class Canvas:
    def __init__(self, region: Ints, image_size: Size) -> None:
        centres = regions.centres(region, image_size)
        side = REGION_CELL * np.sqrt(len(centres))
        margin = 1.5 * REGION_CELL + _MARGIN * side
        low = np.maximum(np.floor(centres.min(axis=0) - margin), 0)
        extent = np.minimum(np.ceil(centres.max(axis=0) + margin), image_size) - low
        self.zoom = float(min(1, _SIDE / side, 2.5 * _SIDE / np.sqrt(extent.prod())))
        self.side = self.zoom * float(side)
        width, height = np.maximum(np.rint(extent * self.zoom), 1)
        self.size = int(width), int(height)
        self._to_image = resizing(self.size, tuple(extent))
        self._to_image[:2, 2] += low
        self._image_size = image_size
        self.region = self.lay(region)

    def lay(self, region: Ints) -> Bytes:
        """1 in a region of the image."""
        to_cells = resizing((REGION_CELL, REGION_CELL), (1, 1)) @ self._to_image
        return np.asarray(
            cv2.warpAffine(
                regions.as_mask(region, self._image_size),
                to_cells[:2],
                self.size,
                flags=cv2.INTER_NEAREST | _BACKWARDS,
                borderMode=cv2.BORDER_REPLICATE,
            ),
            np.uint8,
        )

    def draw(self, pixels: Bytes, from_image: Doubles) -> Bytes:
        """Another image, laid over this one. 0 where it shows nothing."""
        warp = from_image @ self._to_image
        depth = warp[2] @ (self.size[0] / 2, self.size[1] / 2, 1)
        if abs(np.linalg.det(warp)) < 1.7 * abs(depth) ** 3:
            drawn = cv2.warpPerspective(
                pixels, warp, self.size, flags=cv2.INTER_LINEAR | _BACKWARDS
            )
        else:  # it is reduced: sample it four times a pixel, against aliasing
            double = 2 * self.size[0], 2 * self.size[1]
            warp = warp @ resizing(double, self.size)
            drawn = cv2.warpPerspective(pixels, warp, double, flags=cv2.INTER_NEAREST | _BACKWARDS)
            drawn = cv2.resize(drawn, self.size, interpolation=cv2.INTER_AREA)
        return np.asarray(drawn, np.uint8)

    def mark(self, points: np.ndarray) -> Bytes:
        """1 at each of these points of the image."""
        marks = np.zeros(self.size[::-1], np.uint8)
        x, y = np.rint((points - self._to_image[:2, 2]) / self._to_image.diagonal()[:2]).T
        inside = (x >= 0) & (y >= 0) & (x < self.size[0]) & (y < self.size[1])
        marks[y[inside].astype(int), x[inside].astype(int)] = 1
        return marks

    def to_image(self, points: np.ndarray) -> Doubles:
        return np.asarray(points * self._to_image.diagonal()[:2] + self._to_image[:2, 2])
