"""Yuan et al.'s method: co-sets, pruning of spatial groups, and fusing of what is left."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from .._core import pruning as _pruning
from .._util.arrays import Doubles, Flags, Ints
from ..features import Features
from ..options.yuan import YuanOptions
from ..results.model import Findings, Instance, Link, Pattern
from .coset_graph import CosetGraph, cosets
from .pruning import Fusion, fuse, prune_rounds

_PAIRS_SHOWN = 64
_PointPairs = dict[tuple[int, int], tuple[int, Doubles]]


@dataclass(frozen=True, eq=False)
class YuanStages:
    """What each stage kept, as in the paper's Figure 2. Each list has an array for each image.

    Attributes
    ----------
    positions : list of (n, 2) arrays
        All features.
    matched : list of (n,) bool arrays
        Those with a match in another image: D¹.
    kept : list of (n,) bool arrays
        The survivors of the last round.
    """

    positions: list[Doubles]
    matched: list[Flags]
    kept: list[Flags]


def run(features: Sequence[Features], options: YuanOptions, threads: int) -> Findings:
    """The patterns of ``features``, with a :class:`YuanStages` as details."""
    order = sorted(range(len(features)), key=lambda i: features[i].digest)
    images = [features[i] for i in order]
    graph = cosets(
        images,
        epsilon=options.epsilon,
        search=options.search,
        recall=options.recall,
        threads=threads,
    )
    sizes = options.group_sizes()
    shared: dict[str, Any] = {"ratio": options.ratio, "score": options.score}
    shared.update(alpha=options.alpha, threads=threads)
    kept = prune_rounds(images, graph, sizes, **shared)[-1]
    fusion = fuse(images, graph, kept, k=sizes[-1], **shared)

    def by_input(flags: Flags) -> list[Flags]:
        return [flags[graph.starts[i] : graph.starts[i + 1]] for i in np.argsort(order)]

    positions = [image.keypoints[:, :2].astype(np.float64) for image in features]
    points = np.vstack([np.empty((0, 2)), *(positions[i] for i in order)])
    regions: dict[int, Instance] = {}
    point_pairs: _PointPairs = {}
    for (region,), members in _grouped(fusion.region[kept, None], np.flatnonzero(kept)):
        outline = cv2.convexHull(points[members].astype(np.float32))[:, 0].astype(np.float64)
        if len(outline) >= 3:
            image = order[np.searchsorted(graph.starts, members[0], side="right") - 1]
            distinct = np.unique(points[members], axis=0)
            regions[region] = Instance(image=image, polygon=outline, points=distinct)
            point_pairs.update(_point_pairs(graph, fusion.region, members, points))
    patterns, links = _describe(features, regions, fusion, point_pairs)
    return Findings(patterns, links, YuanStages(positions, by_input(graph.matched), by_input(kept)))


def _grouped(keys: Ints, values: NDArray[Any]) -> Iterator[tuple[tuple[int, ...], NDArray[Any]]]:
    """Each distinct row of ``keys``, ascending, with its rows of ``values``."""
    order = np.lexsort(keys.T[::-1])
    changes = np.flatnonzero(np.diff(keys[order], axis=0).any(axis=1)) + 1
    for rows in np.split(order, changes) if len(order) else ():
        yield tuple(keys[rows[0]].tolist()), values[rows]


def _point_pairs(
    graph: CosetGraph, region: Ints, members: Ints, points: Doubles
) -> Iterator[tuple[tuple[int, int], tuple[int, Doubles]]]:
    """The co-set edges from a region to each later one: their number, and an (m, 4) sample."""
    own = int(region[members[0]])
    rows = [graph.indices[graph.indptr[q] : graph.indptr[q + 1]] for q in members]
    edges = np.column_stack([members.repeat([len(row) for row in rows]), np.concatenate(rows)])
    later = region[edges[:, 1]] > own
    edges = edges[later]
    for (other,), shared in _grouped(region[edges[:, 1:]], edges):
        sample = shared[:: len(shared) // _PAIRS_SHOWN + 1]
        yield (own, other), (len(shared), points[sample].reshape(-1, 4))


def _describe(
    features: Sequence[Features],
    regions: dict[int, Instance],
    fusion: Fusion,
    point_pairs: _PointPairs,
) -> tuple[tuple[Pattern, ...], tuple[Link, ...]]:
    """Patterns of the regions that have an outline, scored by their number of matched groups."""
    ends = np.sort(fusion.region[fusion.matches], axis=1)
    ends = ends[np.isin(ends, list(regions)).all(axis=1)]
    roots = _pruning.components(max(regions, default=-1) + 1, ends)
    joined = sorted((own for _, own in _grouped(roots[ends[:, :1]], ends)), key=len, reverse=True)
    shares = {region: _share(instance, features) for region, instance in regions.items()}
    patterns, links = [], []
    for number, own in enumerate(joined):
        place = {region: i for i, region in enumerate(np.unique(own).tolist())}
        patterns.append(Pattern(score=float(len(own)), instances=tuple(regions[r] for r in place)))
        for (a, b), groups in _grouped(own, own):
            matches, pairs = point_pairs.get((a, b), (0, None))
            links.append(
                Link(
                    pattern=number,
                    instances=(place[a], place[b]),
                    matches=matches,
                    score=float(len(groups)),
                    covered=(shares[a], shares[b]),
                    pairs=pairs,
                )
            )
    return tuple(patterns), tuple(links)


def _share(instance: Instance, features: Sequence[Features]) -> float:
    width, height = features[instance.image].size
    return min(cv2.contourArea(instance.polygon.astype(np.float32)) / (width * height), 1.0)
