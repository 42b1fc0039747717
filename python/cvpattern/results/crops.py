"""The pixels and masks of instances."""

import cv2
import numpy as np

from .._util.arrays import Bytes, Doubles, Flags
from .._util.checks import check_flag
from ..reading import Size, UnreadableImageError
from ..reading.hiding import painted_out
from .model import ImageInfo, Instance
from .polygons import area, bounding_box, corners, project
from .rectifying import Rectification, rectification_of

_FRACTION_BITS = 4


def fitted(size: Size, side: float) -> Size:
    """``size``, reduced if need be so that its longer side is ``side``."""
    scale = min(1, side / max(size))
    return max(1, round(size[0] * scale)), max(1, round(size[1] * scale))


def zoomed(size: Size, zoom: float) -> Size:
    return round(size[0] * zoom), round(size[1] * zoom)


def reduced(pixels: Bytes, side: float) -> Bytes:
    size = fitted((pixels.shape[1], pixels.shape[0]), side)
    return np.asarray(cv2.resize(pixels, size, interpolation=cv2.INTER_AREA))


def read_pixels(image: ImageInfo, side: float = np.inf, zoom: float = 1) -> Bytes:
    """The whole image in RGB, at most ``side`` pixels long, if it is still as it was searched."""
    if image.source is None:
        reason = "its file was not found, or the result was made without one"
        raise UnreadableImageError(image.path, reason)
    bitmap = image.source.read_colour(lambda size: fitted(zoomed(size, zoom), side))
    if bitmap.size != (image.width, image.height):
        raise UnreadableImageError(
            image.path,
            f"it has changed since it was searched: it is {bitmap.size[0]}×{bitmap.size[1]} px "
            f"and was {image.width}×{image.height}",
        )
    return painted_out(bitmap.pixels, image.mask, bitmap.size) if image.mask else bitmap.pixels


def mask(polygon: Doubles, image: ImageInfo) -> Flags:
    x, y, width, height = bounding_box(polygon, (image.width, image.height))
    inside = np.zeros((image.height, image.width), dtype=bool)
    inside[y : y + height, x : x + width] = filled(polygon - (x, y), (width, height))
    return inside


def filled(polygon: Doubles, size: Size) -> Flags:
    canvas = np.zeros(size[::-1], dtype=np.uint8)
    vertices = np.rint(polygon * 2**_FRACTION_BITS).clip(-(2**30), 2**30).astype(np.int32)
    cv2.fillPoly(canvas, [vertices], (1,), shift=_FRACTION_BITS)
    return canvas.astype(bool)


def crop(instance: Instance, *, rectified: bool) -> Bytes:
    check_flag("rectified", rectified)
    if not rectified:
        x, y, width, height = instance.bbox
        return read_pixels(instance._image)[y : y + height, x : x + width].copy()
    rectification = rectification_of(instance)
    if not rectification.aligned:
        raise ValueError(
            "this instance cannot be rectified, because its method gave it no usable transform; "
            "crop() without rectified=True cuts out its bounding box"
        )
    return cut(instance, read_pixels(instance._image), rectification.frame[2:], fill=0)


def thumbnail(instance: Instance, side: int) -> Bytes:
    """The instance, rectified if it can be, at most ``side`` pixels long."""
    pixels = read_pixels(instance._image, side_needed(instance, side))
    return cut(instance, pixels, fitted(rectification_of(instance).frame[2:], side))


def side_needed(instance: Instance, side: int) -> float:
    """How long its image must be read for a sharp crop that is ``side`` pixels long."""
    size = fitted(rectification_of(instance).frame[2:], side)
    return magnification(instance, size) * max(instance._image.width, instance._image.height)


def crop_from_image(rectification: Rectification, size: Size) -> Doubles:
    """The homography from the full-size image to a crop of ``size``."""
    x, y, width, height = rectification.frame
    window = _window(x, y, size[0] / width, size[1] / height)
    return np.asarray(window @ rectification.plane_from_image)


def cut(instance: Instance, pixels: Bytes, size: Size, fill: int = 128) -> Bytes:
    """The rectified instance at ``size``, from ``pixels``: its whole image at any resolution."""
    image = instance._image
    height, width = pixels.shape[:2]
    image_from_pixels = _window(0, 0, image.width / width, image.height / height)
    transform = crop_from_image(rectification_of(instance), size) @ image_from_pixels

    # Warping only samples, so the part that it needs is first averaged down to the crop's scale.
    reach = project(
        np.linalg.inv(transform).astype(np.float64), corners((-2, -2, size[0] + 4, size[1] + 4))
    )
    x, y = 0, 0
    if np.isfinite(reach).all():
        x, y = (reach.min(axis=0) - 2).clip(0, (width - 1, height - 1)).astype(int)
        right, bottom = (reach.max(axis=0) + 3).clip((x + 1, y + 1), (width, height)).astype(int)
        pixels = pixels[y:bottom, x:right]
    scale = magnification(instance, size) * image.width / width
    part = reduced(pixels, scale * max(pixels.shape[:2])) if scale < 0.7 else pixels
    steps = pixels.shape[1] / part.shape[1], pixels.shape[0] / part.shape[0]
    transform = transform @ _window(-x, -y, 1, 1) @ _window(0, 0, *steps)

    # A one-pixel rim keeps the fill from bleeding into an instance that ends at the image's edge.
    part = np.asarray(cv2.copyMakeBorder(part, 1, 1, 1, 1, cv2.BORDER_REPLICATE))
    transform = transform @ _window(1, 1, 1, 1)
    return np.asarray(cv2.warpPerspective(part, transform, size, borderValue=(fill,) * 3))


def magnification(instance: Instance, size: Size) -> float:
    """Pixels of a crop of ``size`` for each pixel of the full-size image."""
    before = abs(area(instance.polygon))
    after = abs(area(project(crop_from_image(rectification_of(instance), size), instance.polygon)))
    return float(np.sqrt(after / before)) if before > 1 else 1.0


def _window(x: float, y: float, scale_x: float, scale_y: float) -> Doubles:
    """The map that cuts an image off at pixel (x, y), then resizes it."""
    return np.array(
        [
            [scale_x, 0, (0.5 - x) * scale_x - 0.5],
            [0, scale_y, (0.5 - y) * scale_y - 0.5],
            [0, 0, 1],
        ]
    )
