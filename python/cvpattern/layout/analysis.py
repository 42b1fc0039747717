"""From the pixels of an image to its layout."""

from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from .._core.layout import Ground, find_grounds
from .._util.arrays import Bytes
from .boxes import Box, morph, share_set
from .drawings import Drawing, find_drawings, sort_ink
from .ink import Ink, find_ink
from .lettering import Lettering, find_lettering
from .panels import find_panels, is_woodcut

_MIN_LETTERS = 16  # in lines of some length: fewer are a sign or a label in a photograph
_MIN_TYPE = 0.08  # their share of the ink: less are accidents of a texture
_MAX_INK = 0.4  # share of a page or a chart: a shelf of boxes has letters too
_LIGHT = 200  # the least tone of a white ground
_RULE = 0.05  # of the side: the least length of an axis,
_MIN_RULE = 40  # and in pixels
_SOLID, _TONES = 0.1, 4  # a panel's solid ink: its share, and its pixels for each of a stroke
_FLAT, _SHARP = 4, 90  # grey levels over three pixels: within a bar, and at a stroke
_TEXT_PAGE = 0.6  # share of the ink that is type, from which a page is no figure for its tables
_TABLE = 0.2  # share of a ruled box that is type, from which it is a table or a legend
_COVERED = 0.4  # share of a drawing that panels fill if it is only their frame


@dataclass(frozen=True)
class Layout:
    ground: Ground
    figure: bool  # it was drawn by a program, with panels or exact rules; else it was printed
    panels: list[Box]
    prints: list[Drawing]
    charts: list[Box]
    type: Bytes  # masks: of the lines of type,
    printed: Bytes  # and of all that is no edge, stain or show-through


@dataclass(frozen=True)
class _Reading:
    """What an image shows if it has this ground."""

    ground: Ground
    ink: Ink
    panels: list[Box]
    lettering: Lettering


def analyse(pixels: Bytes, taken: Sequence[Box] = ()) -> Layout | None:
    """None for a photograph. What lies in the ``taken`` boxes is left out."""
    readings = [_read(pixels, ground, taken) for ground in find_grounds(pixels)]
    if not readings:
        return None
    # Of two grounds, the second is the page's if far more type stands on it.
    first, last = readings[0], readings[-1]
    read = last if last.lettering.letters > 2 * first.lettering.letters + _MIN_LETTERS else first
    ground, ink, lettering = read.ground, read.ink, read.lettering
    side = pixels.size**0.5
    sparse, light = share_set(ink.faint) < _MAX_INK, ground.drawn and ground.tone >= _LIGHT
    ruled = light and sparse and _is_ruled(ink.faint, side)
    typeset = lettering.letters >= _MIN_LETTERS and lettering.share >= _MIN_TYPE
    # A program's window may have much ink. Shadows in a photograph have straight edges too.
    if not (ruled or (typeset and (sparse or light)) or (len(read.panels) > 1 and sparse)):
        return None
    rest, printed = sort_ink(ink, lettering)
    panels, prints, charts = list(read.panels), [], []
    for drawing in find_drawings(rest, ink.faint, lettering, busy=not ruled):
        box = drawing.box
        if sum((box & panel).area for panel in read.panels) >= _COVERED * box.area:
            continue
        if _is_toned(pixels[box.slices], ink.solid[box.slices]):
            panels.append(box)
        elif (
            ruled
            and share_set(ink.strong[box.slices]) < _MAX_INK
            and (lettering.share < _TEXT_PAGE or _is_ruled(ink.faint[box.slices], side))
        ):
            charts += [box] * (share_set(lettering.area[box.slices]) < _TABLE)
        else:
            prints.append(drawing)
    figure = len(read.panels) > 1 or (ruled and (bool(charts) or lettering.share < _TEXT_PAGE))
    return Layout(ground, figure, panels, prints, charts, lettering.area, printed)


def _read(pixels: Bytes, ground: Ground, taken: Sequence[Box]) -> _Reading:
    ink = find_ink(pixels, ground)
    ink.clear(taken)
    panels = find_panels(pixels, ink.solid) if ground.drawn else []
    ink.clear(panels)
    return _Reading(ground, ink, panels, find_lettering(ink.strong))


def _is_toned(pixels: Bytes, solid: Bytes) -> bool:
    """Whether it is in continuous tones, as a micrograph on white or a blot in a frame is."""
    slopes = morph(pixels, cv2.MORPH_GRADIENT, 3)
    inner = slopes[morph(solid, cv2.MORPH_ERODE, 3) > 0]
    strokes = int(np.count_nonzero(slopes[4:-4, 4:-4] >= _SHARP))  # but for a frame
    if len(inner) < max(_SOLID * pixels.size, _TONES * strokes) or is_woodcut(pixels):
        return False
    return bool((inner > _FLAT).mean() > 0.5)


def _is_ruled(ink: Bytes, side: float) -> bool:
    """Whether edges run exactly along the rows and along the columns, as no scan's do."""
    length = max(_MIN_RULE, _RULE * side)
    for lines in (ink[:, ::4], ink[::4].T):
        lines = np.ascontiguousarray(lines)
        sides = cv2.subtract(lines[:-1], lines[1:]), cv2.subtract(lines[1:], lines[:-1])
        if not any(morph(np.asarray(each), cv2.MORPH_ERODE, length / 4, 1).any() for each in sides):
            return False
    return True
