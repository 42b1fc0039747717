"""Array types and checks shared by the public functions."""

import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray

Bytes = NDArray[np.uint8]
Flags = NDArray[np.bool_]
Floats = NDArray[np.float32]
Doubles = NDArray[np.float64]
Ints = NDArray[np.int32]

MAX_COORDINATE = 1e9


def aligned_empty(shape: tuple[int, ...], dtype: DTypeLike) -> NDArray[Any]:
    """An array that starts at a cache line, so that a descriptor takes two of them, not three."""
    room = np.empty(math.prod(shape) * np.dtype(dtype).itemsize + 64, np.uint8)
    return np.ndarray(shape, dtype, room, -room.ctypes.data % 64)


def numeric_rows(name: str, value: ArrayLike, columns: int) -> NDArray[np.number]:
    """``value`` as an (n, columns) array of finite real numbers."""
    array = np.asarray(value)
    if array.dtype.kind not in "iuf":
        raise TypeError(f"{name} must hold real numbers, not dtype {array.dtype}")
    if array.shape == (0,):
        array = array.reshape(0, columns)
    if array.ndim != 2 or array.shape[1] != columns:
        raise ValueError(f"{name} must have shape (n, {columns}), not {array.shape}")
    if array.dtype.kind == "f" and not np.isfinite(array).all():
        row = np.flatnonzero(~np.isfinite(array).all(axis=1))[0]
        raise ValueError(f"{name} holds NaN or infinity, first in row {row}")
    return array


def coordinates(name: str, value: ArrayLike, columns: int) -> Doubles:
    """``value`` as a contiguous (n, columns) array of numbers small enough to be pixels."""
    array = np.ascontiguousarray(numeric_rows(name, value, columns), dtype=np.float64)
    if (np.abs(array) > MAX_COORDINATE).any():
        raise ValueError(f"{name} holds values beyond ±{MAX_COORDINATE:g}, too large for pixels")
    return array
