"""The ink that stands out from the ground of a page or figure."""

from collections.abc import Iterable
from dataclasses import dataclass

import cv2
import numpy as np

from .._core.layout import Ground
from .._util.arrays import Bytes
from .boxes import Box, distance, morph

_NOISE = 4  # grey levels on a drawn ground: ringing has more, but not over a whole stroke
_STROKE = 5  # pixels: what is thinner comes off a panel that it touches
_WIDEST_STROKE = 1 / 14  # of the page's side: what is dark over more than that is shadow or stain
_DARKEST_STAIN = 0.65  # of the paper's tone
_STRONG, _FAINT = 0.42, 0.24  # of the contrast of the ink. Show-through has less
_MIN_CONTRAST = 40  # grey levels


@dataclass(frozen=True)
class Ink:
    """Masks of 0 and 255."""

    strong: Bytes  # in which letters lie apart
    faint: Bytes  # all that is not ground, pale stamps and hairlines too
    solid: Bytes  # on a drawn ground: all that is wider than a stroke, however pale

    def clear(self, boxes: Iterable[Box]) -> None:
        for box in boxes:
            self.strong[box.slices] = self.faint[box.slices] = self.solid[box.slices] = 0


def find_ink(pixels: Bytes, ground: Ground) -> Ink:
    if ground.drawn:
        depth = distance(pixels, ground.tone)
    else:
        paper = _paper_under(pixels, ground)
        depth = np.asarray(cv2.divide(cv2.subtract(paper, pixels), paper, scale=ground.tone))
    sample = depth[::5, ::5]
    marked = sample[sample > _MIN_CONTRAST / 2]
    contrast = max(float(np.quantile(marked, 0.9)) if marked.size else 0, _MIN_CONTRAST)

    def deeper(least: float) -> Bytes:
        return np.asarray(cv2.threshold(depth, least, 255, cv2.THRESH_BINARY)[1], np.uint8)

    solid = morph(deeper(_NOISE), cv2.MORPH_OPEN, _STROKE) if ground.drawn else np.zeros_like(depth)
    return Ink(deeper(_STRONG * contrast), deeper(_FAINT * contrast) | solid, solid)


def _paper_under(pixels: Bytes, ground: Ground) -> Bytes:
    height, width = pixels.shape
    small = cv2.blur(np.ascontiguousarray(pixels[::3, ::3]), (2, 2))
    paper = morph(np.asarray(small, np.uint8), cv2.MORPH_CLOSE, _WIDEST_STROKE * small.size**0.5)
    paper = np.maximum(paper, np.uint8(_DARKEST_STAIN * ground.tone))
    return np.asarray(cv2.resize(paper, (width, height)), np.uint8)
