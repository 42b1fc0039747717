"""The patterns of a search as its result gives them: seen from the query, best first."""

from collections.abc import Callable, Sequence

import cv2
import numpy as np

from .._util.arrays import Doubles
from ..features.pictures import Picture
from ..results import polygons
from ..runtime import Runner
from . import regions
from .outlines import outline_all, tasks_of
from .query import Query
from .records import Instance, Link, Pattern, PatternLink


def from_query(
    patterns: Sequence[Pattern], copies_of: Callable[[Link], list[int]]
) -> list[Pattern]:
    """The pattern that holds most of the query comes first, and in each the query does."""
    turned = [_from_query(pattern, copies_of) for pattern in patterns]
    return sorted(
        turned, key=lambda p: (p.kind in ("template", "text"), -len(p.instances[0].region))
    )


def _from_query(pattern: Pattern, copies_of: Callable[[Link], list[int]]) -> Pattern:
    best = {used.b: used for used in reversed(pattern.links)}
    asked = [pattern.instances[number] for number in {used.a for used in pattern.links}]
    region = np.unique(np.concatenate([each.region for each in asked]))
    instances, links = [Instance(asked[0].picture, region, 0, np.eye(3), 1.0)], []
    # All of a blurred copy is a better answer than a corner of a sharp one.
    for used in sorted(
        best.values(), key=lambda used: -used.score * pattern.instances[used.b].visible ** 2
    ):
        link, seen = used.link, pattern.instances[used.b]
        for copy in copies_of(link):
            links.append(PatternLink(link._replace(b=copy), 0, len(instances), used.score))
            instances.append(Instance(copy, seen.region, link.variant, link.b_from_a, seen.visible))
    return pattern._replace(instances=instances, links=links)


def outlines(
    pictures: Sequence[Picture], patterns: Sequence[Pattern], query: Query, runner: Runner
) -> list[Doubles]:
    """In order. That of the first pattern's query is its box, and none goes beyond it."""
    tasks = [*tasks_of(pictures, pattern, query.picture) for pattern in patterns]
    instances = [*pattern.instances for pattern in patterns]
    drawn = zip(outline_all(tasks[1:], runner), instances[1:], strict=True)
    return [query.frame, *(_clipped(each, query.frame, seen.from_first) for each, seen in drawn)]


def _clipped(outline: Doubles, frame: Doubles, from_frame: Doubles) -> Doubles:
    """The part of a convex outline that lies in a frame. Other outlines follow edges in it."""
    in_front = (frame @ from_frame[2, :2] + from_frame[2, 2] > 0).all()
    if not (in_front and cv2.isContourConvex(outline.astype(np.float32))):
        return outline
    shared = polygons.shared(outline, regions.mapped(frame, from_frame))
    return outline if shared is None else shared
