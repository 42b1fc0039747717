"""The pages of a PDF file, through PDFium. It is slow to import, so this module is on demand."""

import io
import math
import re
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

import pypdfium2  # type: ignore[import-untyped]
from PIL import Image
from pypdfium2 import raw

from .digests import Version, version_of
from .errors import RefusedError
from .locks import ForkSafeLock
from .raster import MAX_PIXELS, Request, Size, check_size

_DOTS_PER_POINT = 200 / 72
_SCAN_SHARE = 0.5  # images that cover this much of a page make it a scan, whatever else it holds
_FIGURE_SHARE = 0.002  # of a page: less is a bullet or an icon
_USER_UNIT = re.compile(rb"/UserUnit\s+(\d*\.?\d+)")
_pdfium_lock = ForkSafeLock()  # PDFium is not thread-safe, even across documents


class Placed(NamedTuple):
    """An image on a page."""

    size: Size
    scale: float  # its pixels for each unit of the page
    share: float  # of the page that it covers
    box: tuple[float, float, float, float]  # left, bottom, right and top, in units of the page
    item: Any


def pages(path: Path) -> list[int | None]:
    with opened(path) as document:
        return [None] if len(document) == 1 else list(range(1, len(document) + 1))


def render(path: Path, number: int, request: Request) -> tuple[Image.Image, Size]:
    """A page at no more than twice the size wanted, and its full size."""
    with opened(path) as document, closing(document[number - 1]) as page:
        size = _scaled(page, _DOTS_PER_POINT)
        if size != request.known:  # a stored result keeps the size that its coordinates are in
            size = _scaled(page, _scale(page, path, number))
        wanted = max(request.fit(size)) / max(size)
        share = max(wanted, min(1, 2 * wanted))
        # PDFium rounds the bitmap's size up, and stretches the page to fill it.
        scale = share * size[0] / page.get_width() * (1 - 1e-6)
        with closing(page.render(scale=scale, grayscale=not request.colour)) as bitmap:
            return bitmap.to_pil().copy(), size


def fineness(path: Path, number: int) -> float:
    """The pixels of the finest large image on a page, for each of the page's."""
    with opened(path) as document, closing(document[number - 1]) as page:
        scales = (image.scale for image in contents(page)[0] if image.share >= _FIGURE_SHARE)
        return max(1, max(scales, default=0) / _scale(page, path, number))


def is_scan(images: list[Placed]) -> bool:
    return sum(image.share for image in images) >= _SCAN_SHARE


def _scaled(page: Any, scale: float) -> Size:
    width, height = page.get_size()
    return max(1, round(width * scale)), max(1, round(height * scale))


def _scale(page: Any, path: Path, number: int) -> float:
    """Pixels for each unit of the page: those of its scan, and enough for what is typeset."""
    images, typeset = contents(page)
    scale = 0.0
    if images and (not typeset or is_scan(images)):
        # A scan may come in strips, or as a coarse ground under a fine layer of ink.
        largest = max(image.share for image in images)
        scan = max((i for i in images if i.share >= largest / 2), key=lambda image: image.scale)
        check_size(scan.size)
        scale = scan.scale
    most = math.sqrt(MAX_PIXELS / math.prod(page.get_size()))
    if typeset or not scale:
        usual = _DOTS_PER_POINT * _user_unit(page.pdf, path, number)
        scale = max(scale, usual) if usual <= most else scale or most
    return min(scale, most)


def contents(page: Any) -> tuple[list[Placed], bool]:
    """The images on a page, and whether text or drawings show too. An OCR layer does not."""
    left, bottom, right, top = page.get_bbox()
    images, typeset = [], False
    forms = [pypdfium2.PdfMatrix()]  # to the page, from each level of nesting
    for item in page.get_objects():
        del forms[item.level + 1 :]
        if item.type == raw.FPDF_PAGEOBJ_FORM:
            forms.append(item.get_matrix().multiply(forms[-1]))
        elif item.type == raw.FPDF_PAGEOBJ_IMAGE:
            drawn, size = item.get_matrix().multiply(forms[-1]), item.get_px_size()
            x0, y0, x1, y1 = drawn.on_rect(0, 0, 1, 1)
            seen = max(min(x1, right) - max(x0, left), 0) * max(min(y1, top) - max(y0, bottom), 0)
            if seen and (area := abs(drawn.a * drawn.d - drawn.b * drawn.c)):
                share = seen / ((right - left) * (top - bottom))
                scale = math.sqrt(math.prod(size) / area)
                images.append(Placed(size, scale, share, (x0, y0, x1, y1), item))
                typeset &= share < 0.99  # what came before lies under it
        elif not typeset:
            typeset = raw.FPDFTextObj_GetTextRenderMode(item) != raw.FPDF_TEXTRENDERMODE_INVISIBLE
    return images, typeset


def _user_unit(document: Any, path: Path, number: int) -> float:
    """Points for each unit of the page. PDFium ignores this entry, but keeps it in a copy."""
    if not _has_user_units(version_of(path)):
        return 1
    with closing(pypdfium2.PdfDocument.new()) as single:
        single.import_pages(document, [number - 1])
        return _first_user_unit(single) or 1


@lru_cache(maxsize=64)
def _has_user_units(version: Version) -> bool:
    """Spares nearly all files a copy of each page."""
    with opened(version.path) as document:
        return _first_user_unit(document) is not None


class _UnitFinder(io.RawIOBase):
    """A file that keeps nothing of what is written to it but the first UserUnit."""

    unit: float | None = None
    _tail = b""

    def write(self, data: Any) -> int:
        if self.unit is None:
            text = self._tail + bytes(data)
            found = _USER_UNIT.search(text)
            if found and found.end() < len(text) - 1:  # else its digits may go on
                self.unit = float(found[1])
            self._tail = text[-64:]
        return len(data)


def _first_user_unit(document: Any) -> float | None:
    with _UnitFinder() as finder:
        document.save(finder)
        return finder.unit


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    with _pdfium_lock(), path.open("rb") as file:
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise RefusedError("the PDF is locked with a password") from None
            raise
        with closing(document):
            yield document
