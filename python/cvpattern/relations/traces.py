"""What compression, dithering and enlargement leave in the grey pixels of a copy."""

from functools import cache

import cv2
import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes, Doubles, Flags

# JPEG rounds each wave of a block of 8 × 8 pixels to a multiple of its step. That stays to be seen
# when the file is saved again more finely, or enlarged.
_WAVES = (0, 1, 1, 0, 2), (1, 0, 1, 2, 0)  # the lowest: their rows and their columns
_USUAL = np.array([11, 12, 12, 10, 14]) / 57.6  # their steps over the mean, in the standard table
_BLOCKS = 3000  # that are looked at
_STEPS = np.geomspace(2, 80, 250)
_BINS, _PER_LEVEL = 1200, 4  # of a histogram of the waves
_MULTIPLES = 0.4, 4.5  # of a step, between which waves count: near 0 they gather in any picture
_GATHERED = 0.2, 2.5  # mean cosine of those: this, plus so many times what chance varies by
# A block is speckled if its finest waves have this share of the power of its coarse ones, which
# an edge does not give. A dithered picture has that share of such blocks.
_DITHERED = 0.3, 0.15
# Rounding moves the usual wave by a quarter of its step. A copy that was made afterwards is nearer.
_INHERITED = 0.18
_LEAST_STEP, _LEAST_WAVES = 4, 100  # that show this above the noise of another compression
_LEFT = 1.5, 0.12  # grey levels that resampling leaves, plus this share of a JPEG's step

_ROWS = 96  # whose spectra are taken
# Bands, as shares of the finest wave that a picture, or its original, can hold.
_BANDS = (0.1, 0.4), (0.4, 0.7), (0.7, 1.0), (1.15, 1.6)
# An enlargement has weakened the finest waves, and has nothing beyond. But it keeps the middle
# ones, which a sharpened reduction has raised.
_WEAKENED, _EMPTY, _KEPT = 0.85, 0.14, 0.45


@cache
def _cosines() -> tuple[Doubles, Doubles]:
    """For each step and bin: whether it counts, and how near it is to a multiple."""
    multiples = (np.arange(_BINS) + 0.5) / _PER_LEVEL / _STEPS[:, None]
    counted = (multiples > _MULTIPLES[0]) & (multiples < _MULTIPLES[1])
    return counted.astype(float), np.where(counted, np.cos(2 * np.pi * multiples), 0)


def _waves(grey: np.ndarray) -> Doubles:
    """(n, 8, 8): JPEG's cosine transform of some of the blocks."""
    rows, columns = len(grey) // 8, grey.shape[1] // 8
    blocks = grey[: 8 * rows, : 8 * columns].reshape(rows, 8, columns, 8).swapaxes(1, 2)
    chosen = np.arange(0, rows * columns, 1 + rows * columns // _BLOCKS)
    basis: Doubles = np.cos(np.pi / 16 * np.c_[:8] * np.r_[1:16:2]) * np.c_[[8**-0.5, *[0.5] * 7]]
    sample: NDArray[np.uint8 | np.float32] = blocks[np.divmod(chosen, columns or 1)]
    return np.asarray(basis @ sample @ basis.T)


def jpeg_step(grey: Bytes) -> float:
    """The mean step of the coarsest JPEG that it has been, on its own grid; 0 if none shows."""
    waves = _waves(grey)[:, *_WAVES]
    bins = np.minimum(np.abs(waves.T) * _PER_LEVEL, _BINS).astype(int)
    counts = np.array([np.bincount(each, minlength=_BINS + 1)[:_BINS] for each in bins], float)
    number, total = (counts @ table.T for table in _cosines())
    number = np.maximum(number, 1)
    lead = total / number - _GATHERED[0] - _GATHERED[1] / np.sqrt(number)
    # The multiples of a step are also those of its half.
    clear = lead > np.maximum(0.7 * lead.max(axis=1, keepdims=True), 0)
    return float(np.median((clear * _STEPS).max(axis=1) / _USUAL))


def inherits_rounding(copy: Bytes, jpeg: Bytes, steps: Doubles) -> bool:
    """Whether ``copy``, laid on the grid of a JPEG with these (8, 8) steps, was made of it."""
    own = _waves(jpeg)
    rounded = (np.abs(own) > steps / 2) & (steps >= _LEAST_STEP)
    rounded[:, 0, 0] = False
    if np.count_nonzero(rounded) < _LEAST_WAVES:
        return False
    errors = _unexplained(copy, own, rounded) / np.broadcast_to(steps, own.shape)[rounded]
    return bool(np.median(np.abs(errors)) < _INHERITED)


def holds_all_of(copy: Bytes, grey: Bytes, step: float) -> bool:
    """Whether ``copy``, on its grid, differs from it by no more than a JPEG of that step would."""
    own = _waves(grey)
    varying = np.ones(own.shape, bool)
    varying[:, 0, 0] = False
    errors = _unexplained(copy, own, varying)
    return bool((errors**2).sum() <= len(errors) * (_LEFT[0] + _LEFT[1] * step) ** 2)


def _unexplained(copy: Bytes, waves: Doubles, chosen: Flags) -> Doubles:
    """Of the chosen waves. Resampling has blurred the copy, which a few further blurs can undo."""
    values = copy.astype(np.float32)
    blurs = (cv2.GaussianBlur(values, (side, side), 0) for side in (1, 3, 5, 7))
    terms = np.column_stack([_waves(each)[chosen] for each in blurs])
    return np.asarray(terms @ np.linalg.lstsq(terms, waves[chosen])[0] - waves[chosen])


def is_dithered(grey: Bytes) -> bool:
    power = _waves(grey) ** 2
    finest, middle = power[:, 5:, 5:].mean(axis=(1, 2)), power[:, 1:4, 1:4].mean(axis=(1, 2))
    return bool(np.count_nonzero(finest > _DITHERED[0] * middle + 1) > _DITHERED[1] * len(power))


def has_spectrum_of_enlargement(large: Bytes, small: Bytes, limit: float) -> bool:
    """``limit`` is the finest wave of the small one, per pixel along a row of the large."""
    coarse, middle, finest, beyond = _powers(large, limit)
    its_coarse, its_middle, its_finest, _ = _powers(small, 0.5)
    weakened = finest * its_coarse < _WEAKENED * its_finest * coarse
    kept = middle * its_coarse > _KEPT * its_middle * coarse
    return weakened and kept and beyond < _EMPTY * finest


def _powers(pixels: Bytes, limit: float) -> list[float]:
    """The mean power along the rows in each band, for a finest wave of ``limit`` per pixel."""
    rows = pixels[:: 1 + len(pixels) // _ROWS].astype(np.float32)
    tapered = (rows - rows.mean(axis=1, keepdims=True)) * np.hanning(rows.shape[1])
    power = (np.abs(np.fft.rfft(tapered)) ** 2).mean(axis=0)
    waves = np.fft.rfftfreq(rows.shape[1]) / limit
    bands = [power[(waves >= low) & (waves <= high)] for low, high in _BANDS]
    return [float(band.sum() / max(len(band), 1)) for band in bands]
