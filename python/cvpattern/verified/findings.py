"""From patterns in pictures to the patterns and links of a result, which lie in images."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from .._util.arrays import Doubles
from ..features.pictures import Picture
from ..results import model, polygons
from . import regions
from .assembly import Area, Found, assembled
from .records import INVERTED, MIRRORED, MODELS, Link, Pattern, PatternLink

_SAMPLE = 60  # matches kept with each link, to show


def findings(
    pictures: Sequence[Picture],
    images: Sequence[int],
    patterns: Sequence[Pattern],
    outlines: Iterable[Doubles],
) -> model.Findings:
    """``images`` gives each picture's image in the result; outlines go instance by instance."""
    remaining = iter(outlines)
    found = [
        _placed(pictures, images, pattern, islice(remaining, len(pattern.instances)))
        for pattern in patterns
    ]
    return assembled(found)


def _placed(
    pictures: Sequence[Picture],
    images: Sequence[int],
    pattern: Pattern,
    outlines: Iterable[Doubles],
) -> Found:
    seen = [pictures[instance.picture] for instance in pattern.instances]
    from_first = np.linalg.inv(seen[0].to_image)
    points: list[list[np.ndarray]] = [[] for _ in seen]
    for each in pattern.links:
        points[each.a].append(each.link.matches[:, :2])
        points[each.b].append(each.link.matches[:, 2:])
    instances = [
        model.Instance(
            image=images[instance.picture],
            polygon=picture.in_image(polygon),
            points=picture.in_image(_within(polygon, _distinct(np.concatenate(matched)))),
            mirrored=bool(instance.variant & MIRRORED),
            inverted=bool(instance.variant & INVERTED),
            transform=_normalised(picture.to_image @ instance.from_first @ from_first),
            visible=instance.visible,
        )
        for instance, polygon, matched, picture in zip(
            pattern.instances, outlines, points, seen, strict=True
        )
    ]
    areas = [
        Area(picture, each.region) for picture, each in zip(seen, pattern.instances, strict=True)
    ]
    links = [_link(each, seen[each.a], seen[each.b]) for each in pattern.links]
    return Found(pattern.kind, pattern.score, instances, areas, links)


def _link(used: PatternLink, a: Picture, b: Picture) -> model.Link:
    link = used.link
    sample = link.matches[:: -(-len(link.matches) // _SAMPLE)]
    return model.Link(
        pattern=0,  # until they are numbered
        instances=(used.a, used.b),
        matches=len(link.matches),
        score=used.score,
        covered=(_covered(link, a, b), _covered(link.reversed(), b, a)),
        model=MODELS[link.model],
        pairs=np.hstack([a.in_image(sample[:, :2]), b.in_image(sample[:, 2:])]),
    )


def _covered(link: Link, own: Picture, other: Picture) -> float:
    """Of the first's image. Copies and crops share their plain parts too, which no region holds."""
    share = regions.share(link.region_a, own.size)
    if link.whole and not link.cut:
        frame = regions.frame(own.size)
        seen = regions.mapped(regions.frame(other.size), np.linalg.inv(link.b_from_a))
        if (both := polygons.shared(frame, seen)) is not None:
            share = min(1, round(regions.area(both) / regions.area(frame), 4))
    return share * own.share


def _distinct(points: np.ndarray) -> np.ndarray:
    ordered = np.sort(points.view(np.complex64).ravel())
    fresh = np.append(True, ordered[1:] != ordered[:-1])
    return np.reshape(ordered[fresh].view(np.float32), (-1, 2))


def _within(polygon: Doubles, points: np.ndarray) -> np.ndarray:
    """A keypoint on a thing's border may have its centre outside, on what lies behind."""
    start, end = polygon, np.roll(polygon, 1, axis=0)
    x, y = points[:, :1], points[:, 1:]
    side = (end[:, 0] - start[:, 0]) * (y - start[:, 1]) - (end[:, 1] - start[:, 1]) * (
        x - start[:, 0]
    )
    crossed = ((start[:, 1] > y) != (end[:, 1] > y)) & ((side > 0) == (end[:, 1] > start[:, 1]))
    inside = crossed.sum(axis=1) % 2 == 1
    return points[inside] if inside.any() else points


def _normalised(transform: Doubles) -> Doubles:
    """With a last entry of ±1: the sign keeps the instance in front of the horizon."""
    return transform / (abs(float(transform[2, 2])) or 1.0)
