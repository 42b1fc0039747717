"""The report's pictures. Each image is read once, for its preview and all of its crops."""

import io
import warnings
from collections import defaultdict
from dataclasses import dataclass, field

import cv2
import numpy as np
from PIL import Image

from .._util.arrays import Bytes
from .._util.text import count, printable
from ..reading import UnreadableImageError
from ..results.crops import crop_from_image, cut, filled, fitted, read_pixels, reduced, side_needed
from ..results.model import ImageInfo, Instance, Result
from ..results.polygons import project
from ..results.rectifying import rectification_of
from ..runtime import Runner
from .folder import Folder

_THUMBNAIL_SIDE = 320
# The longer sides of previews and crops. Large reports take the smaller, to stay easy to send.
_SIDES, _LARGE_REPORT_SIDES = (1600, 720), (1024, 360)
_LARGE_REPORT = 500  # instances
_TONE_GRID = (8, 8)


@dataclass(frozen=True)
class Crop:
    address: str
    tones: list[int]  # mean grey of each cell of a grid; -1 for those not wholly in the outline


@dataclass(frozen=True)
class Pictures:
    """Of one image."""

    thumbnail: str | None = None
    preview: str | None = None
    crops: dict[Instance, Crop] = field(default_factory=dict)
    problem: str | None = None  # why there are none


def jpeg(pixels: Bytes) -> bytes:
    content = io.BytesIO()
    Image.fromarray(pixels).save(content, "JPEG", quality=85)
    return content.getvalue()


def draw(result: Result, folder: Folder, runner: Runner) -> list[Pictures]:
    """Store the pictures of each image in ``folder``."""
    within = defaultdict(list)
    for pattern in result.patterns:
        for instance in pattern.instances:
            within[instance.image].append(instance)
    large = sum(map(len, within.values())) > _LARGE_REPORT
    sides = _LARGE_REPORT_SIDES if large else _SIDES
    # Sizes are worked out here, so that threads do not each compute a pattern's common plane.
    needed = {
        index: max(sides[0], *(side_needed(instance, sides[1]) for instance in instances))
        for index, instances in within.items()
    }

    def of_image(index: int) -> Pictures:
        image = result.images[index]
        if image.set == "b" and index not in within:  # the rest of an archive is not evidence
            return Pictures()
        try:
            pixels = read_pixels(image, needed.get(index, _THUMBNAIL_SIDE))
        except UnreadableImageError as error:
            return Pictures(problem=error.reason)
        return _store(pixels, within.get(index, []), sides, folder)

    total = len(result.images)
    pictures = list(runner.map("Drawing", of_image, range(total), total))
    _warn_of_lost(result.images, pictures)
    return pictures


def _store(
    pixels: Bytes, instances: list[Instance], sides: tuple[int, int], folder: Folder
) -> Pictures:
    thumbnail = folder.add("thumbnail.jpg", jpeg(reduced(pixels, _THUMBNAIL_SIDE)))
    if not instances:
        return Pictures(thumbnail, thumbnail)
    crops = {}
    for instance in instances:
        crop = cut(instance, pixels, fitted(rectification_of(instance).frame[2:], sides[1]))
        crops[instance] = Crop(folder.add("crop.jpg", jpeg(crop)), _tones(instance, crop))
    return Pictures(thumbnail, folder.add("image.jpg", jpeg(reduced(pixels, sides[0]))), crops)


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
