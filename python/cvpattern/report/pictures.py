"""The report's pictures. Each image is read once, for its preview and all of its crops."""

import io
import math
import warnings
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image

from .._util.arrays import Bytes
from .._util.text import count, printable
from ..reading import Size, UnreadableImageError
from ..reading.raster import LARGE_PIXELS
from ..results.crops import (
    crop_from_image,
    cut,
    filled,
    fitted,
    magnification,
    read_pixels,
    reduced,
    side_needed,
    zoomed,
)
from ..results.files import leaks, own_duplicates
from ..results.model import ImageInfo, Instance, Result
from ..results.polygons import project
from ..results.rectifying import rectification_of
from ..runtime import Runner
from .folder import Folder

_THUMBNAIL_SIDE, _TILE_SIDE = 320, 480
_PREVIEW_SIDE, _LARGE_REPORT_PREVIEW_SIDE = 1600, 1024
_LARGE_REPORT = 500  # instances
# Crops are at full resolution, unless that makes the report too large to keep or a crop to show.
_CROP_PIXELS_IN_ALL = 500e6
_CROP_SIDES = (8192, 4096, 2048, 1024, _TILE_SIDE)
_TONE_GRID = (8, 8)


@dataclass(frozen=True)
class Crop:
    tile: str  # the address of a small copy, for lists
    address: str
    resolution: float  # as a share of the image's own, at most 1
    tones: list[int]  # mean grey of each cell of a grid; -1 for those not wholly in the outline


@dataclass(frozen=True)
class Pictures:
    """Of one image."""

    thumbnail: str | None = None
    preview: str | None = None
    crops: dict[Instance, Crop] = field(default_factory=dict)
    problem: str | None = None  # why there are none


def jpeg(pixels: Bytes, fine: bool = False) -> bytes:
    """A ``fine`` one bears magnifying, and a raised contrast."""
    content = io.BytesIO()
    settings = {"quality": 95, "subsampling": 0} if fine else {"quality": 85}
    Image.fromarray(pixels).save(content, "JPEG", **settings)
    return content.getvalue()


def draw(result: Result, folder: Folder, runner: Runner) -> list[Pictures]:
    """Store the pictures of each image in ``folder``."""
    within = defaultdict(list)
    for pattern in result.patterns:
        for instance in pattern.instances:
            within[instance.image].append(instance)
    # Sizes are worked out here, so that threads do not each compute a pattern's common plane.
    zooms = {index: _zoom(result.images[index]) for index in within}
    full = {e: zoomed(_full_size(e), zooms[index]) for index in within for e in within[index]}
    side = _crop_side(list(full.values()))
    preview = _LARGE_REPORT_PREVIEW_SIDE if len(full) > _LARGE_REPORT else _PREVIEW_SIDE
    needed = {
        index: max(
            preview,
            *(np.inf if max(full[each]) <= side else side_needed(each, side) for each in instances),
        )
        for index, instances in within.items()
    }

    related = {index for each in own_duplicates(result) for index in each.images}
    related |= {match.image for n in leaks(result) if (match := result.images[n].match)}

    def of_image(index: int) -> Pictures:
        image = result.images[index]
        if image.set == "b" and index not in within and index not in related:
            return Pictures()  # the rest of an archive is not evidence
        try:
            pixels = read_pixels(image, needed.get(index, _THUMBNAIL_SIDE), zooms.get(index, 1))
        except UnreadableImageError as error:
            return Pictures(problem=error.reason)
        thumbnail = folder.add("thumbnail.jpg", jpeg(reduced(pixels, _THUMBNAIL_SIDE)))
        if index not in within:
            return Pictures(thumbnail, thumbnail)
        crops = {e: _crop(e, pixels, fitted(full[e], side), folder) for e in within[index]}
        return Pictures(thumbnail, folder.add("image.jpg", jpeg(reduced(pixels, preview))), crops)

    total = len(result.images)
    pictures = list(runner.map("Drawing", of_image, range(total), total))
    _warn_of_lost(result.images, pictures)
    return pictures


def _zoom(image: ImageInfo) -> float:
    """The figures on a page of a PDF have more pixels than the page."""
    with suppress(UnreadableImageError):  # reported when it is drawn
        if image.source:
            room = math.sqrt(LARGE_PIXELS / (image.width * image.height))
            return max(1, min(image.source.fineness(), room))
    return 1


def _full_size(instance: Instance) -> Size:
    """Of its frame, unless that would enlarge it more than twice, or lose some of its pixels."""
    width, height = rectification_of(instance).frame[2:]
    enlarged = magnification(instance, (width, height))
    scale = np.clip(enlarged, 1, 2) / enlarged if enlarged > 0 else 1
    return max(1, round(width * scale)), max(1, round(height * scale))


def _crop_side(sizes: list[Size]) -> int:
    for side in _CROP_SIDES:
        if sum(math.prod(fitted(size, side)) for size in sizes) <= _CROP_PIXELS_IN_ALL:
            break
    return side


def _crop(instance: Instance, pixels: Bytes, size: Size, folder: Folder) -> Crop:
    crop = cut(instance, pixels, size)
    tile = address = folder.add("crop.jpg", jpeg(crop, fine=True))
    if max(size) > _TILE_SIDE:
        crop = reduced(crop, _TILE_SIDE)
        tile = folder.add("tile.jpg", jpeg(crop))
    return Crop(tile, address, min(1, magnification(instance, size)), _tones(instance, crop))


def _tones(instance: Instance, crop: Bytes) -> list[int]:
    """What the page needs to even out exposure: opened from disk, it may not read pixels."""
    size = crop.shape[1], crop.shape[0]
    inside = filled(
        project(crop_from_image(rectification_of(instance), size), instance.polygon), size
    )
    grey, share = (
        cv2.resize(layer, _TONE_GRID, interpolation=cv2.INTER_AREA)
        for layer in (cv2.cvtColor(crop, cv2.COLOR_RGB2GRAY), inside * np.uint8(255))
    )
    return list(np.where(share > 240, grey.astype(int), -1).ravel().tolist())


def _warn_of_lost(images: tuple[ImageInfo, ...], pictures: list[Pictures]) -> None:
    lost = [
        f"{printable(image.path)}: {drawn.problem}"
        for image, drawn in zip(images, pictures, strict=True)
        if drawn.problem and image.source is not None
    ]
    if lost:
        message = f"the report cannot show {count(len(lost), 'image')}, such as {lost[0]}"
        warnings.warn(message, stacklevel=5)
