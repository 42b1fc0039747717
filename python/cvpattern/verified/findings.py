"""From groups at the working size to the patterns and links of a result."""

from collections.abc import Iterable, Sequence
from itertools import islice

import numpy as np

from .._arrays import Doubles
from ..methods import Findings
from ..result import Instance, Link, Pattern
from ..working import resizing
from . import regions
from .records import INVERTED, KINDS, MIRRORED, MODELS, Bond, Group
from .views import View

_SAMPLE = 60  # matches kept with each link, to show


def findings(
    views: Sequence[View],
    numbers: Sequence[int],
    groups: Sequence[Group],
    outlines: Iterable[Doubles],
) -> Findings:
    """``numbers`` gives each view's place in the result; outlines go member by member."""
    patterns: list[Pattern] = []
    links: list[Link] = []
    remaining = iter(outlines)
    for group in groups:
        polygons = islice(remaining, len(group.members))
        seen = [views[member.image] for member in group.members]
        to_full = [resizing(view.size, view.full_size) for view in seen]
        from_first = np.linalg.inv(to_full[0])
        points: list[list[np.ndarray]] = [[] for _ in seen]
        for bond in group.bonds:
            points[bond.a].append(bond.link.matches[:, :2])
            points[bond.b].append(bond.link.matches[:, 2:])
            links.append(_link(len(patterns), bond, seen, to_full))
        instances = tuple(
            Instance(
                image=numbers[member.image],
                polygon=_moved(polygon, scale),
                points=_moved(_within(polygon, _distinct(np.concatenate(matched))), scale),
                mirrored=bool(member.variant & MIRRORED),
                inverted=bool(member.variant & INVERTED),
                transform=_normalised(scale @ member.from_first @ from_first),
            )
            for member, polygon, matched, scale in zip(
                group.members, polygons, points, to_full, strict=True
            )
        )
        patterns.append(Pattern(score=group.score, instances=instances, kind=KINDS[group.kind]))
    return Findings(tuple(patterns), tuple(links))


def _link(pattern: int, bond: Bond, views: Sequence[View], to_full: Sequence[Doubles]) -> Link:
    link = bond.link
    sample = link.matches[:: -(-len(link.matches) // _SAMPLE)]
    return Link(
        pattern=pattern,
        instances=(bond.a, bond.b),
        matches=len(link.matches),
        score=bond.score,
        covered=(
            regions.share(link.region_a, views[bond.a].size),
            regions.share(link.region_b, views[bond.b].size),
        ),
        model=MODELS[link.model],
        pairs=np.hstack(
            [_moved(sample[:, :2], to_full[bond.a]), _moved(sample[:, 2:], to_full[bond.b])]
        ),
    )


def _moved(points: np.ndarray, scale: Doubles) -> Doubles:
    return np.asarray(points * scale.diagonal()[:2] + scale[:2, 2])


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
