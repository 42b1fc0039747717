"""Panels: solid rectangles, parted by a gutter of any colour, by a line, or by nothing."""

from collections.abc import Callable
from itertools import pairwise

import cv2
import numpy as np

from .._util.arrays import Bytes
from .boxes import Box, distance, frame_of, share_set

_MIN_SIDE, _MIN_AREA = 16, 40 * 40  # pixels: a strip of a blot is that low
_MIN_SOLID = 0.4  # share of a panel that differs from the ground; the rest may be as white
_MIN_FILL = 0.93  # share of its box that its outline encloses
_MIN_STEP = 0.15  # of a block's width: by which a shorter row of panels falls short
_TONE = 4  # grey levels that one tone spans on either side
_DARK = 40  # below this tone a few levels may be all of a blue channel
_INK, _TWO_TONES = 0.15, 0.65  # shares of a woodcut: of black and of white, and of both
_STROKES = 2.5  # that a column of one meets
_BLACK, _WHITE = 12, 200  # grey levels of gutters, which compression has smeared
_MAX_GUTTER = 24  # pixels

# The share of its length along which the tone must jump at a seam:
_EVEN_SEAM = 0.45  # at a gutter that parts panels of one size, as black ones hardly show
_SEAM = 0.8  # at any other gutter
_BARE_SEAM = 0.75  # between panels of one size without a gutter
_MIN_JUMP = 1, 6  # grey levels: in the dark, and elsewhere
_MIN_SEAM = 64  # pixels: a shorter one is the side of a lane
_MIN_EVEN = 64  # pixels: smaller ones are the cells of a heat map
_UNEVEN = 0.015  # of a block's length: by which a seam may miss an even division
# The rows that a jump is compared with. Those eight off have the edges of JPEG's blocks too.
_AROUND = np.isin(np.abs(np.arange(-8, 9)), (3, 4, 5, 8)).astype(np.float32)[:, None] / 4

Spans = list[tuple[int, int]]


def find_panels(pixels: Bytes, solid: Bytes) -> list[Box]:
    """``solid`` is the ink without its strokes. A shape must fall into rectangles as a whole."""
    panels: list[Box] = []
    for contour in cv2.findContours(solid, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        box = Box.sized(*cv2.boundingRect(contour))
        if not _is_large(box):
            continue
        shape = np.zeros((box.height, box.width), np.uint8)
        cv2.drawContours(shape, [contour], 0, (255,), cv2.FILLED, offset=(-box.left, -box.top))
        pieces = _split(pixels[box.slices], shape, frame_of(shape))
        if all(share_set(shape[piece.slices]) >= _MIN_FILL for piece in pieces):
            placed = (piece.moved(box.left, box.top) for piece in pieces)
            panels += [
                each
                for each in placed
                if share_set(solid[each.slices]) >= _MIN_SOLID and _is_picture(pixels, each)
            ]
    return panels


def _is_large(box: Box) -> bool:
    return min(box.width, box.height) >= _MIN_SIDE and box.area >= _MIN_AREA


def _is_picture(pixels: Bytes, box: Box) -> bool:
    """In tones: no bar of a chart or of a program's window, and no woodcut in black and white."""
    inner = pixels[box.grown(-4).slices][::2, ::2]
    tone = float(np.median(inner))
    coarse = cv2.resize(inner, None, fx=0.25, fy=0.25, interpolation=cv2.INTER_AREA)
    plain = np.ptp(coarse) <= (2 * _TONE if tone > _DARK else 1)
    at_frame = (np.abs(np.subtract(box, frame_of(pixels))) <= 2).sum() >= 2
    long = max(box.width, box.height) > 2.5 * min(box.width, box.height)
    window = at_frame and long and (distance(inner, tone) <= _TONE).mean() > 0.5
    return not (plain or window or is_woodcut(inner))


def is_woodcut(pixels: Bytes) -> bool:
    """Whether it is black and white, in more strokes than the bands of a blot are."""
    black, white = pixels < 2 * _DARK, pixels > 255 - _DARK
    shares, strokes = (black.mean(), white.mean()), (black[1:] > black[:-1]).sum(axis=0).mean()
    return bool(min(shares) > _INK and sum(shares) > _TWO_TONES and strokes > _STROKES)


def _split(pixels: Bytes, shape: Bytes, box: Box) -> list[Box]:
    """Recursive cuts right across (Nagy and Seth's X-Y cut)."""
    box = Box.sized(*cv2.boundingRect(shape[box.slices])).moved(box.left, box.top)
    if not _is_large(box):
        return []
    cuts: list[tuple[Bytes, Callable[[Bytes], Spans]]] = [(shape, _at_step)]
    if share_set(shape[box.slices]) >= _MIN_FILL:
        cuts.append((pixels, _at_seams))
    for plane, cut in cuts:
        for turned in (False, True):
            spans = cut(plane[box.slices].T if turned else plane[box.slices])
            if len(spans) > 1:
                parts = (
                    Box(start, 0, stop, box.height) if turned else Box(0, start, box.width, stop)
                    for start, stop in spans
                )
                placed = (part.moved(box.left, box.top) for part in parts)
                return [*_split(pixels, shape, part) for part in placed]
    return [box]


def _at_step(shape: Bytes) -> Spans:
    """The rows on either side of the largest step in an outline."""
    widths = np.count_nonzero(shape[:, ::4], axis=1) * 4
    steps = np.abs(np.diff(widths))[2:-2]
    if steps.max() <= max(_MIN_SIDE, _MIN_STEP * widths.max()):
        return []
    row = int(steps.argmax()) + 3
    return [(0, row), (row, len(shape))]


def _at_seams(pixels: Bytes) -> Spans:
    """The rows between seams, where the tone jumps more than it does a few rows off."""
    length = len(pixels)
    if pixels.shape[1] < _MIN_SEAM:
        return []
    pixels = np.ascontiguousarray(pixels[:, :: 1 + pixels.shape[1] // 128])
    jump = cv2.absdiff(pixels[2:], pixels[:-2])
    least = np.where(np.maximum(pixels[2:], pixels[:-2]) < _DARK, *_MIN_JUMP)
    seam = np.pad((jump > cv2.filter2D(jump, -1, _AROUND) + least).mean(axis=1), 1)
    rows = np.flatnonzero(seam[_MAX_GUTTER:-_MAX_GUTTER] >= _EVEN_SEAM) + _MAX_GUTTER
    cuts = [(0, 0)]
    for band in (
        np.split(rows, np.flatnonzero(np.diff(rows) > _MAX_GUTTER) + 1) if len(rows) else ()
    ):
        start, stop = int(band[0]), int(band[-1]) + 1
        if stop - start > _MAX_GUTTER + 4:  # a grid of cells, or stripes
            continue
        low, high = np.quantile(pixels[start:stop], (0.05, 0.95), axis=1)
        gutter = ((high <= _BLACK) | (low >= _WHITE)).any()
        if _is_even((start + stop) / 2, length):
            share = _EVEN_SEAM if gutter else _BARE_SEAM
        else:
            share = _SEAM if gutter and stop - start > 2 else np.inf
        if seam[start:stop].max() >= share:
            cuts.append((start, stop))
    return [(before[1], after[0]) for before, after in pairwise([*cuts, (length, length)])]


def _is_even(row: float, length: int) -> bool:
    counts = np.arange(2, min(length // _MIN_EVEN, 6) + 1)
    places = row / length * counts
    return bool((np.abs(places - np.rint(places)) < _UNEVEN * counts).any())
