"""Cutting an image into the pictures that are searched, each at its own size and contrast."""

import math
from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np

from .._core.layout import find_grounds
from .._core.verified import REGION_CELL
from .._util.arrays import Bytes
from ..reading import Size, Source
from ..reading.tones import contrasted
from ..reading.working import WorkingImage, closer_size, print_size, resizing, working_size
from .analysis import Layout, analyse
from .boxes import Box, frame_of, morph, share_set
from .cuttings import Cutting, Mark, Place, Placing, Role
from .drawings import Drawing
from .sheets import Sheet, resized

_MIN_PAGE = 200 * 200  # pixels: a thumbnail has no legible layout
_MARGIN = 3  # pixels around a drawing, so that its outer strokes have two sides
_INK_SPREAD = 0.8  # pixels: the blur under which two impressions of a block look alike
_GRAIN = 0.1  # of a print's range of tones: what lies this near the paper's is made paper
_OVERPRINTED = 0.3  # share of a print that is type, from which it may be a stamp across a text
_OWN_INK = 0.02  # share of what lies between the lines that is as dark as the stamp
_CHROMA, _COLOURED = 0.2, 0.04  # of the paper's tone; and the share of a print with that much
_LABEL_JUMP, _LABEL_TONES = 120, (40, 215)  # grey levels: no optics give edges that sharp
_DARK = 90  # a panel below this tone is stretched so far that whole grey levels would show
_MARKED = 60  # of 255: the share of a cell from which it has a mark


def cut_source(source: Source, image: WorkingImage, detail: str) -> list[Cutting]:
    """The whole image first. ``image`` is the source at its working size."""
    whole = Sheet.of_source(source, image, detail)
    embedded = source.embedded(lambda size: closer_size(size, detail))
    inner = [whole.holding(each) for each in embedded]
    cuttings = _cut(whole, [each.place for each in inner])
    return cuttings + [cutting for each in inner for cutting in _cut(each, [])]


def cut_working(image: WorkingImage, detail: str) -> list[Cutting]:
    """As :func:`cut_source`, for an image of which nothing else is left."""
    return _cut(Sheet.of_pixels(image.pixels, (0, 0, *image.full_size), image, detail), [])


def _cut(sheet: Sheet, taken: Sequence[Place]) -> list[Cutting]:
    """The sheet, and then its parts. Those in the ``taken`` places are cut out elsewhere."""
    working, layout = sheet.working, None
    if min(math.prod(sheet.size), math.prod(working.full_size)) >= _MIN_PAGE and find_grounds(
        working.pixels
    ):
        layout = analyse(sheet.grey, [sheet.box_of(place, sheet.grey) for place in taken])
    if layout is None and sheet.embedded:
        return [_panel(sheet, frame_of(sheet.grey))]
    parts: list[Cutting] = []
    placing = Placing(Role.PAGE if taken else Role.PHOTO)
    if layout:
        parts += [_panel(sheet, box) for box in layout.panels]
        parts += [_print(sheet, layout, drawing) for drawing in layout.prints]
        parts += [_chart(sheet, layout, box) for box in layout.charts]
        marks = _typed(layout.type, working.size)
        marks[_cells(layout.printed, working.size) == 0] = Mark.BLANK
        role = Role.FIGURE if layout.figure else Role.PAGE
        placing = Placing(role, sheet.place if sheet.embedded else None, marks)
    holes = [*taken, *(each.placing.part for each in parts if each.placing.part)]
    return [Cutting(working, _without(sheet, holes), placing), *parts]


def _without(sheet: Sheet, holes: Sequence[Place]) -> Bytes:
    """Its working pixels, with the tone around each hole in its place."""
    pixels = sheet.working.pixels.copy() if holes else sheet.working.pixels
    for place in holes:
        box = sheet.box_of(place, pixels).grown(1) & frame_of(pixels)
        rim = pixels[(box.grown(1) & frame_of(pixels)).slices]
        if box.area:
            pixels[box.slices] = np.median(np.append(rim[[0, -1]], rim[:, [0, -1]]))
    return pixels


def _panel(sheet: Sheet, box: Box) -> Cutting:
    size = working_size(sheet.own_size(box), sheet.detail)
    grey = sheet.grey[box.slices]
    high, low = morph(grey, cv2.MORPH_DILATE, 3), morph(grey, cv2.MORPH_ERODE, 3)
    sharp = (high - low > _LABEL_JUMP) & ((low < _LABEL_TONES[0]) | (high > _LABEL_TONES[1]))
    labels = _typed(morph(sharp * np.uint8(255), cv2.MORPH_DILATE, 7), size)
    placing = Placing(Role.PANEL, sheet.place_of(box), labels)
    dark = np.quantile(grey[::4, ::4], 0.95) < _DARK
    return _part(sheet, sheet.tones(box, size, finely=bool(dark)), placing)


def _chart(sheet: Sheet, layout: Layout, box: Box) -> Cutting:
    box = box.grown(_MARGIN) & frame_of(sheet.grey)
    size = working_size(sheet.own_size(box), sheet.detail)
    placing = Placing(Role.CHART, sheet.place_of(box), _typed(layout.type[box.slices], size))
    return _part(sheet, sheet.tones(box, size, finely=False), placing)


def _print(sheet: Sheet, layout: Layout, drawing: Drawing) -> Cutting:
    box = drawing.box.grown(_MARGIN) & frame_of(sheet.grey)
    size = print_size(sheet.own_size(box), sheet.detail)
    tones, marks = sheet.tones(box, size, finely=False), _typed(layout.type[box.slices], size)
    if share_set(typed := layout.type[box.slices]) > _OVERPRINTED:
        if (ink := _coloured_ink(sheet, box)) is not None:
            tones, marks = resized(ink, size), np.zeros_like(marks)
        elif (between := tones[resized(typed, size) == 0]).size:
            # Type that is darker than a grey stamp would take all its features.
            tones = np.maximum(tones, np.quantile(between, _OWN_INK).astype(tones.dtype))
    to_own = resizing((box.width, box.height), size)
    hull = (drawing.hull - box[:2]) * to_own.diagonal()[:2] + to_own[:2, 2]
    placing = Placing(Role.PRINT, sheet.place_of(box), marks, hull)
    cutting = _part(sheet, cv2.GaussianBlur(tones, (0, 0), _INK_SPREAD), placing)
    if not layout.ground.drawn:
        pixels = cutting.working.pixels
        darkest, paper = np.quantile(pixels[::2, ::2], (0.02, 0.9))
        np.minimum(pixels, np.uint8(paper - _GRAIN * (paper - darkest)), out=pixels)
    return cutting


def _coloured_ink(sheet: Sheet, box: Box) -> np.ndarray | None:
    """A coloured stamp in grey, without the black type under it. None if there is none."""
    if sheet.image.allowed is not None:  # what a mask hides must not decide
        return None
    colours = sheet.colours(box)
    paper = np.quantile(colours[::4, ::4], 0.8, axis=(0, 1)).clip(1).astype(np.float32)
    red, green, blue = cv2.split(colours / paper)
    chroma = cv2.max(cv2.max(red, green), blue) - cv2.min(cv2.min(red, green), blue)
    return 255 * (1 - chroma) if (chroma > _CHROMA).mean() > _COLOURED else None


def _part(sheet: Sheet, tones: np.ndarray, placing: Placing) -> Cutting:
    assert placing.part
    working = sheet.scrubbed(tones, placing.part)
    working = replace(working, pixels=contrasted(working.pixels))
    return Cutting(working, working.pixels, placing)


def _typed(mask: Bytes, size: Size) -> Bytes:
    return (_cells(mask, size) > _MARKED) * np.uint8(Mark.TYPE)


def _cells(mask: Bytes, size: Size) -> Bytes:
    """The mean of a mask in each cell of a picture of that size."""
    columns, rows = (-(-side // REGION_CELL) for side in size)
    step = max(1, mask.shape[1] // (4 * columns))
    shares = cv2.resize(mask[::step, ::step], (columns, rows), interpolation=cv2.INTER_AREA)
    return np.asarray(shares, np.uint8)
