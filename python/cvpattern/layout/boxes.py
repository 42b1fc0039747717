"""Upright boxes of whole pixels, and the masks that they lie in."""

from typing import NamedTuple

import cv2
import numpy as np

from .._util.arrays import Bytes


class Box(NamedTuple):
    """The right and the bottom are just outside it."""

    left: int
    top: int
    right: int
    bottom: int

    @classmethod
    def sized(cls, x: int, y: int, width: int, height: int) -> Box:
        return cls(int(x), int(y), int(x + width), int(y + height))

    @property
    def width(self) -> int:
        return self.right - self.left

    @property
    def height(self) -> int:
        return self.bottom - self.top

    @property
    def area(self) -> int:
        return max(self.width, 0) * max(self.height, 0)

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.bottom), slice(self.left, self.right)

    def __or__(self, other: Box) -> Box:
        return Box(
            min(self.left, other.left),
            min(self.top, other.top),
            max(self.right, other.right),
            max(self.bottom, other.bottom),
        )

    def __and__(self, other: Box) -> Box:
        return Box(
            max(self.left, other.left),
            max(self.top, other.top),
            min(self.right, other.right),
            min(self.bottom, other.bottom),
        )

    def grown(self, by: int) -> Box:
        return Box(self.left - by, self.top - by, self.right + by, self.bottom + by)

    def moved(self, x: int, y: int) -> Box:
        return Box(self.left + x, self.top + y, self.right + x, self.bottom + y)


def frame_of(pixels: np.ndarray) -> Box:
    return Box(0, 0, pixels.shape[1], pixels.shape[0])


def morph(mask: Bytes, operation: int, width: float, height: float | None = None) -> Bytes:
    """With a rectangle of about that size."""
    kernel = np.ones((int(width if height is None else height) | 1, int(width) | 1), np.uint8)
    return np.asarray(cv2.morphologyEx(mask, operation, kernel), np.uint8)


def distance(pixels: Bytes, tone: float) -> Bytes:
    """Of each pixel from a tone."""
    return np.asarray(cv2.absdiff(pixels, np.array([tone, 0, 0, 0], float)), np.uint8)


def share_set(mask: Bytes) -> float:
    return cv2.countNonZero(mask) / mask.size if mask.size else 0
