"""Which of some duplicates is the best original."""

import math
from collections.abc import Sequence
from contextlib import suppress

import numpy as np
from PIL import Image

from .._util.arrays import Bytes, Doubles
from ..reading import UnreadableImageError, kinds
from ..reading.working import within
from .alignment import View
from .subjects import FRAME, Subject, inside

_SAME_AREA = 0.985  # share of the most pixels that counts as equally many
_COLOUR_AREA, _GREY = 32**2, 6  # pixels; and levels by which a grey image's channels differ
_STEPS = {"WEBP": 20, "AVIF": 20, "HEIF": 8, "GIF": 60}  # of JPEGs as lossy as their usual files
_BORDER_TONES = 14  # grey levels by which a border's pixels differ, with the ringing of JPEG
_EDGE = 0.25, 0.6  # shares of a line that have another tone: in a border, and past its edge,
_EDGE_WIDTH = 3  # which is so many pixels wide
_LEAST_LEFT = 0.1  # share of a side that borders leave

# An enlargement has nothing beyond the finest waves of its original, and has weakened those.
_LARGER = 1.2  # times the side, from which that shows
_READ_AREA = 16e6  # pixels
_ROWS = 96
_COARSE, _FINEST, _BEYOND = (0.1, 0.4), (0.7, 1.0), (1.15, 1.6)  # of the original's finest wave
_WEAKENED, _EMPTY = 0.85, 0.14  # shares of the power of the finest waves


def content_area(subject: Subject) -> float:
    """In full-size pixels, roughly."""
    left, top, right, bottom = subject.glimpse.extents[-1] if subject.glimpse else FRAME
    return (right - left) * (bottom - top) * math.prod(subject.size)


def best_of(subjects: Sequence[Subject], maps: Sequence[Doubles]) -> int:
    """``maps`` lead from one image of the picture to each. Of equals, the first is taken."""
    if len(subjects) == 1 or not all(each.pixels for each in subjects):
        return 0
    # Pixels for each of the first image's, and pixels in all. A border holds no real ones.
    fineness = np.array([abs(np.linalg.det(each[:2, :2] / each[2, 2])) for each in maps])
    frames = np.array([math.prod(each.size) for each in subjects], float)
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
    while (smaller := _original_of(subjects, maps, fineness, order)) is not None:
        order = foremost(order[smaller:])
    equals = [n for n in order if pixels[n] >= _SAME_AREA * pixels[order[0]]]

    def flaws(n: int) -> tuple[bool, bool, float, float]:
        bordered = pixels[n] < _SAME_AREA * frames[n]
        return _is_grey(subjects[n]), bordered, _loss(subjects[n]), -pixels[n]

    return min(equals, key=flaws) if equals[1:] else equals[0]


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


def _is_grey(subject: Subject) -> bool:
    colours = subject.colours(_COLOUR_AREA)
    return colours is not None and bool(np.ptp(colours, axis=2).max() <= _GREY)


def _original_of(
    subjects: Sequence[Subject], maps: Sequence[Doubles], fineness: Doubles, order: list[int]
) -> int | None:
    """The place in ``order`` of the next smaller image, if the first is only that, enlarged."""
    large = order[0]
    for place, small in enumerate(order):
        if fineness[large] >= _LARGER**2 * fineness[small]:
            axes = (maps[small] @ np.linalg.inv(maps[large]))[:2, 0]
            return place if _is_enlarged(subjects[large], subjects[small], axes) else None
    return None


def _is_enlarged(large: Subject, small: Subject, step: Doubles) -> bool:
    """``step`` is where one pixel along a row of the large image leads in the small."""
    own, other = _grey(large), _grey(small)
    limit = np.hypot(*step) * (other[1] / own[1]) / 2  # waves per pixel that the small one holds
    if limit * _LARGER > 0.5:
        return False
    coarse, finest, beyond = _powers(own[0], limit)
    its_coarse, its_finest, _ = _powers(
        other[0].T if abs(step[1]) > abs(step[0]) else other[0], 0.5
    )
    return finest * its_coarse < _WEAKENED * its_finest * coarse and beyond < _EMPTY * finest


def _grey(subject: Subject) -> tuple[Bytes, float]:
    """Its content, and the pixels of that for each full-size one."""
    assert subject.glimpse
    pixels = View(subject).grey
    if pixels.shape[::-1] != subject.size and subject.source:
        with suppress(UnreadableImageError):
            pixels = subject.source.read(lambda size: within(size, _READ_AREA)).pixels
    return inside(pixels, subject.glimpse.extents[-1]), pixels.shape[1] / subject.size[0]


def _powers(pixels: Bytes, limit: float) -> list[float]:
    """The mean power along the rows in each band, for a finest wave of ``limit`` per pixel."""
    rows = pixels[:: 1 + len(pixels) // _ROWS].astype(np.float32)
    rows = (rows - rows.mean(axis=1, keepdims=True)) * np.hanning(rows.shape[1])
    power = (np.abs(np.fft.rfft(rows)) ** 2).mean(axis=0)
    waves = np.fft.rfftfreq(rows.shape[1]) / limit
    bands = [power[(waves >= low) & (waves <= high)] for low, high in (_COARSE, _FINEST, _BEYOND)]
    return [float(band.sum() / max(len(band), 1)) for band in bands]


def _loss(subject: Subject) -> float:
    """The mean step by which its file quantises brightness; 0 if it is lossless or unknown."""
    if not (subject.source and (path := subject.source.path)):
        return 0
    with suppress(OSError), path.open("rb") as file:
        header = file.read(kinds.HEADER_BYTES)
        if (kind := kinds.kind_of(header)) == "JPEG":
            tables = getattr(Image.open(file, formats=[kind]), "quantization", {})
            return float(np.mean(tables[min(tables)])) if tables else 0
        if b"VP8L" not in header:  # lossless WebP
            return _STEPS.get(kind or "", 0)
    return 0
