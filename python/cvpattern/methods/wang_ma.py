"""After Wang and Ma: subgraphs of matches whose distances all change by one scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import _core, hierarchy
from .._arrays import Doubles, Ints
from ..features import Features
from ..hierarchy._cuts import least_cluster
from ..options.pairs import WangMaOptions
from . import Findings, _pairs

_CANDIDATES = 2  # matches of one feature
_SPLIT_GAP = 3  # matches that move as one are parted only by a clear gap
_DIAGONAL = 800  # larger images are measured as if reduced to this many pixels


@dataclass(frozen=True, eq=False)
class Subgraph:
    """Matches that agree on a scale.

    Attributes
    ----------
    scale : float
        Lengths in the second image over lengths in the first.
    weight : float
        The average link weight.
    members : array
        Rows of ``Sweep.matches``.
    """

    scale: float
    weight: float
    members: Ints


@dataclass(frozen=True, eq=False)
class Sweep:
    """The ``details`` of a result of ``method="wang-ma"``.

    Attributes
    ----------
    subgraphs : tuple of Subgraph
        All that passed the threshold, strongest first.
    labels : (m,) array
        For each candidate match, 1 + the index of its pattern, or 0.
    matches : (m, 2) array
        Each match's feature in the first image and in the second.
    """

    subgraphs: tuple[Subgraph, ...]
    labels: Ints
    matches: Ints


def run(features: Sequence[Features], options: WangMaOptions, threads: int) -> Findings:
    """Find the objects that two images share."""
    order = _pairs.image_order("wang-ma", features)
    matches = _pairs.match(
        features, order, options.xi, k=_CANDIDATES, limit=options.max_matches, threads=threads
    )
    units = [max(math.hypot(*features[image].size) / _DIAGONAL, 1) for image in order]
    positions = _pairs.keypoints(features, matches, order, 2) / np.repeat(units, 2)
    min_size = options.min_matches or least_cluster(len(matches))
    steps = math.ceil(math.log(options.max_scale, options.scale_step))
    found = _core.pairs.strong_subgraphs(
        positions.astype(np.float32),
        (options.scale_step ** np.arange(-steps, steps + 1.0)).astype(np.float32),
        rank=options.rank or max(len(matches) // 50, 3),
        floor=options.gamma_floor,
        threshold=options.nu,
        min_size=min_size,
        iterations=options.iterations,
        threads=threads,
    )
    found.sort(key=lambda subgraph: -subgraph[1] * len(subgraph[2]))
    direction = 1 if order[0] == 0 else -1
    subgraphs = tuple(
        Subgraph((scale * units[1] / units[0]) ** direction, weight, members)
        for scale, weight, members in found
    )

    groups = _unite(subgraphs, matches, min_size)
    min_size = options.min_matches or least_cluster(sum(map(len, groups)))
    objects = [
        part for group in groups for part in _split(group, positions, min_size, options.strays)
    ]
    labels = np.zeros(len(matches), np.int32)
    for label, members in enumerate(sorted(objects, key=len, reverse=True), start=1):
        labels[members] = label
    return _pairs.findings(features, matches, labels, Sweep(subgraphs, labels, matches))


def _unite(subgraphs: Sequence[Subgraph], matches: Ints, min_size: int) -> list[Ints]:
    """An object shows at several scales: subgraphs join the group that holds enough of them.

    A feature serves the first subgraph that uses it, which rules out its other candidates.
    """
    owners = np.zeros(len(matches), np.int32)
    used = np.zeros((matches.max(initial=0) + 1, 2), bool)
    for subgraph in subgraphs:
        members = subgraph.members
        free = members[~used[matches[members], [0, 1]].any(axis=1)]
        shares = np.bincount(owners[members], minlength=2)[1:]
        if 3 * shares.max() >= len(members):
            owners[free] = shares.argmax() + 1
        elif len(free) >= min_size:
            owners[free] = owners.max() + 1
        used[matches[owners > 0], [0, 1]] = True
    labels = range(1, owners.max(initial=0) + 1)
    return [np.flatnonzero(owners == label).astype(np.int32) for label in labels]


def _split(group: Ints, positions: Doubles, min_size: int, strays: float) -> list[Ints]:
    """Objects that share a scale and a motion can only be told apart by the space between them."""
    linkage = hierarchy.linkage(hierarchy.forsyth(positions[group], threads=1))
    labels = hierarchy.robust_cut(
        linkage, min_size=min_size, strays=strays, min_gap=_SPLIT_GAP, forsyth=True
    ).labels
    return [group[labels == label] for label in range(1, labels.max() + 1)]
