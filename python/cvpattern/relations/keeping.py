"""Which of some duplicates is the best original."""

import math
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from .._util.arrays import Bytes, Doubles
from ..reading import kinds
from ..results.polygons import project
from . import traces
from .alignment import View, inverse, outline
from .subjects import FRAME, Subject, inside

_SAME_AREA = 0.985  # share of the most pixels that counts as equally many
_STEPS = {"WEBP": 20, "AVIF": 20, "HEIF": 8, "GIF": 60}  # of JPEGs as lossy as their usual files
_BORDER_TONES = 14  # grey levels by which a border's pixels differ, with the ringing of JPEG
_EDGE = 0.25, 0.6  # shares of a line that have another tone: in a border, and past its edge,
_EDGE_WIDTH = 3  # which is so many pixels wide
_LEAST_LEFT = 0.1  # share of a side that borders leave

_ROWS = 96  # that borders are measured on
_LARGER = 1.2  # times the side, from which an enlargement shows
_READ_AREA = 16e6  # pixels
_SAME_FRAME = 0.01  # share of a side by which two frames may differ, to be laid pixel on pixel
_COARSER = 1.6  # times the step of another JPEG, from which an earlier one counts
_RIVALS = 3  # copies whose pixels are held against those of the one that seems least compressed


def content_area(subject: Subject) -> float:
    """In full-size pixels, roughly."""
    left, top, right, bottom = subject.glimpse.extents[-1] if subject.glimpse else FRAME
    return (right - left) * (bottom - top) * math.prod(subject.size)


class _Header(NamedTuple):
    kind: str = ""  # none for a lossless WebP
    palette: bool = False  # it has at most 256 colours
    steps: Doubles | None = None  # (8, 8), of a JPEG's brightness


class _Copy:
    """One of the duplicates. Its pixels are read when first needed, at full size if possible."""

    def __init__(self, subject: Subject, from_first: Doubles) -> None:
        self.subject, self.from_first = subject, from_first
        self.fineness = abs(np.linalg.det(from_first[:2, :2] / from_first[2, 2]))

    @cached_property
    def grey(self) -> Bytes:
        working = View(self.subject).grey
        closer = None if self._is_whole(working) else self.subject.closer(_READ_AREA)
        return working if closer is None else closer

    @cached_property
    def _header(self) -> _Header:
        return _header_of(self.subject)

    @cached_property
    def loss(self) -> float:
        """The mean step by which its file rounds brightness; 0 if it is lossless or unknown."""
        kind, palette, steps = self._header
        if steps is not None:
            return float(steps.mean())
        return _STEPS["GIF"] if palette and traces.is_dithered(self.grey) else _STEPS.get(kind, 0)

    def on(self, other: _Copy) -> Bytes | None:
        """Its pixels on the grid of the other. None unless the two have one frame."""
        size, to_other = other.subject.size, other.from_first @ inverse(self.from_first)
        shares = (project(to_other, outline(FRAME, self.subject.size)) + 0.5) / size
        ends = np.rint(shares)
        whole = np.abs(shares - ends).max() < _SAME_FRAME and np.isin(ends, (0, 1)).all()
        if not (whole and other._is_whole(other.grey)):
            return None
        turned = self.grey.T if ends[0, 0] == ends[1, 0] else self.grey
        x, y = (1 - 2 * ends[0]).astype(int).tolist()
        laid = cv2.resize(
            np.ascontiguousarray(turned[::y, ::x]), size, interpolation=cv2.INTER_CUBIC
        )
        return np.asarray(laid, np.uint8)

    def stems_from(self, other: _Copy) -> bool:
        """Whether it bears the marks of the other's compression."""
        steps = other._header.steps
        if steps is None or (laid := self.on(other)) is None:
            return False
        return traces.inherits_rounding(laid, other.grey, steps)

    def content(self) -> Bytes:
        assert self.subject.glimpse
        return inside(self.grey, self.subject.glimpse.extents[-1])

    def _is_whole(self, pixels: Bytes) -> bool:
        return pixels.shape[::-1] == self.subject.size


def best_of(subjects: Sequence[Subject], maps: Sequence[Doubles]) -> int:
    """``maps`` lead from one image of the picture to each. Of equals, the first is taken."""
    if len(subjects) == 1 or not all(each.pixels for each in subjects):
        return 0
    copies = list(map(_Copy, subjects, maps, strict=True))
    frames = np.array([math.prod(each.size) for each in subjects], float)  # borders included
    pixels, measured = frames.copy(), set[int]()

    def foremost(among: list[int]) -> list[int]:
        """In order of their pixels. Borders are measured only where they can matter."""
        while True:
            order = sorted(among, key=lambda n: -pixels[n])
            near = {n for n in order if pixels[n] >= _SAME_AREA * pixels[order[0]]}
            if near <= measured:
                return order
            for n in near - measured:
                pixels[n] *= _unbordered(View(subjects[n]).grey)
            measured.update(near)

    order = foremost(list(range(len(subjects))))
    while (smaller := _original_of([copies[n] for n in order])) is not None:
        order = foremost(order[smaller:])
    equals = [n for n in order if pixels[n] >= _SAME_AREA * pixels[order[0]]]
    if not equals[1:]:
        return equals[0]
    flaws = {n: (subjects[n].is_grey(), pixels[n] < _SAME_AREA * frames[n]) for n in equals}
    fewest = min(flaws.values())
    best = [n for n in equals if flaws[n] == fewest]
    return best[_least_spoilt([copies[n] for n in best])]


def _least_spoilt(copies: Sequence[_Copy]) -> int:
    """By what the files say of themselves, unless the pixels show worse before that."""
    first, *others = sorted(range(len(copies)), key=lambda n: copies[n].loss)
    for other in others[:_RIVALS]:
        if _is_worse(copies[first], copies[other]):
            first = other
    return first


def _is_worse(own: _Copy, other: _Copy) -> bool:
    """``own`` is no more compressed than ``other``, for all that their files say."""
    if own.stems_from(other):
        return own.loss < other.loss
    step = traces.jpeg_step(own.grey)
    if step <= _COARSER * other.loss or (laid := other.on(own)) is None:
        return False
    return _COARSER * traces.jpeg_step(laid) < step


def _unbordered(grey: Bytes) -> float:
    """The share of it inside its borders. Those end in a straight edge, as a plain sky does not."""
    share = 1.0
    for lines in (grey, grey.T):
        sample, width = lines[:, :: 1 + lines.shape[1] // _ROWS].astype(np.int16), 0
        for inwards in (sample, sample[::-1]):
            other = (np.abs(inwards - np.median(inwards[0])) > _BORDER_TONES).mean(axis=1)
            end = int(np.argmax(other > _EDGE[1]))
            if other[: max(end - _EDGE_WIDTH, 1)].max() < _EDGE[0]:
                width += end
        share *= max(1 - width / len(lines), _LEAST_LEFT)
    return share


def _original_of(copies: Sequence[_Copy]) -> int | None:
    """The place of the next smaller image, if the first is only that, enlarged."""
    for place, small in enumerate(copies):
        if copies[0].fineness >= _LARGER**2 * small.fineness:
            return place if _is_enlarged(copies[0], small) else None
    return None


def _is_enlarged(large: _Copy, small: _Copy) -> bool:
    along = (small.from_first @ inverse(large.from_first))[:2, 0]  # of one pixel along a row
    own, other = (each.grey.shape[1] / each.subject.size[0] for each in (large, small))
    limit = np.hypot(*along) * other / own / 2  # waves per pixel that the small one holds
    rows = small.content().T if abs(along[1]) > abs(along[0]) else small.content()
    if limit * _LARGER <= 0.5 and traces.has_spectrum_of_enlargement(large.content(), rows, limit):
        if (laid := large.on(small)) is None:
            return True
        # A reduction without a filter has such a spectrum too.
        return traces.holds_all_of(laid, small.grey, max(large.loss, traces.jpeg_step(large.grey)))
    return large.stems_from(small)


def _header_of(subject: Subject) -> _Header:
    if subject.source and (path := subject.source.path):
        with suppress(OSError), path.open("rb") as file:
            start = file.read(kinds.HEADER_BYTES)
            if (kind := kinds.kind_of(start) or "") not in ("JPEG", "PNG"):
                return _Header("" if b"VP8L" in start else kind)
            image = Image.open(file, formats=[kind])
            tables = getattr(image, "quantization", {})
            steps = np.reshape(tables[min(tables)], (8, 8)).astype(float) if tables else None
            return _Header(kind, image.mode in ("1", "P"), steps)
    return _Header()
