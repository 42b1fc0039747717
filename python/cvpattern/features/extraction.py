"""SIFT features, spread over the image."""

from dataclasses import dataclass, replace
from operator import attrgetter

import cv2
import numpy as np
from cv2.typing import MatLike

from .._util.arrays import Bytes, Doubles
from .._util.settings import library_settings
from ..reading import ImageLike, Source
from ..reading.masks import Masks, single_image
from ..reading.working import WorkingImage, read_working, resized_keypoints
from .model import Features


@dataclass(frozen=True)
class Recipe:
    # OpenCV doubles an image and starts its scale space at σ = 1.6. Less of both gives nearly the
    # same scale space from far fewer pixels.
    shrink: float
    sigma: float
    precise: bool  # OpenCV's way of doubling. The other finds a fifth more features, at no cost
    evened: bool  # whether faint parts get their contrast raised first
    coarse: bool  # whether descriptors are sampled half as finely, which takes a third of the time
    contrast: float  # OpenCV's threshold
    budget: int  # features for each _AREA of the working size, and for any smaller image
    # Beyond its quota for each tile, the budget goes to the features of highest contrast, unless
    # they are all spread evenly: type or a halftone screen would use it up.
    quota: int = 0
    always_spread: bool = False

    def budget_for(self, image: WorkingImage) -> int:
        return self.budget * max(_AREA, image.pixels.size) // _AREA

    def spreads(self, image: WorkingImage) -> bool:
        return self.always_spread or image.pixels.size > 2 * _AREA or image.allowed is not None


# The papers' thresholds are set for plain SIFT, and their methods lose recall on anything less.
PLAIN = Recipe(1, 1.6, precise=True, evened=False, coarse=False, contrast=0.02, budget=2500)
# The default method's.
QUICK = Recipe(
    0.7, 1.2, precise=False, evened=True, coarse=True, contrast=0.03, budget=2000, quota=4
)
# A page has given up its pictures. Words tell its text from another, and its letters do not.
TYPE = replace(QUICK, shrink=0.5, budget=700)

_AREA = 310_000  # pixels
_TILE = 48  # pixels; features are spread over tiles of this side
_DEVIATION = 40  # grey levels: local contrast is drawn towards this
_EVENING = 0.72  # 0 leaves the contrast as it is, and 1 makes it equal everywhere
_MAX_GAIN = 4.5
_IMPRECISION = 0.25  # pixels by which ordinary doubling moves every keypoint, right and down
_COARSE_BLUR = 0.46  # of σ: half, less what the wider steps of the gradients blur anyway


def extract(
    image: ImageLike, *, detail: str = "default", mask: ImageLike | None = None
) -> Features:
    """The SIFT features of one image, as the papers' methods use them.

    Parameters
    ----------
    image : path, array or PIL image
    detail : {"fast", "default", "fine"}
        How far a large image is reduced first.
    mask : path, array or PIL image, optional
        Features are kept where it is white. It is stretched to the image's size.

    Returns
    -------
    Features
        In pixels of the full-size image.

    Raises
    ------
    UnreadableImageError
        With the cause.
    """
    source = single_image("image", image)
    with library_settings():
        return features_of(source, Masks(mask).of(source), detail)


def features_of(source: Source, mask: Source | None, detail: str) -> Features:
    return features_in(read_working(source, mask, detail), source.name)


def features_in(image: WorkingImage, name: str) -> Features:
    keypoints, descriptors = sift(image, PLAIN)
    keypoints = resized_keypoints(keypoints, image.size, image.full_size)
    return Features(keypoints, descriptors, size=image.full_size, name=name)


def sift(image: WorkingImage, recipe: Recipe) -> tuple[Doubles, Bytes]:
    """(n, 4) keypoints at the working size and their (n, 128) raw descriptors."""
    budget = recipe.budget_for(image)
    # OpenCV can spare the descriptors of all but the strongest, before it applies a mask.
    detector = _sift(0 if recipe.spreads(image) or recipe.quota else budget, recipe)
    small = (
        max(1, round(recipe.shrink * image.size[0])),
        max(1, round(recipe.shrink * image.size[1])),
    )
    pixels = cv2.resize(image.pixels, small, interpolation=cv2.INTER_CUBIC)
    pixels = _evened(pixels) if recipe.evened else pixels
    allowed = None if image.allowed is None else cv2.resize(image.allowed, small)
    if recipe.coarse:
        found, descriptors = detector.detect(pixels, allowed), None
    else:
        found, descriptors = detector.detectAndCompute(pixels, allowed)
    if not found:
        return np.zeros((0, 4)), np.zeros((0, 128), np.uint8)
    size, angle = (np.fromiter(map(attrgetter(name), found), float) for name in ("size", "angle"))
    places = np.subtract(cv2.KeyPoint.convert(found), 0 if recipe.precise else _IMPRECISION)
    keypoints = np.column_stack([places, size, np.deg2rad(angle)])
    keypoints = resized_keypoints(keypoints, small, image.size)
    kept = np.arange(len(found))
    if len(found) > budget:
        contrast = np.fromiter(map(attrgetter("response"), found), float)
        merit = contrast * size
        rank = _ranks_in_tiles(keypoints, merit)
        keys = (-merit, rank) if recipe.spreads(image) else (-contrast, rank >= recipe.quota)
        kept = np.sort(np.lexsort(keys)[:budget])
    if descriptors is None:
        chosen = [found[number] for number in kept.tolist()]
        return keypoints[kept], _coarsely_described(pixels, chosen, recipe)
    return keypoints[kept], np.asarray(descriptors, np.uint8)[kept]


def _sift(budget: int, recipe: Recipe) -> cv2.SIFT:
    return cv2.SIFT.create(budget, 3, recipe.contrast, 10, recipe.sigma, cv2.CV_8U, recipe.precise)


def _coarsely_described(pixels: MatLike, found: list[cv2.KeyPoint], recipe: Recipe) -> Bytes:
    """The same windows, sampled an octave further down: from a quarter of the gradients."""
    for each in found:  # OpenCV packs the layer above the octave, which is a signed byte
        each.octave = each.octave & 0xFF00 | (each.octave + 1) & 0xFF
    describer = _sift(0, replace(recipe, sigma=_COARSE_BLUR * recipe.sigma))
    return np.asarray(describer.compute(pixels, found)[1], np.uint8)


def _evened(pixels: MatLike) -> Bytes:
    """With the contrast of faint parts raised, so that they get their share of the features."""
    height, width = pixels.shape
    coarse = max(1, width // 8), max(1, height // 8)

    def local(values: MatLike) -> MatLike:
        return cv2.GaussianBlur(cv2.resize(values, coarse, interpolation=cv2.INTER_AREA), (0, 0), 2)

    grey = pixels.astype(np.float32)
    grey -= cv2.resize(local(grey), (width, height))
    gain = (local(grey * grey) / _DEVIATION**2 + _MAX_GAIN ** (-2 / _EVENING)) ** (-_EVENING / 2)
    grey *= cv2.resize(gain, (width, height))
    return np.asarray(cv2.addWeighted(grey, 1, grey, 0, 128, dtype=cv2.CV_8U), np.uint8)


def _ranks_in_tiles(keypoints: Doubles, merit: Doubles) -> np.ndarray:
    """For each, how many in its tile have more merit."""
    column, row = (keypoints[:, :2] // _TILE).astype(np.int64).T
    tile = row * (column.max() + 1) + column
    order = np.lexsort((-merit, tile))
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order)) - np.searchsorted(tile[order], tile[order])
    return rank
