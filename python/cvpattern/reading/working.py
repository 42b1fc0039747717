"""The working size: every image is searched at a size that suits it."""

import math
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numpy as np

from .._util.arrays import Bytes, Doubles
from .._util.checks import check_choice
from ..options import DETAILS
from .hiding import from_stencil, smoothed_over, to_stencil, untouched
from .raster import Size
from .source import Source


@dataclass(frozen=True)
class _Detail:
    area: float  # images of up to this many pixels are searched at full size
    reduction: float  # larger ones are reduced to that area, but by no more than this factor
    limit: float  # unless they would still be larger than this


_DETAILS = {
    "fast": _Detail(160_000, 6, 600_000),
    "default": _Detail(310_000, 3.6, 1_600_000),
    "fine": _Detail(1_300_000, 1.8, 4_200_000),
}
_SMALL_AREA = 40_000  # thumbnails are enlarged to this, as SIFT finds nothing near a border
_MAX_ENLARGEMENT = 4
_MAX_SIDE = 16_000
_PRINT_GROWTH = 0.3  # power: a print of ten times the area gets twice the pixels
_CLOSER = 4  # times the largest working area
_MASK_DETAIL = 4  # a mask is read at up to this many times the working size


def working_size(size: Size, detail: str) -> Size:
    check_choice("detail", detail, DETAILS)
    level, area = _DETAILS[detail], size[0] * size[1]
    wanted = min(area, max(level.area, min(area / level.reduction**2, level.limit)))
    factor = math.sqrt(max(wanted, _SMALL_AREA) / area)
    factor = min(factor, _MAX_ENLARGEMENT, _MAX_SIDE / max(size))
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def closer_size(size: Size, detail: str) -> Size:
    """At which a page is read for the pictures on it."""
    return within(size, _CLOSER * _DETAILS[detail].limit)


def print_size(size: Size, detail: str) -> Size:
    """The working size of a woodcut or a stamp, whose finest lines differ in each impression."""
    size = working_size(size, detail)
    return within(size, _SMALL_AREA * (size[0] * size[1] / _SMALL_AREA) ** _PRINT_GROWTH)


def within(size: Size, area: float) -> Size:
    """Reduced to that area, if it is larger."""
    factor = min(1, math.sqrt(area / (size[0] * size[1])))
    return max(1, round(size[0] * factor)), max(1, round(size[1] * factor))


def resizing(source: Size, target: tuple[float, float]) -> Doubles:
    """The (3, 3) map between two sizes of one image, with pixel centres at whole numbers."""
    x, y = target[0] / source[0], target[1] / source[1]
    return np.array([[x, 0, (x - 1) / 2], [0, y, (y - 1) / 2], [0, 0, 1]])


def resized_keypoints(keypoints: Doubles, source: Size, target: Size) -> Doubles:
    """(n, 4) keypoints of an image of one size, as they lie in the other."""
    (x, _, left), (_, y, top), _ = resizing(source, target)
    return np.asarray(keypoints * (x, y, math.sqrt(x * y), 1) + (left, top, 0, 0))


@dataclass(frozen=True)
class WorkingImage:
    pixels: Bytes  # (h, w) grey, at the working size
    full_size: Size
    allowed: Bytes | None  # (h, w); 0 where the user's mask excludes the image

    @property
    def size(self) -> Size:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def stencil(self) -> bytes | None:
        return None if self.allowed is None else to_stencil(self.allowed)

    def for_core(self) -> Bytes:
        """The pixels as the core takes them: 0 where masked, and only there."""
        pixels = np.maximum(self.pixels, np.uint8(1))
        return pixels if self.allowed is None else pixels * self.allowed


def read_working(source: Source, mask: Source | None, detail: str) -> WorkingImage:
    bitmap = source.read(lambda size: working_size(size, detail))
    if mask is None:
        return WorkingImage(bitmap.pixels, bitmap.size, None)
    allowed = from_stencil(stencil_of(mask, bitmap.size, detail))
    return WorkingImage(smoothed_over(bitmap.pixels, allowed), bitmap.size, allowed)


_stencils: WeakKeyDictionary[Source, dict[tuple[Size, str], bytes]] = WeakKeyDictionary()


def stencil_of(mask: Source, full_size: Size, detail: str) -> bytes:
    """``mask`` as it takes effect on an image of that size. Made once, as images share masks."""
    made = _stencils.setdefault(mask, {})
    if (full_size, detail) not in made:
        made[full_size, detail] = _stencil(mask, full_size, detail)
    return made[full_size, detail]


def _stencil(mask: Source, full_size: Size, detail: str) -> bytes:
    size = working_size(full_size, detail)
    most = _MASK_DETAIL * size[0], _MASK_DETAIL * size[1]
    pixels = mask.read_colour(lambda own: (min(own[0], most[0]), min(own[1], most[1]))).pixels
    red, green, blue = np.moveaxis(pixels > 127, 2, 0)
    return to_stencil(untouched((red | green | blue).astype(np.uint8), full_size, size))
