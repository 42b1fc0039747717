"""The frames of one animation repeat each other by nature, so that is no finding."""

from collections.abc import Sequence
from dataclasses import replace

from ..reading.kinds import is_frame
from .model import Findings, ImageInfo


def is_one_animation(images: Sequence[ImageInfo]) -> bool:
    return all(is_frame(each.path, each.page) and each.path == images[0].path for each in images)


def beyond_one_animation(found: Findings, images: Sequence[ImageInfo]) -> Findings:
    """Without the patterns that show in no other file."""
    kept = [
        index
        for index, pattern in enumerate(found.patterns)
        if not is_one_animation([images[instance.image] for instance in pattern.instances])
    ]
    if len(kept) == len(found.patterns):
        return found
    number = {old: new for new, old in enumerate(kept)}
    patterns = (found.patterns[index] for index in kept)
    return replace(
        found,
        patterns=tuple(
            replace(
                pattern, inside=tuple(number[host] for host in pattern.inside if host in number)
            )
            for pattern in patterns
        ),
        links=tuple(
            replace(link, pattern=number[link.pattern])
            for link in found.links
            if link.pattern in number
        ),
    )
