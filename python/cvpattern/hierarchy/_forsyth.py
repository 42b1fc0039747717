"""Bouza and Cernuschi-Frías's asymmetric dissimilarity between points."""

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._util.arrays import Doubles, numeric_rows
from ..runtime import thread_count


def forsyth(points: ArrayLike, *, threads: int | None = None) -> Doubles:
    """Turn distances into an asymmetric dissimilarity with the Forsyth function.

    ``A[i, j] = d² / (a[i]² + d²)``, where d is the Euclidean distance from i to j,
    ``a[i] = 2 max(m) - m[i]``, and ``m[i]`` is the distance from i to the nearest point that does
    not coincide with it (Eq. 3 and 4 of Bouza and Cernuschi-Frías).

    Parameters
    ----------
    points : (n, k) array
        In the paper: x, y, scale and orientation.
    threads : int, optional
        By default, all cores.

    Returns
    -------
    (n, n) array
        Values from 0, for coincident points, to 1. They do not depend on the unit of length.
    """
    shape = np.shape(points)
    if len(shape) != 2:
        raise ValueError(f"points must have shape (n, k), not {shape}")
    vectors = numeric_rows("points", points, shape[1]).astype(np.float64)
    _, exponent = np.frexp(np.abs(vectors).max(initial=0))  # so that no square overflows
    return _core.hierarchy.forsyth(np.ldexp(vectors, -exponent), thread_count(threads))
