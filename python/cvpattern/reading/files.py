"""Decoding image files: by Pillow, but for the kinds that it would cut to 8 bits."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from itertools import islice
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageChops, ImageFile, UnidentifiedImageError

from . import kinds, pdf, tones
from .errors import RefusedError, missing_extra
from .locks import ForkSafeLock
from .raster import Raster, Request, Size, check_size, is_large, orientation_of, turned

_ENOUGH_LEVELS = 64
_large_lock = ForkSafeLock()  # large images take turns, or memory would grow with the cores


def pages_of(file: BinaryIO, path: Path) -> list[int | None]:
    """The numbers of the pages in a file, or [None] if it holds one image."""
    kind = _identify(file, path)
    if kind == "TIFF":
        from . import tiff

        return tiff.pages(file)
    return pdf.pages(file) if kind == "PDF" else [None]


@contextmanager
def decoded(path: Path, page: int | None, request: Request) -> Iterator[Raster]:
    """One page of a file, reduced as far as its format and the request allow."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        kind = _identify(file, path)
        if kind == "PDF":
            yield Raster(*pdf.render(file, page or 1, request))
        elif kind == "TIFF":
            image = _decode_tiff(file, (page or 1) - 1, stack)
            yield Raster(image, image.size)
        else:
            yield _decode(file, kind, request, stack)


def _identify(file: BinaryIO, path: Path) -> str:
    file.seek(0)
    header = file.read(kinds.HEADER_BYTES)
    file.seek(0)
    kind, suffix = kinds.kind_of(header), path.suffix.lower()
    if not header:
        raise RefusedError("the file is empty")
    if suffix in kinds.RAW_SUFFIXES and kind != "JPEG":
        raise RefusedError("camera raw files are not supported; export it as JPEG or TIFF")
    if kind is None and suffix in kinds.FOREIGN_SUFFIXES:
        raise RefusedError(f"{suffix} files are not supported; export it as PNG or TIFF")
    if kind is None:
        raise RefusedError("it is not an image, or not in a supported format")
    return kind


def _open(file: BinaryIO, kind: str) -> ImageFile.ImageFile:
    """The image with its header read. Its content picks the decoder, whatever its name."""
    file.seek(0)
    if kind == "HEIF":
        try:
            from pillow_heif import HeifImageFile  # not registered: that would change Pillow
        except ImportError:
            raise missing_extra("HEIC", "heic", "pillow-heif") from None
        return HeifImageFile(file)  # type: ignore[no-untyped-call]
    try:
        return Image.open(file, formats=[kind])
    except UnidentifiedImageError:
        raise RefusedError(
            f"the file is damaged or truncated, or is a kind of {kind} that is not supported"
        ) from None


def _admit(size: Size, stack: ExitStack) -> None:
    """Refuse an image from its header, or wait until there is room for it."""
    check_size(size)
    if is_large(size):
        stack.enter_context(_large_lock())


def _decode(file: BinaryIO, kind: str, request: Request, stack: ExitStack) -> Raster:
    image = stack.enter_context(closing(_open(file, kind)))
    size = image.size
    if kind == "JPEG":
        return _decode_jpeg(image, request, stack)
    _admit(size, stack)
    if kind == "JPEG2000" and is_large(size) and 2 * max(request.fit(size)) <= max(size):
        image.reduce = 1  # type: ignore[assignment, method-assign]
        image.load()
        return Raster(tones.from_image(image), size, box=(size[0] / 2, size[1] / 2))
    if kind == "PNG" and image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0].args):
        orientation = orientation_of(image)
        return Raster(_decode_16_bit_colour(file, image), size, orientation)
    if kind == "PPM" and image.tile[0].codec_name == "ppm":
        # Not 8 bits a sample, which Pillow would decode in Python.
        return Raster(_by_opencv(file, grey=is_large(size)), size)
    if kind == "WEBP" and is_large(size):  # Pillow would hold four copies of the pixels
        return Raster(_by_opencv(file), size, orientation_of(image))
    image.load()
    return Raster(tones.from_image(image), image.size, orientation_of(image))


def _decode_jpeg(image: Image.Image, request: Request, stack: ExitStack) -> Raster:
    size, orientation = image.size, orientation_of(image)
    check_size(size)
    wanted = turned(request.fit(turned(size, orientation)), orientation)
    draft = image.draft("RGB" if request.colour else "L", wanted)
    _admit(size if "progressive" in image.info else image.size, stack)
    image.load()
    return Raster(image, size, orientation, box=draft[1][2:] if draft else None)


def _decode_tiff(file: BinaryIO, index: int, stack: ExitStack) -> Image.Image:
    """A page, upright: both decoders turn a TIFF themselves."""
    from . import tiff

    tags = next(islice(tiff.directories(file), index, None), None)
    if tags is None or tiff.Tag.ImageWidth not in tags or tiff.Tag.ImageLength not in tags:
        raise RefusedError("the file is damaged or truncated (a page's directory is missing)")
    _admit((tags[tiff.Tag.ImageWidth], tags[tiff.Tag.ImageLength]), stack)
    if tiff.is_deep_colour(tags) and tiff.is_float(tags):
        return _by_opencv(file, index)
    page = stack.enter_context(closing(_open(file, "TIFF")))
    page.seek(index)
    if tiff.is_deep_colour(tags):
        return _decode_16_bit_colour(file, page, index)
    page.load()
    image = tones.from_image(page)
    return ImageChops.invert(image) if tiff.is_left_inverted(tags) else image


def _decode_16_bit_colour(file: BinaryIO, image: Image.Image, index: int = 0) -> Image.Image:
    """OpenCV keeps all 16 bits, but holds the file and two copies of the pixels as it does so.

    A large image therefore makes do with Pillow's top 8 bits or, if they are dark, with grey.
    """
    if not is_large(image.size):
        return _by_opencv(file, index)
    image.load()
    if image.has_transparency_data or np.max(image.getextrema()) >= _ENOUGH_LEVELS:
        return image
    image.close()
    return _by_opencv(file, index, grey=True)


def _by_opencv(file: BinaryIO, index: int = 0, *, grey: bool = False) -> Image.Image:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION if grey else cv2.IMREAD_UNCHANGED
    # From bytes, as OpenCV cannot open every file name.
    done, pages = cv2.imdecodemulti(
        np.fromfile(file.name, np.uint8), flags, None, (index, index + 1)
    )
    if not done:
        raise RefusedError("the file is damaged or truncated")
    pixels = pages[0]
    if pixels.ndim == 3:
        pixels[..., [0, 2]] = pixels[..., [2, 0]]  # from BGR
    return tones.from_array(pixels)
