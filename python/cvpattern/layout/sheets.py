"""An image on its way to being cut: its pixels at the sizes that this needs, and its mask."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import cv2
import numpy as np

from .._util.arrays import Bytes
from ..reading import Size, Source
from ..reading.hiding import allowed_in, smoothed_over
from ..reading.raster import Embedded
from ..reading.working import WorkingImage, closer_size, working_size
from .boxes import Box, frame_of
from .cuttings import Place

_ANALYSED = 2_400_000  # pixels, at most: small type and hairline gutters still show
_LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)


@dataclass(frozen=True)
class Sheet:
    """A whole image, or one that is embedded in it."""

    image: WorkingImage  # the whole one
    place: Place
    size: Size  # the most pixels that are worth reading
    read: Callable[[Size, bool], Bytes]  # at a size, and whether in colour
    detail: str
    embedded: bool = False

    @classmethod
    def of_source(cls, source: Source, image: WorkingImage, detail: str) -> Sheet:
        def read(size: Size, colour: bool) -> Bytes:
            return (source.read_colour if colour else source.read)(lambda _: size).pixels

        size = closer_size(image.full_size, detail)
        return cls(image, (0, 0, *image.full_size), size, read, detail)

    @classmethod
    def of_pixels(cls, pixels: Bytes, place: Place, image: WorkingImage, detail: str) -> Sheet:
        """``pixels`` are grey or RGB, and all that there is."""

        def read(size: Size, colour: bool) -> Bytes:
            if colour == (pixels.ndim == 3):
                return resized(pixels, size)
            code = cv2.COLOR_GRAY2RGB if colour else cv2.COLOR_RGB2GRAY
            return resized(cv2.cvtColor(pixels, code), size)

        return cls(image, place, (pixels.shape[1], pixels.shape[0]), read, detail)

    def holding(self, embedded: Embedded) -> Sheet:
        x, y, width, height = np.multiply(embedded.place, self.image.full_size * 2).tolist()
        sheet = Sheet.of_pixels(embedded.pixels, (x, y, width, height), self.image, self.detail)
        return replace(sheet, embedded=True)

    @cached_property
    def working(self) -> WorkingImage:
        if not self.embedded:
            return self.image
        size = working_size(self.size, self.detail)
        return self.scrubbed(self.read(size, False), self.place)

    @cached_property
    def grey(self) -> Bytes:
        """As it is analysed."""
        step = math.ceil(math.sqrt(math.prod(self.size) / _ANALYSED))  # whole steps are quickest
        size = max(self.size[0] // step, 1), max(self.size[1] // step, 1)
        if size == self.working.size:
            return self.working.pixels
        return self.scrubbed(self.read(size, False), self.place).pixels

    @cached_property
    def _colour(self) -> Bytes:
        return self.read(self.size, True)

    def place_of(self, box: Box) -> Place:
        """Of a box in :attr:`grey`."""
        x, y = np.divide(self.place[2:], self.grey.shape[::-1]).tolist()
        left, top = self.place[0] + box.left * x, self.place[1] + box.top * y
        return left, top, box.width * x, box.height * y

    def box_of(self, place: Place, pixels: Bytes) -> Box:
        """Where a place lies in these pixels of the sheet."""
        corners = np.array([place[:2], np.add(place[:2], place[2:])]) - self.place[:2]
        corners = np.rint(corners / self.place[2:] * pixels.shape[1::-1]).astype(int)
        return Box(*corners.ravel().tolist()) & frame_of(pixels)

    def own_size(self, box: Box) -> Size:
        """The most pixels that a box in :attr:`grey` has."""
        zoom = self.size[0] / self.grey.shape[1]
        return round(box.width * zoom), round(box.height * zoom)

    def tones(self, box: Box, size: Size, finely: bool) -> np.ndarray:
        """A box in :attr:`grey` at another size. ``finely`` keeps fractions of a grey level."""
        if not finely and min(size[0], self.own_size(box)[0]) <= box.width:
            return resized(self.grey[box.slices].astype(np.float32), size)
        return resized(cv2.transform(self.colours(box), _LUMA), size)

    def colours(self, box: Box) -> np.ndarray:
        """A box in :attr:`grey`, in RGB at its own size."""
        there = self.box_of(self.place_of(box), self._colour)
        return self._colour[there.slices].astype(np.float32)

    def scrubbed(self, pixels: np.ndarray, place: Place) -> WorkingImage:
        """The pixels of a place, without what the image's mask hides there."""
        full_size, allowed = self.image.full_size, self.image.allowed
        if allowed is not None:
            allowed = allowed_in(allowed, full_size, place, (pixels.shape[1], pixels.shape[0]))
        if allowed is None or allowed.all():
            return WorkingImage(pixels, full_size, None)
        return WorkingImage(smoothed_over(pixels, allowed), full_size, allowed)


def resized(pixels: np.ndarray, size: Size) -> np.ndarray:
    if size == pixels.shape[1::-1]:
        return pixels
    larger = size[0] > pixels.shape[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_CUBIC if larger else cv2.INTER_AREA)
