"""Identical images that are too small or too plain for their features to prove it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from . import regions
from .records import KINDS, MODELS, Bond, Group, Member, RawLink
from .views import View

_SCORE = 8.0  # the least that cpp/patterns/patterns.cpp reports


def with_twins(
    views: Sequence[View], groups: Sequence[Group], first_set: set[int] | None
) -> list[Group]:
    """``groups`` and, as the weakest before the templates, the identical images that they lack."""
    joined = {
        views[bond.link.a].digest
        for group in groups
        for bond in group.bonds
        if bond.link.a != bond.link.b and views[bond.link.a].digest == views[bond.link.b].digest
    }
    alike: dict[bytes, list[int]] = defaultdict(list)
    for image, view in enumerate(views):
        if view.pixels and len(view) and view.digest not in joined:  # blank ones show nothing
            alike[view.digest].append(image)
    twins = [
        _group(views[images[0]], images, pairs)
        for images in alike.values()
        if (pairs := list(_pairs(images, first_set)))
    ]
    return sorted([*groups, *twins], key=lambda group: KINDS[group.kind] == "template")


def _pairs(images: Sequence[int], first_set: set[int] | None) -> Iterator[tuple[int, int]]:
    """Enough pairs of positions to join all the images: with two sets, only across them."""
    if first_set is None:
        yield from ((0, other) for other in range(1, len(images)))
        return
    near = [n for n, image in enumerate(images) if (image in first_set) == (images[0] in first_set)]
    if far := sorted(set(range(len(images))) - set(near)):
        yield from ((0, other) for other in far)
        yield from ((min(far[0], own), max(far[0], own)) for own in near[1:])


def _group(view: View, images: Sequence[int], pairs: Sequence[tuple[int, int]]) -> Group:
    assert view.pixels
    region = regions.from_pixels(view.pixels())  # all but what is masked
    matches, same = np.tile(view.keypoints[:, :2], 2), np.eye(3)
    link = RawLink(
        0, 0, 0, MODELS.index("affine"), same, matches, region, region, np.zeros(4, np.float32)
    )
    bonds = [Bond(link._replace(a=images[a], b=images[b]), a, b, _SCORE, True) for a, b in pairs]
    members = [Member(image, region, 0, same) for image in images]
    return Group(KINDS.index("object"), _SCORE, members, bonds)
