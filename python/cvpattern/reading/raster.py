"""Decoded pixels on their way to a bitmap."""

from collections.abc import Callable
from dataclasses import dataclass

from PIL import ExifTags, Image

from .._util.arrays import Bytes
from .errors import RefusedError

Size = tuple[int, int]  # width, height

MAX_PIXELS = 250_000_000
LARGE_PIXELS = 30_000_000  # beyond this, memory matters more than speed

_TURNS = {
    2: Image.Transpose.FLIP_LEFT_RIGHT,
    3: Image.Transpose.ROTATE_180,
    4: Image.Transpose.FLIP_TOP_BOTTOM,
    5: Image.Transpose.TRANSPOSE,
    6: Image.Transpose.ROTATE_270,
    7: Image.Transpose.TRANSVERSE,
    8: Image.Transpose.ROTATE_90,
}


@dataclass(frozen=True)
class Request:
    """What a caller wants of an image."""

    fit: Callable[[Size], Size]  # from the full size to the size wanted, both as a viewer sees them
    colour: bool
    known: Size | None = None  # the full size that it had when it was searched


@dataclass(frozen=True)
class Raster:
    """An image of at most 8 bits a sample, as it is stored: not yet turned, perhaps reduced."""

    image: Image.Image
    size: Size  # full size
    orientation: int = 1  # EXIF's
    box: tuple[float, float] | None = None  # the extent in `image`, whose last pixels may overhang

    def render(self, plane: Image.Image, wanted: Size) -> Image.Image:
        """``plane``, which lies as ``image`` does, upright and resampled to ``wanted``."""
        right, bottom = self.box or self.image.size
        stored = turned(wanted, self.orientation)
        plane = plane.resize(
            stored, Image.Resampling.BICUBIC, (0, 0, right, bottom), reducing_gap=2
        )
        return plane.transpose(_TURNS[self.orientation]) if self.orientation in _TURNS else plane


@dataclass(frozen=True)
class Embedded:
    """An image that a page holds, upright as the page shows it."""

    pixels: Bytes  # (h, w, 3) RGB
    place: tuple[float, float, float, float]  # x, y, width and height, as shares of the page's


def turned(size: Size, orientation: int) -> Size:
    """From the stored size to the size shown, or back."""
    return (size[1], size[0]) if orientation >= 5 else size


def orientation_of(image: Image.Image) -> int:
    """The EXIF orientation. As in a viewer, one that is invalid or damaged counts as upright."""
    try:
        # The base method: PNG's own would decode the pixels.
        value = Image.Image.getexif(image).get(ExifTags.Base.Orientation)
    except Exception:
        return 1
    return valid_orientation(value)


def valid_orientation(value: object) -> int:
    return next((each for each in _TURNS if each == value), 1)


def check_size(size: Size) -> None:
    if min(size) < 1:
        raise RefusedError("it has no pixels")
    if size[0] * size[1] > MAX_PIXELS:
        raise RefusedError(
            f"it is too large: {size[0]} × {size[1]} pixels is over the limit of "
            f"{MAX_PIXELS // 10**6} megapixels"
        )


def is_large(size: Size) -> bool:
    return size[0] * size[1] > LARGE_PIXELS
