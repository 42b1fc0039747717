"""A picture at the size at which clones are sought: that of its own pixels, up to a limit.

The working size would not do. Reducing an image averages away the grain that tells a clone of sky
from other sky, and enlarging one leaves none between its pixels.
"""

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import cv2
import numpy as np

from .._util.arrays import Bytes
from ..layout.sheets import resized
from ..reading import Size, Source, UnreadableImageError
from ..reading.working import within
from .pictures import Picture

_MOST = 3_200_000  # pixels, unless the working size has more: bounds the cost
_MAX_SIDE = 16_000  # that the core takes


def with_source(image: Picture, source: Source | None) -> Picture:
    """The same, with all its parts able to look closer."""
    parts = tuple(replace(part, source=source) for part in image.parts)
    return replace(image, source=source, parts=parts)


@dataclass(frozen=True)
class Closer:
    """Gives the pixels, as ``WorkingImage.for_core`` does. Sent to a worker, it takes them along.

    A collection has only the working size. So that is used if the file has gone or changed.
    """

    picture: Picture

    def __call__(self) -> Bytes:
        picture = self.picture
        assert picture.pixels
        working, area = picture.pixels(), math.prod(picture.size)
        width, height = picture.placing.part[2:] if picture.placing.part else picture.full_size
        own = max(1, round(width)), max(1, round(height))
        size = within(own, max(_MOST, area))
        if math.prod(size) < area:
            return _masked_as(working, resized(working, size))
        if math.prod(size) > area and max(size) <= _MAX_SIDE and picture.source:
            with suppress(UnreadableImageError):
                return _masked_as(working, self._read(picture.source, size[0] / own[0]))
        return working

    def _read(self, source: Source, zoom: float) -> Bytes:
        def fit(full: Size) -> Size:
            return round(full[0] * zoom), round(full[1] * zoom)

        pixels = source.read(fit).pixels
        if (part := self.picture.placing.part) is None:
            return pixels
        x, y, width, height = (max(0, round(each * zoom)) for each in part)
        return pixels[y : y + height, x : x + width]

    def __reduce__(self) -> tuple[Any, ...]:
        return partial, (np.asarray, self())


def _masked_as(working: Bytes, pixels: Bytes) -> Bytes:
    pixels = np.maximum(pixels, np.uint8(1))
    if not working.all():
        hidden = cv2.dilate((working == 0).astype(np.float32), np.ones((3, 3), np.uint8))
        pixels[cv2.resize(hidden, pixels.shape[::-1], interpolation=cv2.INTER_AREA) > 0] = 0
    return pixels
