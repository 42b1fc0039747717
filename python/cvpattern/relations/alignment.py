"""Laying one image on another, at a resolution that both have."""

from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np

from .._util.arrays import Bytes, Doubles, Flags
from ..reading import Size
from ..reading.working import resizing
from ..results.polygons import SQUARE, area, project, shared
from .signatures import in_pixels
from .subjects import FRAME, Extent, Subject, content_of, resized, unmasked

_STEPS = (cv2.TERM_CRITERIA_COUNT | cv2.TERM_CRITERIA_EPS, 20, 5e-4)
_MOST_DRIFT = 0.15  # share of the side by which refining may move a corner
_RIM = 2  # pixels along a frame or a mask, which resampling and blur mix with what lies beyond


class View:
    """A subject with its pixels at hand."""

    def __init__(self, subject: Subject) -> None:
        assert subject.pixels
        self.subject, self.size = subject, subject.size
        working = subject.pixels()
        self.grey = unmasked(working)
        self.hidden = None if self.grey is working else (working == 0) * np.uint8(255)
        self.density = np.minimum(np.divide(working.shape[::-1], self.size), 1)
        self._sizes = {self.grey.shape[::-1]: self.grey}

    def at(self, density: Doubles, layer: Bytes | None) -> tuple[Bytes, Doubles]:
        """Its pixels, or ``layer``, with so many for each full-size one; and their map to those."""
        width, height = np.maximum(np.rint(density * self.size), 1).astype(int).tolist()
        size = width, height
        if layer is None and size not in self._sizes:
            self._sizes[size] = resized(self.grey, size)
        pixels = self._sizes[size] if layer is None else resized(layer, size)
        return pixels, resizing(size, self.size)

    def look_closer(self, area: float) -> None:
        """Take up to that many pixels from the file, if it is still there."""
        if (pixels := self.subject.closer(area)) is not None and pixels.size > self.grey.size:
            self.grey, self._sizes = pixels, {}
            self.density = np.divide(pixels.shape[::-1], self.size)

    @cached_property
    def content(self) -> Extent:
        return content_of(self.grey)


def inverse(matrix: Doubles) -> Doubles:
    return np.asarray(cv2.invert(matrix)[1], float)


def outline(extent: Extent, size: Size) -> Doubles:
    return project(in_pixels(extent, size), SQUARE)


def shown(a: Size, b: Size, b_from_a: Doubles) -> tuple[float, float]:
    """The share of each frame that the other shows."""
    part = shared(outline(FRAME, b), project(b_from_a, outline(FRAME, a)))
    if part is None:
        return 0, 0
    own = abs(area(project(inverse(b_from_a), part))) / (a[0] * a[1])
    return min(float(np.nan_to_num(own)), 1), min(abs(area(part)) / (b[0] * b[1]), 1)


class Laid(NamedTuple):
    """The common part of two images, pixel on pixel."""

    a: Bytes
    b: Bytes
    valid: Flags
    to_a: Doubles  # from these pixels to those of the full-size first image


class Pair:
    """Two images, an extent of each, and the map between their full-size pixels."""

    def __init__(self, a: View, b: View, b_from_a: Doubles) -> None:
        self.a, self.b, self.b_from_a = a, b, b_from_a
        self.extents = FRAME, FRAME

    def common(self) -> Doubles | None:
        """In the first image."""
        other = project(inverse(self.b_from_a), outline(self.extents[1], self.b.size))
        return shared(outline(self.extents[0], self.a.size), other)

    def laid(self, most: float, layers: tuple[Bytes, Bytes] | None = None) -> Laid | None:
        """At an area of at most so many pixels. ``layers`` stand in for the grey pixels."""
        if (made := self._reduced(most, layers)) is None:
            return None
        a, b, to_a, to_b = made
        size, warp = a.shape[1::-1], inverse(to_b) @ self.b_from_a @ to_a
        valid = self._valid(0, size, to_a) & self._valid(1, size, self.b_from_a @ to_a)
        rim = np.ones((2 * _RIM + 1,) * 2, np.uint8)
        valid = np.asarray(cv2.erode(valid, rim, borderType=cv2.BORDER_CONSTANT, borderValue=(0,)))
        return Laid(a, _warped(b, warp, size), valid > 0, to_a) if valid.any() else None

    def refine(self, most: float) -> float:
        """Improve an affine map at that area (Evangelidis and Psarakis). Gives the correlation."""
        if (made := self._reduced(most, None)) is None:
            return 0
        a, b, to_a, to_b = made
        start = inverse(to_b) @ self.b_from_a @ to_a
        mask = self._valid(1, b.shape[::-1], to_b)
        try:
            correlation, found = cv2.findTransformECC(
                a, b, start[:2].astype(np.float32), cv2.MOTION_AFFINE, _STEPS, mask, 3
            )
        except cv2.error:  # it diverged
            return 0
        warp, corners = np.vstack([found, (0, 0, 1)]), SQUARE * a.shape[::-1]
        drift = np.abs(project(warp, corners) - project(start, corners)).max()
        if not drift < _MOST_DRIFT * max(a.shape) or abs(np.linalg.det(warp)) < 0.1:
            return 0
        self.b_from_a = to_b @ warp @ inverse(to_a)
        return float(correlation)

    def _reduced(
        self, most: float, layers: tuple[Bytes, Bytes] | None
    ) -> tuple[Bytes, Bytes, Doubles, Doubles] | None:
        """The first's common part and all of the second, equally fine, and their maps to full."""
        if (part := self.common()) is None:
            return None
        origin, *steps = project(self.b_from_a, part.mean(axis=0) + np.eye(3, 2, -1))
        axes = np.subtract(steps, origin)  # rows: where a step along x, and one along y, lead
        if not abs(np.linalg.det(np.nan_to_num(axes))) > 1e-9:
            return None
        own = np.minimum(self.a.density, np.linalg.norm(axes * self.b.density, axis=1))
        own *= min(1, np.sqrt(most / (np.ptp(part, axis=0) * own).prod()))
        other = np.minimum(self.b.density, np.linalg.norm(inverse(axes) * own, axis=1))
        (a, to_a), (b, to_b) = map(
            View.at, (self.a, self.b), (own, other), layers or (None, None), strict=True
        )
        box = project(inverse(to_a), part)
        (left, top), (right, bottom) = np.ceil([box.min(0) - 0.1, box.max(0) - 0.4]).astype(int)
        a = np.ascontiguousarray(a[top:bottom, left:right])
        if min(a.shape[:2]) <= 2 * _RIM:
            return None
        return a, b, to_a @ np.array([[1, 0, left], [0, 1, top], [0, 0, 1]]), to_b

    def _valid(self, end: int, size: tuple[int, ...], to_full: Doubles) -> Bytes:
        """1 for the pixels of a grid that lie in an image's extent, and that its mask allows."""
        view, valid = (self.a, self.b)[end], np.zeros(size[::-1], np.uint8)
        corners = project(inverse(to_full), outline(self.extents[end], view.size))
        fixed = np.rint(16 * np.nan_to_num(corners).clip(-1e6, 1e6)).astype(np.int32)
        cv2.fillConvexPoly(valid, fixed, (1,), shift=4)
        if view.hidden is not None:
            warp = resizing(view.size, view.hidden.shape[::-1]) @ to_full
            valid[_warped(view.hidden, warp, size) > 0] = 0
        return valid


def _warped(pixels: Bytes, source_from_target: Doubles, size: tuple[int, ...]) -> Bytes:
    flags, border = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REPLICATE
    warp, rows = (
        (cv2.warpPerspective, 3) if source_from_target[2, :2].any() else (cv2.warpAffine, 2)
    )
    matrix = source_from_target[:rows] / (source_from_target[2, 2] if rows == 2 else 1)
    return np.asarray(warp(pixels, matrix, size, flags=flags, borderMode=border))
