"""Bit depth, transparency and contrast: from any pixels to 8 bits that use their range."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from .raster import Size

Array = NDArray[Any]
Rows = Callable[[int, int], Array]  # those from a top to a bottom, which may lie beyond the last

_WHITES = (1, 255, 1023, 4095, 16383, 65535)  # where white may lie in data of unknown depth
_TAIL = 0.0005  # the share of pixels at either end that may be dust or hot pixels
_LABELS = 0.02  # the share that may be lettering, in a panel
_USABLE_RANGE = 200  # grey levels; an image that spans fewer is stretched towards this
_MAX_STEP = 16  # grey levels that one step of integer data may become
_MAX_GRAIN = 10  # mean difference of neighbouring pixels, in grey levels, that a stretch may reach
_NO_DATA = 1e38  # floats this large mark missing data, whether or not a tag says so
_SAMPLE_ROWS = 128
_STRIP_PIXELS = 1 << 20


def from_array(array: Array) -> Image.Image:
    """An (h, w) or (h, w, 1 to 4) array of any real dtype as an L, LA, RGB or RGBA image."""
    if array.ndim == 3 and array.shape[2] == 1:
        array = array[..., 0]
    if array.dtype == np.uint8:
        return Image.fromarray(array)
    return _to_eight_bits(lambda top, bottom: array[top:bottom], (array.shape[1], array.shape[0]))


def from_image(image: Image.Image) -> Image.Image:
    """``image`` with at most 8 bits a sample."""
    if not image.mode.startswith(("I", "F")):
        return image

    def rows(top: int, bottom: int) -> Array:
        values = np.asarray(image.crop((0, top, image.width, min(bottom, image.height))))
        if "transparency" in image.info:
            return np.dstack([values, values != image.info["transparency"]])
        return values

    return _to_eight_bits(rows, image.size)


def from_rows(rows: Rows, size: Size, missing: float | None) -> Image.Image:
    """As :func:`from_array`, for an image that comes in parts. ``missing`` is no tone, as NaN."""
    if missing is None and rows(0, 1).dtype == np.uint8:
        return joined(lambda top, bottom: from_array(rows(top, bottom)), size)
    return _to_eight_bits(rows, size, missing)


def joined(strip: Callable[[int, int], Image.Image], size: Size) -> Image.Image:
    """An image made strip by strip, from a top to a bottom, so that no copy of it is needed."""
    step = max(1, _STRIP_PIXELS // size[0])
    first = strip(0, step)
    image = Image.new(first.mode, size)
    for top in range(0, size[1], step):
        image.paste(strip(top, top + step) if top else first, (0, top))
    return image


def flatten(image: Image.Image, colour: bool) -> tuple[Image.Image, Image.Image | None]:
    """``image`` in L or RGB over a plain ground, and its alpha if any pixel is not opaque."""
    mode = "RGB" if colour else "L"
    if not image.has_transparency_data:
        return _convert(_convert(image, "RGB") if image.mode == "LAB" else image, mode), None
    image = _convert(image, "LA" if image.mode in ("L", "La", "LA") else "RGBA")
    alpha = image.getchannel("A")
    if alpha.getextrema() == (255, 255):
        return image.convert(mode), None
    # White, as on a page, unless all that is drawn is so light that it would vanish there.
    sample = np.asarray(_sample(image).convert("LA"))
    ink = sample[..., 0][sample[..., 1] > sample[..., 1].max() // 2]
    light = ink.size > 0 and (ink < 224).mean() < 0.01 and (sample[..., 1] < 128).mean() > 0.25
    ground = Image.new(mode, image.size, "black" if light else "white")
    ground.paste(image, mask=alpha)
    return ground, alpha


def stretch(grey: Image.Image) -> Image.Image:
    """A dark or faded L image with its contrast raised; any other as it is."""
    sample = np.asarray(_sample(grey))
    gain, offset = _tone_line(sample, *_span(sample), black=0, white=255, whole=True)
    if gain == 1:
        return grey
    return grey.point(_as_bytes(np.arange(256) * gain + offset).tolist())


def contrasted(grey: Array) -> NDArray[np.uint8]:
    """A part of a figure, as fractional grey levels, with its own contrast raised.

    Its labels and scale bar are as bright as the figure allows, so they do not set the range.
    """
    sample = grey[:: 1 + len(grey) // _SAMPLE_ROWS]
    low, high = np.quantile(sample, (_LABELS, 1 - _LABELS))
    gain, offset = _tone_line(sample, low, high, black=0, white=255, whole=True)
    return _as_bytes(grey * np.float32(gain) + np.float32(offset))


def _convert(image: Image.Image, mode: str) -> Image.Image:
    return image if image.mode == mode else image.convert(mode)


def _sample(image: Image.Image) -> Image.Image:
    """Some whole rows of ``image``."""
    return image.resize((image.width, min(image.height, _SAMPLE_ROWS)), Image.Resampling.NEAREST)


def _span(values: Array) -> tuple[float, float]:
    """The darkest and the lightest value, but for a few outliers."""
    if values.size == 0:
        return 0, 0
    ordered = np.sort(values, axis=None, kind="stable" if values.itemsize == 1 else None)
    outliers = int(_TAIL * len(ordered))
    return float(ordered[outliers]), float(ordered[-1 - outliers])


def _tone_line(
    sample: Array, low: float, high: float, *, black: float, white: float, whole: bool
) -> tuple[float, float]:
    """Gain and offset from values to grey levels, for rows of an image that spans low to high.

    The gain rises smoothly as the span narrows, so that near copies get near tones. It stops
    before the grain of an empty page, or the steps between ``whole`` numbers, become features.
    """
    plain = 255 / (white - black)
    if not 0 < (high - low) * plain < _USABLE_RANGE:
        return plain, -black * plain
    gain = min(_USABLE_RANGE / (high - low), _MAX_STEP if whole else np.inf)
    steps = np.abs(np.diff(sample.astype(np.float64).clip(low, high), axis=1))
    if steps.any():
        gain = min(gain, _MAX_GRAIN / float(steps.mean()))
    gain = max(gain, plain)
    # What is left of the range is shared between the two ends as it was before.
    below = (low - black) / (white - black - (high - low))
    return gain, below * (255 - gain * (high - low)) - low * gain


def _white_for(high: float) -> float:
    return next((white for white in _WHITES if high <= white), high)


def _to_eight_bits(rows: Rows, size: Size, missing: float | None = None) -> Image.Image:
    """Deep data as an 8-bit image."""
    lines = np.unique(np.linspace(0, size[1] - 1, _SAMPLE_ROWS).astype(int))
    sample = np.concatenate([np.atleast_3d(rows(line, line + 1)) for line in lines.tolist()])
    whole, channels = sample.dtype.kind != "f", sample.shape[2]
    colours = 3 if channels >= 3 else 1
    most = np.iinfo(sample.dtype).max if sample.dtype.kind == "i" else np.inf
    gains, offsets = np.empty(channels), np.zeros(channels)
    sample = _with_gaps(sample, colours, missing).astype(np.float64)
    counts = np.isfinite(sample).all(axis=2)  # NaN marks missing data in scientific TIFFs
    if channels > colours:
        gains[-1] = 255 / min(most, _white_for(sample[..., -1][counts].max(initial=0)))
        counts &= sample[..., -1] > 0
    low, high = _span(sample[..., :colours][counts])
    black, white = (low, high) if low < min(high, 0) else (min(low, 0), _white_for(high))
    gains[:colours], offsets[:colours] = _tone_line(
        np.where(counts[..., None], sample[..., :colours], low),
        low, high, black=black, white=white, whole=whole,
    )  # fmt: skip

    def strip(top: int, bottom: int) -> Image.Image:
        values = _with_gaps(np.atleast_3d(rows(top, bottom)), colours, missing)
        with np.errstate(all="ignore"):
            return from_array(_as_bytes(values * gains + offsets))

    return joined(strip, size)


def _with_gaps(values: Array, colours: int, missing: float | None) -> Array:
    """(h, w, channels) values with NaN for the pixels that hold no data."""
    if values.dtype.kind == "f" and values.itemsize > 2:
        values = np.where(np.abs(values) > _NO_DATA, np.nan, values)
    if missing is None:
        return values
    with np.errstate(over="ignore"):
        gaps = (values[..., :colours] == missing).all(axis=2, keepdims=True)
    return np.where(gaps, np.nan, values)


def _as_bytes(levels: Array) -> NDArray[np.uint8]:
    # fmax, unlike clip, turns NaN into 0.
    return np.asarray(np.fmin(np.fmax(levels, 0), 255) + 0.5, dtype=np.uint8)
