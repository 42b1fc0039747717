"""The type on a page."""

from dataclasses import dataclass

import cv2
import numpy as np

from .._core.layout import Pieces, find_lines
from .._util.arrays import Bytes, Flags, Ints

_MAX_HEIGHT = 0.13  # of the page's side: the largest display type
_BLOCK, _SOLID = 24, 0.6  # pixels, and the share of its box: such a mark is a picture in a row
_ABOVE, _BESIDE = 0.2, 0.6  # of a letter's height: dots, accents and punctuation lie this near
_TEXT = 0.6  # share of the marks in long level lines, from which no others are looked for
_MIN_UPWARD = 5  # letters in a line that runs upwards, as the digits of an axis are in a column too
_MAX_UPWARD = 2.5  # their height over the usual one: no title is set that way
_MAX_FOREIGN = 1.1  # other ink around a line's letters, for each of theirs: more is a woodcut's
_LINE, _LEGIBLE = 8, 5  # letters, and pixels of their height, from which a row is no accident


@dataclass(frozen=True)
class Lettering:
    area: Bytes  # 255 on the lines of type, between their letters too
    ink: Bytes  # 255 on their letters
    letters: int = 0  # in lines of some length
    share: float = 0  # of the ink, that those have
    height: float = 0  # of the usual one


def find_lettering(ink: Bytes) -> Lettering:
    pieces = Pieces(ink)
    table, area = pieces.table(), np.zeros_like(ink)
    if not len(table):
        return Lettering(area, area)
    first, second = (_Lines(table, ink.size**0.5, turned) for turned in (False, True))
    first.find()
    # Axis titles run upwards, and so does a page that was scanned on its side.
    if first.weight() < _TEXT * len(table):
        second.find()
        first, second = (first, second) if first.weight() >= second.weight() else (second, first)
        usual = np.median(first.boxes[first.lines >= 0, 3]) if first.weight() else np.inf
        second.find(without=(first.lines >= 0) | (second.boxes[:, 3] > _MAX_UPWARD * usual))
        second.lines[second.lengths() < _MIN_UPWARD] = -1
    foreign = cv2.integral(pieces.paint((first.lines < 0) & (second.lines < 0))[::2, ::2] & 1)
    for each in (first, second):
        each.drop_impure(foreign)
        each.draw(area)
    letters = pieces.paint((first.lines >= 0) | (second.lines >= 0))
    heights = np.where(first.lines >= 0, first.boxes[:, 3], second.boxes[:, 3])
    sure = (np.maximum(first.lengths(), second.lengths()) >= _LINE) & (heights >= _LEGIBLE)
    if not sure.any():
        return Lettering(area, letters)
    share = float(table[sure, 4].sum() / table[:, 4].sum())
    return Lettering(area, letters, int(sure.sum()), share, float(np.median(heights[sure])))


class _Lines:
    """Those that run from left to right or, if ``turned``, from top to bottom."""

    def __init__(self, table: Ints, side: float, turned: bool) -> None:
        """``table`` has the rows of cpp/layout/pieces.h."""
        self._turned, self._ink = turned, table[:, 4]
        self.boxes = table[:, [1, 0, 3, 2] if turned else [0, 1, 2, 3]]
        width, height = self.boxes[:, 2:].T
        block = (np.minimum(width, height) > _BLOCK) & (self._ink > _SOLID * width * height)
        crossings = table[:, 6 if turned else 5] / width
        self._marks = np.column_stack([self.boxes, crossings]).astype(np.float32)
        self._marks[block | (height > _MAX_HEIGHT * side)] = 0
        self.lines = np.full(len(table), -1, np.int32)

    def find(self, without: Flags | None = None) -> None:
        self.lines = find_lines(self._marks if without is None else self._marks * ~without[:, None])

    def lengths(self) -> np.ndarray:
        """For each mark, the number of marks in its line."""
        return np.where(self.lines >= 0, np.bincount(self.lines + 1)[self.lines + 1], 0)

    def weight(self) -> int:
        return int((self.lengths() >= _LINE).sum())

    def drop_impure(self, foreign: np.ndarray) -> None:
        """``foreign`` is the integral image, at half the size, of the ink that is no letter."""
        last = np.subtract(foreign.shape[::-1], 1)
        left, top, right, bottom = np.minimum(self._around() // 2, (*last, *last)).T
        near = foreign[bottom, right] - foreign[bottom, left] - foreign[top, right]
        members, size = self.lines[self.lines >= 0], len(self.lines)
        other = np.bincount(members, 4 * (near + foreign[top, left]), size)
        # A few pieces of an ornament line up by chance, so a short line must stand more alone.
        most = _MAX_FOREIGN * np.minimum(np.bincount(members, minlength=size) / _LINE, 1) ** 2
        impure = other > most * np.bincount(members, self._ink[self.lines >= 0], size)
        self.lines[impure[self.lines]] = -1

    def draw(self, area: Bytes) -> None:
        for left, top, right, bottom in self._around().tolist():
            area[top:bottom, left:right] = 255

    def _around(self) -> np.ndarray:
        """Left, top, right and bottom of each letter with its surroundings, in the image."""
        x, y, width, height = self.boxes[self.lines >= 0].T
        above, beside = (np.rint(share * height).astype(np.int32) for share in (_ABOVE, _BESIDE))
        sides = np.column_stack([x - beside, y - above, x + width + beside, y + height + above])
        upright = sides[:, [1, 0, 3, 2]] if self._turned else sides
        return upright.clip(0)
