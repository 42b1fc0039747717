"""Matrices in the (min, max) dioid: the definition that the fast routes are tested against."""

import numpy as np

from .. import _core
from .._util.arrays import Doubles
from .._util.checks import check_integer
from ..runtime import thread_count
from ._matrices import MatrixLike, checked, dense


def dioid_product(a: MatrixLike, b: MatrixLike, *, threads: int | None = None) -> Doubles:
    """The matrix product with min in place of the sum and max in place of the product.

    Parameters
    ----------
    a, b : (n, k) and (k, m) arrays or SciPy sparse matrices
        Values from 0 to infinity. An absent sparse entry is infinity, or 0 on the diagonal of a
        square matrix.
    threads : int, optional
        By default, all cores.

    Returns
    -------
    (n, m) array
        Entry (i, j) is the least, over k, of ``max(a[i, k], b[k, j])``.
    """
    first, second = checked(a, square=False), checked(b, "b", square=False)
    if first.shape[1] != second.shape[0]:
        raise ValueError(f"cannot multiply matrices of shapes {first.shape} and {second.shape}")
    return _core.hierarchy.product(dense(first), dense(second), thread_count(threads))


def dioid_power(a: MatrixLike, exponent: int, *, threads: int | None = None) -> Doubles:
    """The :func:`dioid_product` of ``exponent`` copies of ``a``, by repeated squaring.

    Parameters
    ----------
    a : (n, n) array or SciPy sparse matrix
    exponent : int
        0 gives the identity: 0 on the diagonal and infinity elsewhere.
    threads : int, optional
        By default, all cores.

    Returns
    -------
    (n, n) array
        If the diagonal of ``a`` is 0, entry (i, j) is the weight of the heaviest link on the best
        chain of at most ``exponent`` links from i to j.
    """
    check_integer("exponent", exponent, 0)
    base, workers = dense(checked(a)), thread_count(threads)
    if exponent == 0:
        return np.where(np.eye(len(base), dtype=bool), 0, np.inf)
    power = base.copy()
    for bit in f"{exponent:b}"[1:]:
        power = _core.hierarchy.product(power, power, workers)
        if bit == "1":
            power = _core.hierarchy.product(power, base, workers)
    return power
