"""Which panels are too plain to be matched, so that finding nothing in them clears nothing."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from .._core import verified as _core
from ..features.pictures import MIN_FEATURES, Picture
from ..layout.boxes import Box as Sides
from ..layout.cuttings import Mark, Role
from ..results.model import Findings, ImageInfo
from ..results.polygons import Box, bounding_box
from ..runtime import Runner
from . import regions


def with_unseen(
    infos: Sequence[ImageInfo], images: Sequence[Picture], found: Findings, runner: Runner
) -> list[ImageInfo]:
    """Each with its ``unseen`` panels. An image that is a strip is matchable without features."""
    smooth = [each for image in images for each in image.with_parts if each.smooth]
    answers = runner.map("Judging strips", _is_visible, smooth, len(smooth)) if smooth else ()
    visible = dict(zip(smooth, answers, strict=True))
    boxes: list[list[Box]] = [[] for _ in images]
    for instance in (each for pattern in found.patterns for each in pattern.instances):
        boxes[instance.image].append(
            bounding_box(instance.polygon, images[instance.image].full_size)
        )

    def judged(info: ImageInfo, image: Picture, matched: list[Box]) -> ImageInfo:
        panels = [e for e in image.with_parts if e.smooth or e.placing.role is Role.PANEL]
        if not panels:
            return info
        plain = [e for e in panels if not (visible[e] if e.smooth else _is_visible(e))]
        unseen = [box for box in map(_box, plain) if not any(_fills(e, box) for e in matched)]
        matchable = info.matchable or len(plain) < len(panels)
        return replace(info, matchable=matchable, unseen=tuple(sorted(unseen, key=_reading_order)))

    return list(map(judged, infos, images, boxes, strict=True))


def _is_visible(picture: Picture) -> bool:
    """Whether a copy could be told from another picture of its kind. Its labels do not count."""
    features, marks = len(picture), picture.placing.marks
    if marks is not None:
        cells = regions.cells_at(picture.keypoints[:, :2], picture.size)
        features = int(np.count_nonzero(marks.ravel()[cells] != Mark.TYPE))
    if not picture.smooth:
        return features >= MIN_FEATURES
    return _core.can_be_told(picture.for_core(), features >= MIN_FEATURES)


def _box(picture: Picture) -> Box:
    x, y, width, height = map(round, picture.placing.part or (0, 0, *picture.full_size))
    return max(x, 0), max(y, 0), max(width, 1), max(height, 1)


def _fills(instance: Box, panel: Box) -> bool:
    """Whether it covers most of the panel, as an exact copy of it or of its page does."""
    whole = Sides.sized(*panel)
    return 2 * (Sides.sized(*instance) & whole).area > whole.area


def _reading_order(box: Box) -> tuple[int, int]:
    return box[1], box[0]
