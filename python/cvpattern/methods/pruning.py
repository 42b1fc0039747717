"""The stages of Yuan, Li, Fu, Wu and Huang that follow the co-sets.

"Common spatial pattern discovery by efficient candidate pruning", ICIP 2007. Features are numbered
as in the graph: through the images, in order.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .._core import pruning as _pruning
from .._util.arrays import Doubles, Flags, Floats, Ints, numeric_rows
from ..features import Features
from ..options.yuan import SCORES, YuanOptions
from ..runtime import thread_count
from .coset_graph import CosetGraph, feature_list, feature_starts

_Layout = tuple[Floats, Ints]
_Graph = tuple[NDArray[np.int64], Ints, Ints]


@dataclass(frozen=True, eq=False)
class Fusion:
    """Survivors gathered into regions, and regions into patterns.

    Attributes
    ----------
    region, pattern : (n,) int32 arrays
        For each feature, numbers from 0, or -1 for none. A region lies in one image. It is in no
        pattern if none of its groups matches a surviving group.
    matches : (m, 2) int32 array
        The centres of the matched groups that join regions: for each survivor, at most one
        partner in each other image.
    """

    region: Ints
    pattern: Ints
    matches: Ints


def spatial_groups(features: Features, k: int = YuanOptions.k) -> Ints:
    """Each feature of one image, followed by its ``k - 1`` nearest in the image plane.

    Returns
    -------
    (n, min(k, n)) int32 array
        Nearest first, with ties by index.
    """
    YuanOptions(k=k)
    if not isinstance(features, Features):
        raise TypeError(f"features must be one image's Features, not {type(features).__name__}")
    layout = features.keypoints, feature_starts([features])
    members = _pruning.spatial_groups(layout, np.ones(len(features), bool), k, 1)
    return members.reshape(len(features), min(k, len(features)))


def prune(
    features: Iterable[Features],
    graph: CosetGraph,
    *,
    k: int = YuanOptions.k,
    ratio: float = YuanOptions.ratio,
    score: str = YuanOptions.score,
    alpha: float | None = None,
    centres: ArrayLike | None = None,
    threads: int | None = None,
) -> Flags:
    """One round of pruning: which features have a spatial group that matches another.

    Parameters
    ----------
    features : list of Features
    graph : CosetGraph
        From :func:`cosets` on the same features.
    k : int
        The size of a spatial group. Members are drawn from all features, pruned ones too.
    ratio : float
        Two groups match when their score reaches ``ratio * k``, the paper's λ.
    score : {"bound", "tight", "exact"}
        "bound" is Eq. 3: the members of a group that have a match in the other. "tight" is the
        smaller of its two directions. "exact" is Eq. 2: the best one-to-one total of Eq. 1's
        weights. Each keeps a subset of what the one before keeps.
    alpha : float, optional
        For the exact score: see :meth:`CosetGraph.weights`.
    centres : (n,) bool array, optional
        The features still in play, such as an earlier round's survivors. Those with an empty
        co-set never are.
    threads : int, optional

    Returns
    -------
    (n,) bool array
        True for the features that stay.
    """
    options = YuanOptions(k=k, ratio=ratio, score=score, alpha=alpha)
    layout = _layout(features, graph)
    in_play = graph.matched if centres is None else _in_play("centres", centres, graph)
    kept = np.zeros_like(in_play)
    kept[_match(layout, graph, in_play, options, 1, threads)[:, 0]] = True
    return kept


def prune_rounds(
    features: Iterable[Features],
    graph: CosetGraph,
    sizes: Iterable[int],
    *,
    ratio: float = YuanOptions.ratio,
    score: str = YuanOptions.score,
    alpha: float | None = None,
    threads: int | None = None,
) -> list[Flags]:
    """The survivors of each round of :func:`prune`, run with each k of ``sizes`` in turn.

    Only a single round is provably safe: a later one no longer sees the centres pruned before.
    """
    images = feature_list(features)
    rounds: list[Flags] = []
    kept = None
    for k in sizes:
        kept = prune(
            images, graph, k=k, ratio=ratio, score=score, alpha=alpha, centres=kept, threads=threads
        )
        rounds.append(kept)
    return rounds


def group_scores(
    features: Iterable[Features],
    graph: CosetGraph,
    pairs: ArrayLike,
    *,
    k: int = YuanOptions.k,
    score: str = "exact",
    alpha: float | None = None,
    threads: int | None = None,
) -> Doubles:
    """The score of the groups around each (q, p) of the (m, 2) ``pairs``. See :func:`prune`."""
    options = YuanOptions(k=k, score=score, alpha=alpha)
    layout = _layout(features, graph)
    numbers = numeric_rows("pairs", pairs, 2)
    if not np.isin(numbers, np.arange(graph.starts[-1])).all():
        raise ValueError(f"pairs must hold numbers of features, below {graph.starts[-1]}")
    return _pruning.score_groups(
        layout,
        _arrays(graph),
        numbers.astype(np.int32),
        _scoring(graph, options),
        thread_count(threads),
    )


def fuse(
    features: Iterable[Features],
    graph: CosetGraph,
    kept: ArrayLike,
    *,
    k: int = YuanOptions.k,
    ratio: float = YuanOptions.ratio,
    score: str = YuanOptions.score,
    alpha: float | None = None,
    threads: int | None = None,
) -> Fusion:
    """Gather the survivors ``kept`` into regions and patterns. The options are :func:`prune`'s.

    Two survivors share a region when one is in the other's spatial group. Two regions share a
    pattern when groups of theirs match in both directions: Eq. 3 alone lets a run of like
    features, as along an edge, match a single one and so tie unrelated objects together.
    """
    options = YuanOptions(
        k=k, ratio=ratio, score="tight" if score == "bound" else score, alpha=alpha
    )
    layout = _layout(features, graph)
    alive = _in_play("kept", kept, graph)
    counts = np.diff(graph.starts)
    sizes = np.minimum(counts, k).repeat(counts)[alive]
    members = _pruning.spatial_groups(layout, alive, k, thread_count(threads))
    near = np.column_stack([np.flatnonzero(alive).astype(np.int32).repeat(sizes), members])
    near = near[alive[members]]
    matches = _match(layout, graph, alive, options, len(counts) + 1, threads)
    regions = _pruning.components(len(alive), near)
    patterns = _pruning.components(len(alive), regions[matches])[regions]
    linked = np.isin(regions, regions[matches])
    return Fusion(_renumbered(regions, alive), _renumbered(patterns, linked), matches)


def _layout(features: Iterable[Features], graph: CosetGraph) -> _Layout:
    images = feature_list(features)
    if not isinstance(graph, CosetGraph):
        raise TypeError(f"graph must come from cosets(), not be a {type(graph).__name__}")
    if not np.array_equal(graph.starts, feature_starts(images)):
        raise ValueError("graph was made from other features, or from another order of them")
    return np.vstack([np.empty((0, 4), np.float32), *(f.keypoints for f in images)]), graph.starts


def _in_play(name: str, value: ArrayLike, graph: CosetGraph) -> Flags:
    flags, matched = np.asarray(value), graph.matched
    if flags.dtype != bool or flags.shape != matched.shape:
        raise ValueError(
            f"{name} must be a bool array of shape {matched.shape}, "
            f"not {flags.dtype} of shape {flags.shape}"
        )
    return np.where(flags, matched, False)


def _arrays(graph: CosetGraph) -> _Graph:
    return graph.indptr, graph.indices, graph.squared_distances


def _scoring(graph: CosetGraph, options: YuanOptions) -> tuple[int, int, float]:
    return options.k, SCORES.index(options.score), graph._alpha(options.alpha)


def _match(
    layout: _Layout,
    graph: CosetGraph,
    centres: Flags,
    options: YuanOptions,
    partners: int,
    threads: int | None,
) -> Ints:
    threshold = options.ratio * options.k * (1 - 1e-12)  # 0.28 * 25 rounds to above 7
    scoring = _scoring(graph, options)
    return _pruning.match_groups(
        layout, _arrays(graph), centres, scoring, threshold, partners, thread_count(threads)
    )


def _renumbered(labels: Ints, chosen: Flags) -> Ints:
    numbers = np.full(len(labels), -1, np.int32)
    numbers[chosen] = np.unique(labels[chosen], return_inverse=True)[1]
    return numbers
