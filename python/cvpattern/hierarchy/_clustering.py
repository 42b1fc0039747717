"""The clustering methods of Carlsson, Mémoli, Ribeiro and Segarra."""

import sys

import numpy as np

from .. import _core
from .._util.arrays import Doubles
from .._util.checks import check_choice, check_integer
from ..runtime import thread_count
from ._dioid import dioid_power
from ._matrices import Entries, MatrixLike, checked

METHODS = ("nonreciprocal", "reciprocal", "semi-reciprocal", "unilateral", "directed")


def linkage(
    a: MatrixLike,
    method: str = "nonreciprocal",
    *,
    t: int | None = None,
    threads: int | None = None,
) -> Doubles:
    """Cluster an asymmetric network into a dendrogram.

    Parameters
    ----------
    a : (n, n) array or SciPy sparse matrix
        ``a[i, j]`` is the dissimilarity from i to j, from 0 to infinity. An absent sparse entry or
        a masked one is infinity; a stored 0 is 0. The diagonal is ignored.
    method : {"nonreciprocal", "reciprocal", "semi-reciprocal", "unilateral"}
        Nodes merge at the least height h at which a chain joins them whose every step is:

        - nonreciprocal: a link of weight at most h, with any such chain leading back;
        - reciprocal: a link of weight at most h in both directions;
        - semi-reciprocal: a chain of at most ``t`` nodes and weight at most h in both directions;
        - unilateral: a link of weight at most h in either direction.
    t : int, optional
        For "semi-reciprocal" only: 2 is reciprocal, n or more nonreciprocal. By default 3.
    threads : int, optional
        For the matrix power of dense semi-reciprocal clustering. By default, all cores.

    Returns
    -------
    (n - 1, 4) array
        SciPy's linkage matrix, for its ``dendrogram`` and ``fcluster``. Parts that never meet
        merge at twice the greatest height of a true merge, or at 1 if none is above 0.

    Examples
    --------
    >>> linkage([[0, 1, 9], [9, 0, 2], [3, 9, 0]])[:, 2]
    array([3., 3.])
    """
    hops = _hops(method, t)
    if method == "directed":
        raise ValueError(
            "method 'directed' has no linkage matrix, as its result is not symmetric: "
            "call ultrametric(a, 'directed')"
        )
    merges = _merges(checked(a), method, hops, thread_count(threads))
    heights = merges[:, 2]
    apart = np.isinf(heights)
    heights[apart] = min(2 * float(heights[~apart].max(initial=0)) or 1, sys.float_info.max)
    return merges


def ultrametric(
    a: MatrixLike,
    method: str = "nonreciprocal",
    *,
    t: int | None = None,
    threads: int | None = None,
) -> Doubles:
    """The height at which each two nodes of an asymmetric network first share a cluster.

    Parameters
    ----------
    a, t, threads
        As for :func:`linkage`.
    method : str
        One of those of :func:`linkage`, or "directed" for directed single linkage: the weight of
        the heaviest link on the best chain from i to j, which is not symmetric.

    Returns
    -------
    (n, n) array
        Dense, even for sparse input. Nodes that never meet are at infinity.
    """
    hops, matrix, workers = _hops(method, t), checked(a), thread_count(threads)
    size = matrix.shape[0]
    if method != "directed":
        return _core.hierarchy.ultrametric(_merges(matrix, method, hops, workers), size, workers)
    if isinstance(matrix, Entries):
        return _core.hierarchy.closure(matrix.network()).reshape(size, size)
    return _core.hierarchy.closure(_core.hierarchy.network_of(matrix)).reshape(size, size)


def _hops(method: str, t: int | None) -> int:
    """The most links that a chain back may have, in the two methods that limit them."""
    check_choice("method", method, METHODS)
    if t is None:
        return 2 if method == "semi-reciprocal" else 1
    if method != "semi-reciprocal":
        raise ValueError(f"t is an option of 'semi-reciprocal', not of {method!r}")
    check_integer("t", t, 2)
    return t - 1


def _merges(matrix: Doubles | Entries, method: str, hops: int, threads: int) -> Doubles:
    """The linkage matrix, with infinite heights."""
    core = _core.hierarchy
    if method == "semi-reciprocal" and hops >= matrix.shape[0] - 1:
        method = "nonreciprocal"
    if isinstance(matrix, Entries):
        if method == "nonreciprocal":
            return core.nonreciprocal_linkage(matrix.network())
        if method == "unilateral":
            return core.single_linkage(matrix.network())
        return core.semi_reciprocal_linkage(matrix.network(), hops)

    # On a symmetric matrix all methods agree, and none changes when a matrix is transposed.
    if method == "semi-reciprocal":
        looped = np.where(np.eye(len(matrix), dtype=bool), 0, matrix)
        matrix = dioid_power(looped, hops, threads=threads)
    if method != "nonreciprocal":
        matrix = (np.minimum if method == "unilateral" else np.maximum)(matrix, matrix.T)
    return core.nonreciprocal_linkage(core.thin(matrix.T if matrix.flags.f_contiguous else matrix))
