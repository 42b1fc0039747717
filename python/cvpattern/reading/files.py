"""Decoding image files: by Pillow, but for the kinds that it would cut to 8 bits or misread."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import BinaryIO

import cv2
import numpy as np
from PIL import Image, ImageFile, UnidentifiedImageError

from . import boxes, kinds, tones
from .errors import RefusedError, missing_extra
from .locks import ForkSafeLock
from .raster import Embedded, Raster, Request, Size, check_size, is_large, orientation_of, turned

_MAX_FRAMES = 8  # of one animation, whose neighbouring frames are much alike
_large_lock = ForkSafeLock()  # large images take turns, or memory would grow with the cores


def pages_of(file: BinaryIO, path: Path) -> list[int | None]:
    """The numbers of the pages or frames in a file, or [None] if it holds one image."""
    kind = _identify(file, path)
    if kind == "TIFF":
        from . import tiff

        return tiff.pages(path)
    if kind == "PDF":
        from . import pdf

        return pdf.pages(path)
    if not kinds.may_be_animated(file.read(kinds.HEADER_BYTES)):
        return [None]
    frames = getattr(_open(file, kind), "n_frames", 1)
    spread = np.linspace(1, frames, min(frames, _MAX_FRAMES)).round().astype(int)
    return list(spread.tolist()) if frames > 1 else [None]


@contextmanager
def decoded(path: Path, page: int | None, request: Request) -> Iterator[Raster]:
    """One page of a file, reduced as far as its format and the request allow."""
    with ExitStack() as stack:
        file = stack.enter_context(path.open("rb"))
        kind = _identify(file, path)
        if kind == "PDF":
            from . import pdf

            yield Raster(*pdf.render(path, page or 1, request))
        elif kind == "TIFF":
            from . import tiff

            plane = stack.enter_context(tiff.plane_of(path, page))
            _admit(plane.size, stack)
            yield tiff.raster_of(plane)
        else:
            yield _decode(file, kind, page, request, stack)


def embedded(path: Path, page: int | None, fit: Callable[[Size], Size]) -> list[Embedded]:
    if not _is_pdf(path):
        return []
    from . import pdf_images

    return pdf_images.embedded(path, page or 1, fit)


def fineness(path: Path, page: int | None) -> float:
    if not _is_pdf(path):
        return 1
    from . import pdf

    return pdf.fineness(path, page or 1)


def _is_pdf(path: Path) -> bool:
    with path.open("rb") as file:
        return _identify(file, path) == "PDF"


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


def _decode(
    file: BinaryIO, kind: str, frame: int | None, request: Request, stack: ExitStack
) -> Raster:
    image = stack.enter_context(closing(_open(file, kind)))
    size = image.size
    if kind == "JPEG":
        return _decode_jpeg(image, request, stack)
    _admit(size, stack)
    if frame:
        image.seek(frame - 1)
    elif kind == "JPEG2000" and boxes.jpeg2000_depth(file) > 8:
        return _decode_deep_jpeg2000(file, image, request)
    elif kind == "JPEG2000" and _may_halve(size, request):
        image.reduce = 1  # type: ignore[assignment, method-assign]
        image.load()
        return Raster(tones.from_image(image), size, box=(size[0] / 2, size[1] / 2))
    elif kind == "PNG" and image.mode in ("RGB", "RGBA") and ";16" in str(image.tile[0].args):
        orientation = orientation_of(image)
        return Raster(_decode_16_bit_png(file), size, orientation)
    elif kind == "PPM" and image.tile[0].codec_name == "ppm":
        # Not 8 bits a sample, which Pillow would decode in Python.
        return Raster(_by_opencv(file, grey=is_large(size)), size)
    elif kind == "WEBP" and is_large(size):  # Pillow would hold four copies of the pixels
        return Raster(_by_opencv(file), size, orientation_of(image))
    image.load()
    orientation, pixels = orientation_of(image), tones.from_image(image)
    # A stored result keeps the frame that its coordinates are in.
    if kind == "AVIF" and request.known != turned(size, orientation):
        crop = boxes.avif_crop(file, size)
        pixels = pixels.crop(crop) if crop else pixels
    return Raster(pixels, pixels.size, orientation)


def _decode_jpeg(image: Image.Image, request: Request, stack: ExitStack) -> Raster:
    size, orientation = image.size, orientation_of(image)
    check_size(size)
    wanted = turned(request.fit(turned(size, orientation)), orientation)
    draft = image.draft("RGB" if request.colour else "L", wanted)
    _admit(size if "progressive" in image.info else image.size, stack)
    image.load()
    return Raster(image, size, orientation, box=draft[1][2:] if draft else None)


def _may_halve(size: Size, request: Request) -> bool:
    return is_large(size) and 2 * max(request.fit(size)) <= max(size)


def _decode_deep_jpeg2000(file: BinaryIO, image: Image.Image, request: Request) -> Raster:
    import imagecodecs

    halved = _may_halve(image.size, request)
    file.seek(0)
    pixels = tones.from_array(
        imagecodecs.jpeg2k_decode(file.read(), numthreads=1, skipres=int(halved))
    )
    if image.mode == "CMYK":
        pixels = Image.merge("CMYK", pixels.split())
    return Raster(pixels, image.size, box=(image.width / 2, image.height / 2) if halved else None)


def _decode_16_bit_png(file: BinaryIO) -> Image.Image:
    import imagecodecs

    file.seek(0)
    return tones.from_array(imagecodecs.png_decode(file.read()))


def _by_opencv(file: BinaryIO, *, grey: bool = False) -> Image.Image:
    flags = cv2.IMREAD_ANYDEPTH | cv2.IMREAD_IGNORE_ORIENTATION if grey else cv2.IMREAD_UNCHANGED
    # From bytes, as OpenCV cannot open every file name.
    pixels = cv2.imdecode(np.fromfile(file.name, np.uint8), flags)
    if pixels is None:
        raise RefusedError("the file is damaged or truncated")
    if pixels.ndim == 3:
        pixels[..., [0, 2]] = pixels[..., [2, 0]]  # from BGR
    return tones.from_array(pixels)
