"""After Wang and Ma: subgraphs of matches whose distances all change by one scale."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from .. import _core, hierarchy
from .._util.arrays import Doubles, Ints
from ..features import Features
from ..hierarchy._cuts import least_cluster
from ..options.pairs import WangMaOptions
from ..results.model import Findings
from . import _pairs

_CANDIDATES = 2  # matches of one feature
_SPLIT_GAP = 3  # matches that move as one are parted only by a clear gap
_LEAST_TO_SPLIT = 5  # among fewer points, any spacing is as likely as another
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
    steps = math.ceil(math.log(options.max_scale, options.scale_step))
    found = _core.pairs.strong_subgraphs(
        positions.astype(np.float32),
        (options.scale_step ** np.arange(-steps, steps + 1.0)).astype(np.float32),
        rank=options.rank or max(len(matches) // 50, 3),
        floor=options.gamma_floor,
        threshold=options.nu,
        min_size=options.min_matches or least_cluster(len(matches)),
        iterations=options.iterations,
        threads=threads,
    )
    found.sort(key=lambda subgraph: -subgraph[1] * len(subgraph[2]))
    direction = 1 if order[0] == 0 else -1
    subgraphs = tuple(
        Subgraph((scale * units[1] / units[0]) ** direction, weight, members)
        for scale, weight, members in found
    )

    objects = _objects(subgraphs, matches, positions, options)
    labels = np.zeros(len(matches), np.int32)
    for label, members in enumerate(sorted(objects, key=len, reverse=True), start=1):
        labels[members] = label
    return _pairs.findings(features, matches, labels, Sweep(subgraphs, labels, matches))


def _objects(
    subgraphs: Sequence[Subgraph], matches: Ints, positions: Doubles, options: WangMaOptions
) -> list[Ints]:
    """An object shows at several scales: each part of a subgraph joins the one that it overlaps.

    Small subgraphs can span two objects unnoticed, so the unions are split once more. A feature
    serves the first object that takes it, which rules out its other candidates.
    """
    owners = np.zeros(len(matches), np.int32)
    holders = np.zeros((matches.max(initial=0) + 1, 2), np.int32)  # of each image's features

    def held_by(members: Ints) -> Ints:
        return np.asarray(holders[matches[members], [0, 1]].max(axis=1))

    for subgraph in subgraphs:
        if held_by(subgraph.members).all():
            continue
        for part in _split(subgraph.members, positions, options):
            held = held_by(part)
            free, shares = part[held == 0], np.bincount(held, minlength=2)[1:]
            min_size = options.min_matches or least_cluster(int(np.count_nonzero(owners)))
            if 3 * shares.max() >= len(part):
                owners[free] = shares.argmax() + 1
            elif len(free) >= min_size:
                owners[free] = owners.max() + 1
            holders[matches[free], [0, 1]] = owners[free, None]
    groups = (np.flatnonzero(owners == label + 1) for label in range(owners.max(initial=0)))
    return [*_split(group.astype(np.int32), positions, options) for group in groups]


def _split(members: Ints, positions: Doubles, options: WangMaOptions) -> list[Ints]:
    """Objects that share a scale and a motion can only be told apart by the space between them."""
    if len(members) < _LEAST_TO_SPLIT:
        return [members]
    linkage = hierarchy.linkage(hierarchy.forsyth(positions[members], threads=1), threads=1)
    labels = hierarchy.robust_cut(
        linkage,
        min_size=options.min_matches,
        strays=options.strays,
        min_gap=_SPLIT_GAP,
        forsyth=True,
    ).labels
    return [members[labels == label] for label in range(1, labels.max() + 1)]
