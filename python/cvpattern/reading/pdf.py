"""The pages of a PDF file, through PDFium."""

import math
from collections.abc import Iterator
from contextlib import closing, contextmanager
from typing import Any, BinaryIO

from PIL import Image

from .errors import RefusedError, missing_extra
from .locks import ForkSafeLock
from .raster import Request, Size, check_size

_DOTS_PER_POINT = 200 / 72
_pdfium_lock = ForkSafeLock()  # PDFium is not thread-safe, even across documents


def pages(file: BinaryIO) -> list[int | None]:
    with _document(file) as document:
        return [None] if len(document) == 1 else list(range(1, len(document) + 1))


def render(file: BinaryIO, number: int, request: Request) -> tuple[Image.Image, Size]:
    """A page at no more than twice the size wanted, and its full size."""
    with _document(file) as document, closing(document[number - 1]) as page:
        width, height = page.get_size()
        size = _scan_size(page) or (
            max(1, round(width * _DOTS_PER_POINT)),
            max(1, round(height * _DOTS_PER_POINT)),
        )
        check_size(size)
        share = min(1, 2 * max(request.fit(size)) / max(size))
        # PDFium rounds the bitmap's size up, and stretches the page to fill it.
        scale = share * size[0] / width * (1 - 1e-6)
        with closing(page.render(scale=scale, grayscale=not request.colour)) as bitmap:
            return bitmap.to_pil().copy(), size


def _scan_size(page: Any) -> Size | None:
    """The size of the image that is all there is on the page, if there is such a one."""
    from pypdfium2 import raw  # type: ignore[import-untyped]

    if raw.FPDFPage_CountObjects(page) != 1:
        return None
    for image in page.get_objects(filter=[raw.FPDF_PAGEOBJ_IMAGE], max_depth=1):
        drawn, (width, height) = image.get_matrix(), page.get_size()
        if math.isclose(abs(drawn.a * drawn.d - drawn.b * drawn.c), width * height, rel_tol=0.005):
            facts = image.get_metadata()
            scale = math.sqrt(facts.width * facts.height / (width * height))
            return max(1, round(width * scale)), max(1, round(height * scale))
    return None


@contextmanager
def _document(file: BinaryIO) -> Iterator[Any]:
    with _pdfium_lock():
        try:
            import pypdfium2
        except ImportError:
            raise missing_extra("PDF", "pdf", "pypdfium2") from None
        try:
            document = pypdfium2.PdfDocument(file)
        except pypdfium2.PdfiumError as error:
            if "password" in str(error).lower():
                raise RefusedError("the PDF is locked with a password") from None
            raise
        with closing(document):
            yield document
