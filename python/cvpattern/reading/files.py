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
            yield _decode_tiff(file, (page or 1) - 1, request, stack)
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
    image = _open(file, kind)
    size = image.size
    if kind == "JPEG":
        check_size(size)
        orientation = orientation_of(image)
        wanted = turned(request.fit(turned(size, orientation)), orientation)
        draft = image.draft("RGB" if request.colour else "L", wanted)
        _admit(size if "progressive" in image.info else image.size, stack)
        stack.enter_context(closing(image)).load()
        return Raster(image, size, orientation, box=draft[1][2:] if draft else None)
    _admit(size, stack)
    stack.enter_context(closing(image))
    if _is_deep_colour(image) and _suits_opencv(size, image.has_transparency_data, request):
        return Raster(_by_opencv(file, 0, is_large(size)), size, orientation_of(image))
    if kind == "JPEG2000" and is_large(size) and 2 * max(request.fit(size)) <= max(size):
        image.reduce = 1  # type: ignore[assignment, method-assign]
        image.load()
        return Raster(tones.from_image(image), size, box=(size[0] / 2, size[1] / 2))
    image.load()
    return Raster(tones.from_image(image), image.size, orientation_of(image))


def _decode_tiff(file: BinaryIO, index: int, request: Request, stack: ExitStack) -> Raster:
    """Both decoders turn a TIFF upright themselves."""
    from . import tiff

    tags = next(islice(tiff.directories(file), index, None), None)
    if tags is None or tiff.Tag.ImageWidth not in tags or tiff.Tag.ImageLength not in tags:
        raise RefusedError("the file is damaged or truncated (a page's directory is missing)")
    size = tags[tiff.Tag.ImageWidth], tags[tiff.Tag.ImageLength]
    _admit(size, stack)
    alpha = tags.get(tiff.Tag.SamplesPerPixel, 1) > 3
    if tiff.is_deep_colour(tags) and (tiff.depth(tags) > 16 or _suits_opencv(size, alpha, request)):
        grey = tiff.depth(tags) == 16 and is_large(size)
        image = _by_opencv(file, index, grey)
    else:
        page = stack.enter_context(closing(_open(file, "TIFF")))
        page.seek(index)
        page.load()
        image = tones.from_image(page)
        if tiff.is_left_inverted(tags):
            image = ImageChops.invert(image)
    return Raster(image, image.size)


def _is_deep_colour(image: ImageFile.ImageFile) -> bool:
    if image.format == "PNG":
        return image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0].args)
    # Pillow reads a PNM file of more than 8 bits in Python, sample by sample.
    args = image.tile[0].args if image.format == "PPM" else None
    return isinstance(args, tuple) and image.tile[0].codec_name == "ppm" and args[-1] > 255


def _suits_opencv(size: Size, alpha: bool, request: Request) -> bool:
    """OpenCV holds the file and two copies of the pixels, so a large image must be read as grey."""
    return not is_large(size) or not (alpha or request.colour)


def _by_opencv(file: BinaryIO, index: int, grey: bool) -> Image.Image:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION if grey else cv2.IMREAD_UNCHANGED
    file.seek(0)
    done, pages = cv2.imdecodemulti(np.fromfile(file, np.uint8), flags, None, (index, index + 1))
    if not done:
        raise RefusedError("the file is damaged or truncated")
    pixels = pages[0]
    if pixels.ndim == 3:
        pixels[..., [0, 2]] = pixels[..., [2, 0]]  # from BGR
    return tones.from_array(pixels)
