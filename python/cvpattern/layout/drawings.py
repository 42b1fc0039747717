"""Woodcuts, initials, ornaments, stamps and charts: ink that hangs together and is not type."""

from typing import NamedTuple

import cv2
import numpy as np

from .._core.layout import Pieces
from .._util.arrays import Bytes
from .boxes import Box, frame_of, morph, share_set
from .ink import Ink
from .lettering import Lettering

# Shares of the page's side.
_MIN_SIDE, _MIN_MEAN_SIDE = 0.03, 0.05
_CRACK = 0.004  # wear breaks a line by this much,
_GAP = 0.008  # and loose pieces of a drawing lie this near
_AT_FRAME = 0.01
_EDGE_BAND = 0.04  # along the frame lie the edges of the book,
_INSIDE = 0.25  # and a drawing has this share further in

_MIN_PIXELS = 28  # of its sides: no less can be matched
_MIN_LINES = 2.4  # heights of a letter: what is lower is a letter that is out of line
_LOOSE = 0.3  # of a drawing's least side: smaller pieces are dirt
_ON_TYPE = 0.4  # share of a piece of ink from which it is type,
_TALL_ON_TYPE = 0.75  # or this if it spans lines: parts of a woodcut may look like letters
_MANY_LINES, _LETTERS = 7, 0.4  # a stamp across that many is on type, but less of it is letters
_PALE = 0.1  # or this share of it is too pale to be theirs
_OVERLAP = 0.2  # of the smaller of two boxes, for them to be one drawing
_EDGE_LENGTH = 0.35, 0.7  # of the frame's height and width: ink that runs along it so far is edge
_STREAKED = 2.5  # upright strokes for each level one: the edges of the leaves, wherever they lie
_TEXT_SHARE, _TEXT_AREA = 0.3, 0.1  # of a border or a table, and that of the page: a stamp is less
_MIN_STROKES = 2.2  # that a line through it meets: an edge, a crease or a letter has fewer,
_SILHOUETTE = 0.35  # unless it fills this share of its box


class Drawing(NamedTuple):
    box: Box
    hull: np.ndarray  # (n, 2), around its ink


def sort_ink(ink: Ink, lettering: Lettering) -> tuple[Bytes, Bytes]:
    """Masks of the ink that is not type, and of all that was printed.

    Neither has the page's edges, nor show-through and stains, which are nowhere strong.
    """
    pieces, frame = Pieces(ink.faint), frame_of(ink.faint)
    x, y, width, height, area, down, across = pieces.table().T
    on_type, strong, letters = map(pieces.count, (lettering.area, ink.strong, lettering.ink))
    margin = _AT_FRAME * frame.area**0.5
    at_side = (x < margin) | (x + width > frame.right - margin)
    at_end = (y < margin) | (y + height > frame.bottom - margin)
    edge = (at_side | (across > _STREAKED * down)) & (height > _EDGE_LENGTH[0] * frame.height)
    edge |= at_end & (width > _EDGE_LENGTH[1] * frame.width)
    lines = np.minimum(width, height) / max(lettering.height, 1)
    drawn = (strong > 0) & (on_type < np.where(lines > _MIN_LINES, _TALL_ON_TYPE, _ON_TYPE) * area)
    pale = pieces.count(ink.faint & ~morph(ink.strong, cv2.MORPH_DILATE, 3))
    drawn |= (
        (lines > _MANY_LINES)
        & (strong > 0)
        & ((letters < _LETTERS * strong) | (pale > _PALE * area))
    )
    rest = pieces.paint(drawn & ~edge)
    if edge.any() and ink.faint is not ink.strong:  # a stain may tie a woodcut to the edge
        shaded = pieces.paint(edge) & ink.strong
        rest |= sort_ink(Ink(shaded, shaded, ink.solid), lettering)[0]
    band = round(_EDGE_BAND * frame.area**0.5)
    printed = lettering.area.copy()
    printed[band:-band, band:-band] |= rest[band:-band, band:-band]
    return rest, printed


def find_drawings(rest: Bytes, ink: Bytes, lettering: Lettering, busy: bool) -> list[Drawing]:
    """``rest`` is the part of ``ink`` that is not type. With ``busy``, a few lines make none."""
    side = rest.size**0.5
    least = max(_MIN_SIDE * side, _MIN_LINES * lettering.height, _MIN_PIXELS)
    table = Pieces(morph(rest, cv2.MORPH_CLOSE, _CRACK * side + 1)).table()
    boxes = [Box.sized(*row) for row in table[table[:, 2:4].max(axis=1) > _LOOSE * least, :4]]
    boxes.sort(key=lambda box: (-box.area, box))
    large = [box for box in boxes if min(box.width, box.height) >= least]
    simple = {box for box in large if _strokes(ink[box.slices]) < _MIN_STROKES}
    bare = {box for box in simple if share_set(ink[box.slices]) < _SILHOUETTE}
    loose = [box for box in boxes if box not in large or (box in simple and box not in bare)]
    found: list[Box] = []
    for box in large:
        if _holds_text(box, lettering) or (busy and box in bare):
            continue
        near = box.grown(round(_GAP * side))
        for piece in loose:
            box |= piece if (near & piece).area > _LOOSE * piece.area else box
        while known := next((each for each in found if _overlap(each, box)), None):
            found.remove(known)
            box |= known
        found.append(box)
    return [
        Drawing(box, _hull(rest[box.slices]) + box[:2])
        for box in found
        if box.area >= (_MIN_MEAN_SIDE * side) ** 2
        and (box & frame_of(rest).grown(-round(_EDGE_BAND * side))).area > _INSIDE * box.area
        and not _holds_text(box, lettering)
    ]


def _hull(ink: Bytes) -> np.ndarray:
    rows = np.flatnonzero(ink.any(axis=1))
    ends = ink[rows].argmax(axis=1), ink.shape[1] - 1 - ink[rows, ::-1].argmax(axis=1)
    points = np.column_stack([np.concatenate(ends), np.tile(rows, 2)]).astype(np.int32)
    return cv2.convexHull(points).reshape(-1, 2)


def _overlap(one: Box, other: Box) -> bool:
    return (one & other).area > _OVERLAP * min(one.area, other.area)


def _holds_text(box: Box, lettering: Lettering) -> bool:
    share = share_set(lettering.area[box.slices])
    return share > _TEXT_SHARE and box.area > _TEXT_AREA * lettering.area.size


def _strokes(ink: Bytes) -> float:
    """How many a line meets, in the direction where they are fewer."""
    down, across = np.count_nonzero(ink[1:] > ink[:-1]), np.count_nonzero(ink[:, 1:] > ink[:, :-1])
    return float(min(down / ink.shape[1], across / ink.shape[0]))
