"""An image as the comparison of whole files sees it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import cv2
import numpy as np

from .._util.arrays import Bytes
from ..reading import Bitmap, Size, Source, UnreadableImageError
from ..reading.hiding import from_stencil, smoothed_over, untouched
from ..reading.working import stencil_of, within

Extent = tuple[float, float, float, float]  # left, top, right and bottom, as shares of the frame

FRAME: Extent = (0, 0, 1, 1)
SIDE = 24  # pixels of a thumbnail: twice the finest wave of a signature
GLIMPSE_AREA = 48**2  # the fewest pixels at which borders are looked for
SWATCH_AREA = 96**2  # pixels that are read to compare colours
_COLOUR_AREA, _GREY = 32**2, 6  # pixels; and levels by which a grey image's channels differ
_BORDER_TONES = 10  # grey levels by which compression ruffles a plain border
_LEAST_BORDER = 0.03  # share of a side: a thinner border hardly changes a signature
_LEAST_CONTENT = 0.15  # share of a side that a border leaves


class Glimpse(NamedTuple):
    """What is kept of every image: a thumbnail of its frame and, if it has one, of its content."""

    full_size: Size
    extents: tuple[Extent, ...]
    thumbnails: bytes  # SIDE × SIDE grey levels for each extent


@dataclass(frozen=True, eq=False, slots=True)
class Subject:
    size: Size
    key: bytes  # equal for exact copies
    source: Source | None
    glimpse: Glimpse | None  # None, as are the pixels, for a user's own features
    pixels: Callable[[], Bytes] | None  # as WorkingImage.for_core
    typeset: bool = False  # it was searched as a page with nothing but type
    swatch: Callable[[], Bytes | None] | None = None  # what a collection keeps of its colours

    def closer(self, area: float) -> Bytes | None:
        """Grey pixels, reduced to that area. None if the file has gone or changed."""
        return self._read(Source.read, area)

    def colours(self, area: float) -> Bytes | None:
        """As :meth:`closer`, in RGB. Up to ``SWATCH_AREA``, a collection needs no file."""
        found = self._read(Source.read_colour, area)
        return self.swatch() if found is None and self.swatch and area <= SWATCH_AREA else found

    def is_grey(self) -> bool:
        """False if that is not known."""
        colours = self.colours(_COLOUR_AREA)
        return colours is not None and bool(np.ptp(colours, axis=2).max() <= _GREY)

    def _read(self, read: Callable[..., Bitmap], area: float) -> Bytes | None:
        try:
            return (
                read(self.source, lambda size: within(size, area)).pixels if self.source else None
            )
        except UnreadableImageError:
            return None


def resized(pixels: Bytes, size: Size) -> Bytes:
    """Each pixel is about the mean of those that it covers. Halving is by far the quickest step."""
    while pixels.shape[1] >= 3 * size[0] and pixels.shape[0] >= 3 * size[1]:
        half = (pixels.shape[1] + 1) // 2, (pixels.shape[0] + 1) // 2
        pixels = np.asarray(cv2.resize(pixels, half), np.uint8)
    factors = pixels.shape[1] / size[0], pixels.shape[0] / size[1]
    if min(factors) >= 1.5 and max(factors) < 3 and size[0] * size[1] > GLIMPSE_AREA:
        pixels = np.asarray(cv2.resize(pixels, (2 * size[0], 2 * size[1])), np.uint8)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA), np.uint8)


def content_of(pixels: Bytes) -> Extent:
    """What lies within a border of one tone, on any of the sides."""
    height, width = pixels.shape
    for side in (pixels[0], pixels[-1], pixels[:, 0], pixels[:, -1]):
        low, high = min(tones := side.tobytes()), max(tones)
        if high - low <= _BORDER_TONES:
            tone = round((low + high) / 2)
            border = cv2.inRange(pixels, (tone - _BORDER_TONES,), (tone + _BORDER_TONES,))
            x, y, wide, tall = cv2.boundingRect(cv2.bitwise_not(border))
            if min(wide / width, tall / height) >= _LEAST_CONTENT:
                return x / width, y / height, (x + wide) / width, (y + tall) / height
    return FRAME


def inside(pixels: Bytes, extent: Extent) -> Bytes:
    left, top, right, bottom = (round(s * pixels.shape[1 - n % 2]) for n, s in enumerate(extent))
    return pixels[top : max(bottom, top + 1), left : max(right, left + 1)]


def unmasked(pixels: Bytes) -> Bytes:
    """Working pixels, whose hidden ones continue their surroundings."""
    return pixels if pixels.min() else smoothed_over(pixels, np.minimum(pixels, 1))


def swatch_of(source: Source, allowed: Bytes | None) -> Bytes:
    """Small RGB pixels, without what a mask hides."""
    bitmap = source.read_colour(lambda size: within(size, SWATCH_AREA))
    if allowed is None:
        return bitmap.pixels
    clear = untouched(allowed, bitmap.size, bitmap.pixels.shape[1::-1])
    return np.dstack([smoothed_over(each, clear) for each in np.moveaxis(bitmap.pixels, 2, 0)])


def glimpse_of_working(pixels: Bytes, full_size: Size) -> Glimpse:
    size = within((pixels.shape[1], pixels.shape[0]), GLIMPSE_AREA)
    return glimpse_of(resized(unmasked(pixels), size), full_size)


def glimpse_of_source(source: Source, mask: Source | None, detail: str) -> Glimpse:
    """A JPEG is decoded at down to an eighth of its size."""
    bitmap = source.read(lambda size: within(size, GLIMPSE_AREA))
    pixels = bitmap.pixels
    if mask:
        allowed = from_stencil(stencil_of(mask, bitmap.size, detail))
        size = pixels.shape[1], pixels.shape[0]
        pixels = smoothed_over(pixels, untouched(allowed, bitmap.size, size))
    return glimpse_of(pixels, bitmap.size)


def glimpse_of(pixels: Bytes, full_size: Size) -> Glimpse:
    left, top, right, bottom = content = content_of(pixels)
    bordered = min(right - left, bottom - top) < 1 - _LEAST_BORDER
    extents = (FRAME, content) if bordered else (FRAME,)
    thumbnails = (resized(inside(pixels, extent), (SIDE, SIDE)).tobytes() for extent in extents)
    return Glimpse(full_size, extents, b"".join(thumbnails))
