"""Clones, which lie within one picture: their proposer, and their outlines."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial

import cv2
import numpy as np

from .._core import verified as _core
from .._util.arrays import Doubles
from ..features.closer import Closer
from ..features.pictures import Picture
from ..layout.cuttings import Role
from ..reading import Size
from ..runtime import Runner
from . import regions
from .index import shard_of
from .proposing import Proposed, Search, nothing_from
from .records import MIRRORED, Link, Pattern, Proposals

_NEIGHBOURS = 12  # of each speck, itself among them
_SPANNED = 0.4  # share of an instance's region that its clones must span, to outline it


@dataclass
class CloneProposer:
    """See cpp/proposals/specks.h and clones.h."""

    pictures: Sequence[Picture]
    search: Search
    runner: Runner
    name: str = "clones"

    def propose(self, queries: Sequence[int], targets: Sequence[int]) -> Iterator[Proposed]:
        asking = [number for number in queries if _has_grain(self.pictures[number])]
        yield from nothing_from(queries, asking)
        here = self.runner.local is self.runner
        threads = max(1, self.runner.threads // max(len(asking), 1)) if here else 1
        guess = partial(_guess, MIRRORED in self.search.variants, threads)
        tasks = ((Closer(self.pictures[n]), self.pictures[n].size) for n in asking)
        found = self.runner.map("Seeking clones", guess, tasks, len(asking))
        for number, proposals in zip(asking, found, strict=True):
            proposals["picture"] = number
            yield number, proposals


def _has_grain(picture: Picture) -> bool:
    """Type and drawings have none: all their like parts are the same to the pixel."""
    return picture.pixels is not None and picture.placing.role in (Role.PHOTO, Role.PANEL)


def _guess(mirror: bool, threads: int, task: tuple[Closer, Size]) -> Proposals:
    closer, size = task
    found = [np.zeros(0, _core.PROPOSAL)]
    for places, waves, descriptors, to_picture in _core.specks(closer(), size):
        shard = shard_of([descriptors], [0], Runner(threads))
        for order in (None, _core.MIRRORED_SPECK)[: 1 + mirror]:
            near = shard.search([descriptors], [1], _NEIGHBOURS, permutation=order, threads=threads)
            found.append(
                _core.propose_clones(
                    places, waves, near.feature, near.distance, order is not None, to_picture
                )
            )
    return np.concatenate(found)


def clones_outside(patterns: Sequence[Pattern], links: Sequence[Link]) -> list[Link]:
    """The links of clones with an end in no instance, which are things of their own.

    A clone of a piece of tiled floor is also a scrap of every tile, and too small to be one.
    """
    clones = [link for link in links if link.evidence["cloned"][0]]
    covered: dict[int, set[int]] = {link.a: set() for link in clones}
    for instance in (each for pattern in patterns for each in pattern.instances):
        if instance.picture in covered:
            covered[instance.picture].update(instance.region.tolist())
    return [
        link
        for link in clones
        if any(covered[link.a].isdisjoint(end.tolist()) for end in (link.region_a, link.region_b))
    ]


def clone_outlines(pictures: Sequence[Picture], pattern: Pattern) -> list[Doubles | None]:
    """For each instance that is a clone, the hull of its grain. It may have no edge to follow."""
    points: list[list[np.ndarray]] = [[] for _ in pattern.instances]
    for link, a, b, _ in pattern.links:
        if link.evidence["cloned"][0]:
            points[a].append(link.matches[:, :2])
            points[b].append(link.matches[:, 2:])
    hulls = [
        cv2.convexHull(np.vstack(each))[:, 0].astype(float) if each else None for each in points
    ]
    return [
        hull
        if hull is not None
        and regions.area(hull) > _SPANNED * len(each.region) * _core.REGION_CELL**2
        else None
        for hull, each in zip(hulls, pattern.instances, strict=True)
    ]
