"""Checked dissimilarity matrices, dense or sparse. SciPy itself is never imported."""

from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike

from .. import _core
from .._util.arrays import Doubles, Ints


@runtime_checkable
class SciPySparse(Protocol):
    """A SciPy sparse array or matrix, of any format."""

    def tocsr(self, copy: bool = ...) -> Any: ...


MatrixLike = ArrayLike | SciPySparse


@dataclass(frozen=True)
class Entries:
    """The stored entries of a sparse matrix."""

    shape: tuple[int, int]
    rows: Ints
    columns: Ints
    values: Doubles

    def network(self) -> _core.hierarchy.Network:
        return _core.hierarchy.Network(self.shape[0], self.rows, self.columns, self.values)


def checked(matrix: MatrixLike, name: str = "a", *, square: bool = True) -> Doubles | Entries:
    """``matrix`` as doubles from 0 to infinity. Dense doubles are not copied."""
    given: Any = matrix if isinstance(matrix, SciPySparse) else np.asanyarray(matrix)
    if given.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers, not dtype {given.dtype}")
    if given.ndim != 2 or (square and given.shape[0] != given.shape[1]):
        kind = "a square matrix" if square else "a matrix"
        raise ValueError(f"{name} must be {kind}, not of shape {given.shape}")
    if isinstance(given, SciPySparse):
        entries = _entries(given)
        _check_values(name, entries.values)
        return entries
    values = np.asarray(np.ma.filled(given.astype(np.float64, copy=False), np.inf))
    _check_values(name, values)
    return values


def dense(matrix: Doubles | Entries) -> Doubles:
    """Absent entries become infinity, or 0 on the diagonal of a square matrix."""
    if not isinstance(matrix, Entries):
        return np.ascontiguousarray(matrix)
    values = np.full(matrix.shape, np.inf)
    if matrix.shape[0] == matrix.shape[1]:
        np.fill_diagonal(values, 0)
    values[matrix.rows, matrix.columns] = matrix.values
    return values


def _entries(matrix: SciPySparse) -> Entries:
    compressed = matrix.tocsr()
    if not compressed.has_canonical_format:
        compressed = compressed.copy()
        compressed.sum_duplicates()
    listed = compressed.tocoo(copy=False)
    return Entries(
        listed.shape,
        np.ascontiguousarray(listed.row, np.int32),
        np.ascontiguousarray(listed.col, np.int32),
        np.ascontiguousarray(listed.data, np.float64),
    )


def _check_values(name: str, values: Doubles) -> None:
    least = values.min(initial=0)  # NaN if there is one
    if np.isnan(least):
        raise ValueError(f"{name} holds NaN; use infinity for an absent link")
    if least < 0:
        raise ValueError(f"{name} holds negative values, down to {least:g}")
