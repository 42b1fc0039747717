"""The example that a search looks for: an image, or a box in one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

import cv2
import numpy as np

from .._util.arrays import Doubles
from ..features.pictures import Picture, digest_of, picture_of_working
from ..layout.cuttings import Placing
from ..reading import Size, Source
from ..reading.working import WorkingImage, read_working, working_size
from .records import Link

_CONTEXT = 0.2  # of a box's mean side


@dataclass(frozen=True)
class Query:
    """The features lie in the box. The pixels go further, so that its edges can be compared."""

    picture: Picture  # the box and its context
    box: Doubles  # (2, 2): the least and the greatest x and y, in that picture

    @property
    def frame(self) -> Doubles:
        """The corners of the box."""
        return self.box[[[0, 0], [1, 0], [1, 1], [0, 1]], [0, 1]]

    def holds(self, points: np.ndarray) -> np.ndarray:
        return np.asarray(((points >= self.box[0]) & (points <= self.box[1])).all(axis=1))

    def is_itself(self, link: Link, whole: Picture) -> bool:
        """Whether a link to a picture of the query's own image ends where it starts."""
        starts = self.picture.in_image(link.matches[:, :2])
        apart = np.linalg.norm(starts - whole.in_image(link.matches[:, 2:]), axis=1)
        side = np.ptp(self.picture.in_image(self.frame), axis=0).min()
        return bool(np.median(apart) < 0.1 * side)


def read_query(source: Source, box: Sequence[float] | None, detail: str) -> Query:
    if box is None:
        working = read_working(source, None, detail)
        edges = np.array([(0, 0), working.size]) - 0.5
        return Query(_picture(working), edges)
    wanted = _checked(box)

    def fit(size: Size) -> Size:
        """The box gets the working size that it would have as an image of its own."""
        _, extent = _clipped(wanted, size)
        factor = min(1, working_size(extent, detail)[0] / extent[0])
        return round(size[0] * factor), round(size[1] * factor)

    bitmap = source.read(fit)
    corner, extent = _clipped(wanted, bitmap.size)
    if not (wanted[:2] < bitmap.size).all() or not (wanted[:2] + wanted[2:] > 0).all():
        width, height = bitmap.size
        raise ValueError(f"the box lies outside {source.name}, which is {width} × {height} pixels")
    read: Size = bitmap.pixels.shape[1], bitmap.pixels.shape[0]
    scale = np.divide(read, bitmap.size)
    margin = _CONTEXT * math.sqrt(math.prod(extent))
    low = np.maximum(np.floor((corner - margin) * scale), 0).astype(int)
    high = np.minimum(np.ceil((corner + extent + margin) * scale), read).astype(int)
    part = bitmap.pixels[low[1] : high[1], low[0] : high[0]]
    zoom = max(1, working_size(extent, detail)[0] / extent[0])
    width, height = np.rint((high - low) * zoom).astype(int).tolist()
    pixels = np.asarray(cv2.resize(part, (width, height), interpolation=cv2.INTER_CUBIC), np.uint8)
    origin, span = low / scale, (high - low) / scale
    edges = (np.array([corner, corner + extent]) - origin) * (width, height) / span - 0.5
    first, last = np.rint(edges + 0.5).clip(0).astype(int)
    allowed = np.zeros_like(pixels)
    allowed[first[1] : last[1], first[0] : last[0]] = 1
    picture = _picture(WorkingImage(pixels, bitmap.size, allowed))
    return Query(replace(picture, placing=Placing(part=(*origin, *span))), edges)


def _picture(working: WorkingImage) -> Picture:
    pixels = replace(working, allowed=None).for_core()
    return picture_of_working(working, digest_of(pixels, working.full_size), lambda: pixels)


def _checked(box: Sequence[float]) -> Doubles:
    numbers = np.asarray(box)
    if numbers.shape != (4,) or numbers.dtype.kind not in "iuf" or not np.isfinite(numbers).all():
        raise ValueError(f"box must be four numbers, (x, y, width, height), not {box!r}")
    if (numbers[2:] < 1).any():
        raise ValueError(f"box must have a width and a height of at least 1, not {box!r}")
    return numbers.astype(float)


def _clipped(box: Doubles, size: Size) -> tuple[np.ndarray, Size]:
    """The corner and the size of the box's whole pixels within the image; at least one pixel."""
    low = np.clip(np.floor(box[:2]), 0, np.subtract(size, 1)).astype(int)
    width, height = (np.clip(np.ceil(box[:2] + box[2:]), low + 1, size) - low).astype(int).tolist()
    return low, (width, height)
