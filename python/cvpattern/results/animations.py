"""The frames of one animation repeat each other by nature, so that is no finding."""

from collections.abc import Sequence
from dataclasses import replace

from ..reading.kinds import is_frame
from .model import Findings, ImageInfo
from .selection import reordered


def is_one_animation(images: Sequence[ImageInfo]) -> bool:
    return all(is_frame(each.path, each.page) and each.path == images[0].path for each in images)


def beyond_one_animation(found: Findings, images: Sequence[ImageInfo]) -> Findings:
    """Without the patterns that show in no other file."""
    kept = [
        index
        for index, pattern in enumerate(found.patterns)
        if not is_one_animation([images[instance.image] for instance in pattern.instances])
    ]
    patterns, links = reordered(found.patterns, found.links, kept)
    return replace(found, patterns=patterns, links=links)
