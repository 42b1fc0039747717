"""Ways to choose one partition from a dendrogram."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from .. import _core
from .._util.arrays import Doubles, Flags, Ints, numeric_rows
from .._util.checks import check_flag, check_integer, check_number

_CLEAR_RATIO = 4  # gaps this wide are all as good, and the lowest is taken
_REACH = 3  # a single cluster takes in what lies within so many times its own spacing
_LEAST_COVER = 0.25  # of the nodes: clusters that hold less are only the densest spots


@dataclass(frozen=True, eq=False)
class Cut:
    """A partition of a dendrogram's nodes.

    Attributes
    ----------
    height : float
        Merges up to this height are made.
    labels : (n,) array
        The cluster of each node, from 1 in order of falling size, or 0 for a stray.
    """

    height: float
    labels: Ints


def widest_gap_cut(linkage: ArrayLike) -> Cut:
    """Bouza and Cernuschi-Frías's rule: cut where two successive merge heights differ most.

    One stray point is enough to fool it, and it splits even a single blob; see :func:`robust_cut`.

    Parameters
    ----------
    linkage : (n - 1, 4) array
        A linkage matrix. One of no rows stands for a single node.

    Returns
    -------
    Cut
        In the middle of the gap, or at the top if all merges have one height. It has no strays.
    """
    merges = _checked(linkage)
    heights = np.unique(merges[:, 2])
    if len(heights) < 2:
        height = float(heights.max(initial=0))
    else:
        gap = np.diff(heights).argmax()
        low, high = heights[gap : gap + 2]
        height = float(min(low / 2 + high / 2, np.nextafter(high, 0)))
    return Cut(height, _labels(merges, height))


def robust_cut(
    linkage: ArrayLike,
    *,
    min_size: int | None = None,
    strays: float = 2.0,
    min_gap: float = 1.5,
    forsyth: bool = False,
) -> Cut:
    """Cut in the widest gap between merges of two sizeable clusters, or not at all.

    Merges that only add strays are passed over. Gaps are ratios of heights, so the unit does not
    matter, and the smaller a cluster, the wider the gap that must set it apart. If no gap is wide
    enough, the answer is one cluster.

    Parameters
    ----------
    linkage : (n - 1, 4) array
        A linkage matrix. One of no rows stands for a single node.
    min_size : int, optional
        Smaller clusters are strays. By default a sixth of the nodes, but from 3 to 8.
    strays : float
        Beside a cluster of m nodes, one of fewer than ``strays * sqrt(m)`` and fewer than ``m / 5``
        is stray too. 0 leaves it all to ``min_size``.
    min_gap : float
        The least ratio of heights that is a gap, even between large clusters.
    forsyth : bool
        Say True if the heights come from :func:`forsyth`, which are not in proportion to distances.

    Returns
    -------
    Cut
    """
    merges = _checked(linkage)
    min_size = least_cluster(len(merges) + 1) if min_size is None else min_size
    check_integer("min_size", min_size, 1)
    check_number("strays", strays, 0, 1e6)
    check_number("min_gap", min_gap, 1, 1e6)
    check_flag("forsyth", forsyth)
    heights = merges[:, 2]
    if forsyth and heights.max(initial=0) > 1:
        raise ValueError("linkage has heights above 1, which forsyth cannot have given")
    lengths = np.sqrt(heights / np.maximum(1 - heights, 1e-16)) if forsyth else heights

    def sizeable(size: Doubles, beside: Doubles) -> Flags:
        return (size >= min_size) & (size >= np.minimum(strays * np.sqrt(beside), beside / 5))

    sides = np.sort(_sizes(merges)[merges[:, :2].astype(np.intp)], axis=1)
    major = np.flatnonzero(sizeable(sides[:, 0], sides[:, 1]))
    length = _choose_length(merges, lengths, major, min_size, min_gap)
    height = length**2 / (1 + length**2) if forsyth else length
    labels = _labels(merges, height)
    sizes = np.bincount(labels).astype(float)
    labels[~sizeable(sizes, sizes.max())[labels]] = 0
    return Cut(height, labels)


def least_cluster(nodes: int) -> int:
    """The size below which a cluster among so many nodes is taken for chance."""
    return min(max(nodes // 6, 3), 8)


def _choose_length(
    merges: Doubles, lengths: Doubles, major: NDArray[np.intp], min_size: int, min_gap: float
) -> float:
    """Where to cut, given the rows that merge two sizeable clusters."""
    if len(merges) == 0:
        return 0.0
    children, sizes = merges[:, :2].astype(np.intp), _sizes(merges)
    held = np.where(sizes >= min_size, sizes, 0)
    cover = np.cumsum(held[len(merges) + 1 :] - held[children].sum(axis=1)) / sizes[-1]
    lowest = lengths[np.argmax(cover >= _LEAST_COVER)]
    formed = np.r_[np.zeros(len(merges) + 1), lengths][_cores(children, sizes)]

    # A gap ends at a major merge. It starts at the one before, once both sides have formed; a far
    # sparser side that forms only just in time is a swarm of strays, and is not waited for.
    ends = lengths[major]
    needed = np.maximum(1 + 2.5 / np.sqrt(sizes[children[major]].min(axis=1)), min_gap)
    early, late = np.sort(formed[children[major]], axis=1).T
    swarm = (late >= ends / needed) & (late / needed > early)
    starts = np.maximum(np.r_[0, ends][:-1], np.where(swarm, early, late)).clip(lowest)
    starts = np.where(starts > 0, starts, ends / (_CLEAR_RATIO * needed))
    wide = np.flatnonzero(ends / needed > starts)
    if len(wide) == 0:
        return _REACH * float(max(ends.max(initial=lowest), formed[-1]))
    starts, ends = starts[wide], ends[wide]
    middles = np.sqrt(starts) * np.sqrt(ends)
    covered = cover[np.searchsorted(lengths, middles, side="right") - 1]
    widths = np.log(ends) - np.log(starts)
    return float(
        middles[np.argmax(np.where(widths < np.log(_CLEAR_RATIO), widths * covered, np.inf))]
    )


def _cores(children: NDArray[np.intp], sizes: Doubles) -> list[int]:
    """For each cluster, its smallest part that holds more than half of it."""
    size, parent = sizes.tolist(), [0] * len(sizes)
    cores = list(range(len(children) + 1))
    for cluster, (first, second) in enumerate(children.tolist(), start=len(cores)):
        parent[first] = parent[second] = cluster
        core = cores[first if size[first] >= size[second] else second]
        while 2 * size[core] <= size[cluster]:
            core = parent[core]
        cores.append(core)
    return cores


def _sizes(merges: Doubles) -> Doubles:
    return np.concatenate([np.ones(len(merges) + 1), merges[:, 3]])


def _labels(merges: Doubles, height: float) -> Ints:
    nodes = len(merges) + 1
    made = merges[merges[:, 2] <= height, :2].astype(np.intp)
    top = np.arange(nodes + len(made))
    top[made] = nodes + np.arange(len(made))[:, None]
    while (top != top[top]).any():
        top = top[top]
    _, first, cluster, sizes = np.unique(
        top[:nodes], return_index=True, return_inverse=True, return_counts=True
    )
    return (np.argsort(np.lexsort((first, -sizes))) + 1)[cluster].astype(np.int32)


def _checked(linkage: ArrayLike) -> Doubles:
    merges = np.ascontiguousarray(numeric_rows("linkage", linkage, 4), dtype=np.float64)
    if not _core.hierarchy.is_tree(merges):
        raise ValueError("linkage must merge each cluster once, and give the sizes of the merges")
    if (np.diff(merges[:, 2], prepend=0) < 0).any():
        raise ValueError("linkage must have heights that rise from 0")
    return merges
