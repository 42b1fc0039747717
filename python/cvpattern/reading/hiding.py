"""Removing what a mask hides, so that nothing that is stored or shown holds a trace of it.

A *stencil* is a mask as it took effect: a 1-bit PNG at the working size, white where it allows.
"""

import io
import math

import cv2
import numpy as np
from PIL import Image

from .._util.arrays import Bytes, Floats
from .raster import Size, check_size

_BLEED = 2.5  # pixels: how far resampling carries a tone, at the coarser of the two sizes
_GREY = 128


def to_stencil(allowed: Bytes) -> bytes:
    content = io.BytesIO()
    Image.fromarray(allowed > 0).save(content, "PNG")
    return content.getvalue()


def from_stencil(stencil: bytes) -> Bytes:
    """(h, w); 0 where it hides, and 1 elsewhere."""
    with Image.open(io.BytesIO(stencil), formats=["PNG"]) as image:
        check_size(image.size)
        return (np.asarray(image.convert("L")) > 127).astype(np.uint8)


def untouched(allowed: Bytes, full_size: Size, size: Size) -> Bytes:
    """1 for the pixels of an image, resampled to ``size``, to which nothing hidden contributes."""
    # Only floats keep the least share of a hidden pixel; enlarged, each pixel has one source.
    hidden = (allowed == 0).astype(np.uint8)
    if size[0] < hidden.shape[1] or size[1] < hidden.shape[0]:
        shares = cv2.resize(hidden.astype(np.float32), size, interpolation=cv2.INTER_AREA)
        hidden = (shares > 0).astype(np.uint8)
    reached = cv2.resize(hidden, size, interpolation=cv2.INTER_NEAREST_EXACT)
    if size != full_size:
        reach = math.ceil(_BLEED * max(1, size[0] / full_size[0]))
        reached = cv2.dilate(reached, np.ones((2 * reach + 1,) * 2, np.uint8))
    return np.asarray(1 - reached, np.uint8)


def allowed_in(
    allowed: Bytes, full_size: Size, place: tuple[float, float, float, float], size: Size
) -> Bytes:
    """As :func:`untouched`, for a part of the image: its x, y, width and height at full size."""
    cell = np.divide(allowed.shape[::-1], full_size)
    step = np.divide(place[2:], size) * cell
    (x, y), (left, top) = step, np.multiply(place[:2], cell) + (step - 1) / 2
    # A pixel of the part, or of the image if that is coarser, carries a tone further, and blur too.
    reach = math.ceil(2 * _BLEED * max(*step, *cell))
    hidden = cv2.dilate((allowed == 0).astype(np.uint8), np.ones((2 * reach + 1,) * 2, np.uint8))
    flags, to_mask = cv2.INTER_NEAREST | cv2.WARP_INVERSE_MAP, np.array([[x, 0, left], [0, y, top]])
    hidden = cv2.warpAffine(hidden, to_mask, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return np.asarray(1 - hidden, np.uint8)


def painted_out(pixels: Bytes, stencil: bytes, full_size: Size) -> Bytes:
    """A whole image, at any size, in plain grey where it is hidden."""
    shown = untouched(from_stencil(stencil), full_size, (pixels.shape[1], pixels.shape[0]))
    return np.where(shown[..., None] > 0, pixels, np.uint8(_GREY))


def smoothed_over(pixels: Bytes, allowed: Bytes) -> Bytes:
    """Grey pixels whose hidden ones continue their surroundings.

    A plain fill would leave edges, which give features that match in every image with that mask.
    """
    if not allowed.any():
        return np.full_like(pixels, _GREY)
    weights = allowed.astype(np.float32)
    filled = _filled(pixels * weights, weights)
    return np.where(allowed > 0, pixels, filled.round().clip(0, 255).astype(np.uint8))


def _filled(weighted: Floats, weights: Floats) -> Floats:
    """Each gap takes its tones from the image at half the size, and so on (push-pull)."""
    if weights.all():
        return weighted / weights
    height, width = weights.shape
    half = (width + 1) // 2, (height + 1) // 2
    coarse = _filled(
        *(
            np.asarray(cv2.resize(each, half, interpolation=cv2.INTER_AREA), np.float32)
            for each in (weighted, weights)
        )
    )
    return np.asarray(weighted + (1 - weights) * cv2.resize(coarse, (width, height)), np.float32)
