"""The images on a page of a PDF, each at its own resolution and without what is drawn over it."""

import ctypes
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import Any

import numpy as np
import pypdfium2  # type: ignore[import-untyped]
from PIL import Image
from pypdfium2 import raw

from .pdf import Placed, contents, is_scan, opened
from .raster import Embedded, Size

_MIN_PIXELS = 16, 40 * 40  # of a side, and in all: less is a bullet or a rule
_TOUCHING = 0.001  # of the page's side
_ALIKE = 1.02  # ratio of the resolutions of the strips of one figure
_MAX_IMAGES = 2000  # on one page: bounds a quadratic step. With more, the page is only rendered
_FINE = 1 << 20
_INSET = 0.05  # pixels. PDFium rounds an image's place outwards, and resamples it if that grows it


def embedded(path: Path, number: int, fit: Callable[[Size], Size]) -> list[Embedded]:
    """None where the page is nothing but its scan."""
    with opened(path) as document, closing(document[number - 1]) as page:
        images, typeset = contents(page)
        if not 0 < len(images) <= _MAX_IMAGES or (is_scan(images) and not typeset):
            return []
        for item in page.get_objects():
            raw.FPDFPageObj_SetIsActive(item, item.type == raw.FPDF_PAGEOBJ_FORM)
        boxes = np.array([_box_of(page, image) for image in images])
        found = (
            _rendered(page, [images[each] for each in figure], boxes[figure], fit)
            for figure in _figures(boxes, np.array([image.scale for image in images]))
        )
        return [each for each in found if each]


def _box_of(page: Any, image: Placed) -> np.ndarray:
    """Left, top, right and bottom, as shares of the page as it is shown."""
    corners = []
    for corner in (image.box[:2], image.box[2:]):
        x, y = ctypes.c_int(), ctypes.c_int()
        raw.FPDF_PageToDevice(page, 0, 0, _FINE, _FINE, 0, *corner, x, y)
        corners.append((x.value, y.value))
    return np.asarray(np.sort(corners, axis=0).ravel().clip(0, _FINE) / _FINE)


def _figures(boxes: np.ndarray, scales: np.ndarray) -> list[np.ndarray]:
    """The indices of the strips, tiles or layers that make up each picture."""
    same = np.abs(boxes[:, None] - boxes) < _TOUCHING
    gaps = boxes[:, None, 2:] - boxes[:, :2]
    meet = np.abs(gaps) < _TOUCHING
    in_line = same[..., :2] & same[..., 2:]
    strips = (meet & in_line[..., ::-1]).any(axis=2)
    shortest = np.ptp(boxes.reshape(-1, 2, 2), axis=1).min(axis=1).clip(_TOUCHING)
    unlike = np.log(scales[:, None] / scales)
    strips &= np.abs(unlike) < np.log(_ALIKE) + _TOUCHING / shortest
    figure = np.arange(len(boxes))
    for one, other in np.argwhere(strips | same.all(axis=2)).tolist():
        figure[figure == figure[other]] = figure[one]
    return [np.flatnonzero(figure == each) for each in np.unique(figure)]


def _rendered(
    page: Any, images: list[Placed], boxes: np.ndarray, fit: Callable[[Size], Size]
) -> Embedded | None:
    """Through PDFium, which then applies their turns, masks, clips and colour spaces."""
    corner, extent = boxes[:, :2].min(axis=0), np.ptp(boxes.reshape(-1, 2), axis=0)
    width, height = np.rint(extent * page.get_size() * max(each.scale for each in images))
    if min(width, height) < _MIN_PIXELS[0] or width * height < _MIN_PIXELS[1]:
        return None
    size = fit((int(width), int(height)))
    whole = (np.array(size) - 2 * _INSET) / extent
    start = corner * whole - _INSET
    across, down = whole / page.get_size()
    to_bitmap, clip = raw.FS_MATRIX(across, 0, 0, down, *-start), raw.FS_RECTF(0, 0, *size)
    for each in images:
        raw.FPDFPageObj_SetIsActive(each.item, True)
    with closing(pypdfium2.PdfBitmap.new_native(*size, raw.FPDFBitmap_BGRA)) as bitmap:
        raw.FPDF_RenderPageBitmapWithMatrix(bitmap, page, to_bitmap, clip, 0)
        drawn = bitmap.to_pil().copy()
    for each in images:
        raw.FPDFPageObj_SetIsActive(each.item, False)
    shown = drawn.getbbox()
    if shown is None or min(shown[2] - shown[0], shown[3] - shown[1]) < _MIN_PIXELS[0]:
        return None
    drawn = drawn.crop(shown)
    flat = Image.new("RGB", drawn.size, "white")
    flat.paste(drawn, mask=drawn)
    x, y, width, height = np.append((start + shown[:2]) / whole, drawn.size / whole).tolist()
    return Embedded(np.asarray(flat), (x, y, width, height))
