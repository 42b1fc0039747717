"""Guessing which images are one picture, from 128 bytes for each.

A signature holds the lowest waves of a thumbnail's cosine transform. The finer ones are raised,
since most photographs are alike in the coarsest: light above and dark below.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np

from .._util.arrays import Bytes, Doubles, Floats
from ..reading import Size
from ..runtime import Runner
from ..verified.index import shard_of
from .subjects import FRAME, SIDE, Extent, Glimpse

NEIGHBOURS = 4  # guesses for each thumbnail
_LEAST_CORRELATION = 0.72  # of two signatures: between unrelated photographs it is rarely over 0.6
_RAISING = 0.9  # power of a wave's frequency; at 1, those of a photograph would be equally strong
_NORM = 256  # of a signature, around 128
_TRIM = 0.07  # share of a side that the trimmed views lack
_TURNS = 8  # views come first that are turned or flipped, then those that are trimmed
_BLOCK, _SIGNED = 4096, 256  # thumbnails that are searched at once; and that one task signs


class Guess(NamedTuple):
    a: int
    b: int
    b_from_a: Doubles  # in full-size pixels
    linked: bool = False  # it comes from a verified link


Hit = tuple[int, int, int, int, int]  # distance; a thumbnail and another; a view of each


def _onto(extent: Extent) -> Doubles:
    """The map from the unit square."""
    left, top, right, bottom = extent
    return np.array([[right - left, 0, left], [0, bottom - top, top], [0, 0, 1]])


def in_pixels(extent: Extent, size: Size) -> Doubles:
    """The map from the unit square onto that part of an image."""
    return np.asarray(_onto((-0.5, -0.5, size[0] - 0.5, size[1] - 0.5)) @ _onto(extent))


@cache
def _views() -> list[Doubles]:
    """How a copy's unit square may lie in a thumbnail's: as it is, turned, flipped or trimmed."""
    spans, axes = ((0, 1), (1, 0)), ([0, 1, 2], [1, 0, 2])
    turns = [_onto((x[0], y[0], x[1], y[1]))[:, z] for z, x, y in product(axes, spans, spans)]
    starts = [*product((0, _TRIM), repeat=2), (_TRIM / 2, _TRIM / 2)]
    return turns + [_onto((x, y, x + 1 - _TRIM, y + 1 - _TRIM)) for x, y in starts]


@cache
def _filters() -> Floats:
    """(views, pixels, 128): what gives each view's waves from a thumbnail."""
    waves = np.indices((SIDE, SIDE)).reshape(2, -1).T
    waves = waves[np.argsort((waves**2).sum(axis=1), kind="stable")[1:129]]
    y, x = (np.indices((SIDE, SIDE)).reshape(2, -1) + 0.5) / SIDE
    filters = []
    for view in _views():
        place = (np.linalg.inv(view) @ [x, y, np.ones_like(x)])[:2].T
        reach = SIDE * abs(np.linalg.det(view)) ** 0.5
        weight = (np.minimum(place, 1 - place) * reach + 0.5).clip(0, 1).prod(axis=1)[:, None]
        cosines = np.cos(np.pi * place[..., None] * np.arange(waves.max() + 1))
        values = cosines[:, 0, waves[:, 0]] * cosines[:, 1, waves[:, 1]]
        values -= (weight * values).sum(axis=0) / weight.sum()
        filters.append(weight * values * np.hypot(*waves.T) ** _RAISING)
    return np.array(filters, np.float32)


def signatures(thumbnails: Bytes, threads: int, views: Sequence[int] = (0,)) -> Bytes:
    """(views, n, 128), of (n, SIDE²) thumbnails."""
    filters = _filters()

    def sign(start: int) -> Bytes:
        tones = thumbnails[start : start + _SIGNED] - np.float32(128)
        waves = np.array([tones @ filters[view] for view in views])
        waves *= _NORM / np.maximum(np.linalg.norm(waves, axis=2, keepdims=True), 1)
        return np.asarray((waves + 128.5).clip(0, 255).astype(np.uint8))

    starts = range(0, len(thumbnails), _SIGNED)
    return np.concatenate(list(Runner(threads).map(None, sign, starts, len(starts))), axis=1)


def guesses(glimpses: dict[int, Glimpse], sides: Sequence[set[int]], threads: int) -> list[Guess]:
    """For each image, its likest on each of ``sides``. The likest pairs come first."""
    rows = [(image, extent) for image, each in glimpses.items() for extent in each.extents]
    joined = b"".join(each.thumbnails for each in glimpses.values())
    thumbnails = np.frombuffer(joined, np.uint8).reshape(-1, SIDE**2)
    blank = np.ptp(thumbnails, axis=1) == 0  # these have no signature
    found = list(_equal_thumbnails(glimpses))
    owners = np.array([image for image, _ in rows])
    bases = [np.flatnonzero(np.isin(owners, list(side)) & ~blank) for side in sides]
    targets = [_Targets(thumbnails, base, threads) for base in bases if len(base)]
    near: list[Hit] = []
    for start in range(0, len(thumbnails), _BLOCK):
        turned = signatures(thumbnails[start : start + _BLOCK], threads, range(_TURNS))
        near += [*each.nearest(turned, start, owners) for each in targets]
    paired = set()
    for _, row, other, view, its_view in sorted(near):
        (a, own), (b, its) = rows[row], rows[other]
        if (pair := (min(a, b), max(a, b))) not in paired:
            paired.add(pair)
            to_a = in_pixels(own, glimpses[a].full_size) @ _views()[view]
            to_b = in_pixels(its, glimpses[b].full_size) @ _views()[its_view]
            found.append(Guess(a, b, to_b @ np.linalg.inv(to_a)))
    return found


def _equal_thumbnails(glimpses: dict[int, Glimpse]) -> Iterator[Guess]:
    """A chain through them, as they would fill each other's lists of neighbours."""
    last: dict[bytes, int] = {}
    for b, glimpse in glimpses.items():
        if (a := last.get(glimpse.thumbnails)) is not None:
            to_a, to_b = (in_pixels(FRAME, glimpses[end].full_size) for end in (a, b))
            yield Guess(a, b, to_b @ np.linalg.inv(to_a))
        last[glimpse.thumbnails] = b


class _Targets:
    """The thumbnails in the rows ``base``, trimmed every way."""

    def __init__(self, thumbnails: Bytes, base: np.ndarray, threads: int) -> None:
        self._base, self._threads = base, threads
        self._trims = [0, *range(_TURNS, len(_views()))]
        targets = list(signatures(thumbnails[base], threads, self._trims))
        self._shard = shard_of(targets, self._trims, Runner(threads))

    def nearest(self, turned: Bytes, start: int, owners: np.ndarray) -> Iterator[Hit]:
        """For the thumbnails from row ``start`` on, whose signatures in each turn are given."""
        count = len(self._trims) + NEIGHBOURS
        queries, own = [turned.reshape(-1, 128)], [len(_views())]  # no trim has this number
        answer = self._shard.search(queries, own, count, threads=self._threads)
        query, rank = np.nonzero(answer.distance < 2 * _NORM**2 * (1 - _LEAST_CORRELATION))
        turn, row = np.divmod(query, turned.shape[1])
        other, view = self._base[answer.feature[query, rank]], answer.image[query, rank]
        hits = np.column_stack([answer.distance[query, rank], start + row, other, turn, view])
        best: dict[int, dict[int, Hit]] = defaultdict(dict)
        for hit in sorted(map(tuple, hits[owners[start + row] != owners[other]].tolist())):
            if len(best[hit[1]]) < NEIGHBOURS:
                best[hit[1]].setdefault(hit[2], hit)
        return (hit for each in best.values() for hit in each.values())
