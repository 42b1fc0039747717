"""The co-set graph of Yuan et al.: which features of different images look alike."""

import math
import os
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from .._core import search as _search
from .._util.arrays import Doubles, Flags, Ints
from ..features import Features
from ..options.yuan import YuanOptions
from ..runtime import thread_count

_MEMORY_LIMIT = Path("/sys/fs/cgroup/memory.max")
_BYTES_PER_PAIR = 128  # four times the most that building the graph takes
_FARTHEST = 4096.0  # beyond any two descriptors


@dataclass(frozen=True, eq=False, repr=False)
class CosetGraph:
    """A symmetric graph in compressed rows. Features are numbered through the images in order.

    The co-set of feature ``q`` is ``indices[indptr[q]:indptr[q + 1]]``, in ascending order.

    Attributes
    ----------
    indptr : (n + 1,) int64 array
    indices : (m,) int32 array
    squared_distances : (m,) int32 array
        Exact, for each entry of ``indices``.
    starts : (images + 1,) int32 array
        Image ``i`` owns the features from ``starts[i]`` to ``starts[i + 1]``.
    epsilon : float
    """

    indptr: NDArray[np.int64]
    indices: Ints
    squared_distances: Ints
    starts: Ints
    epsilon: float

    def __repr__(self) -> str:
        return f"<CosetGraph: {len(self.indices) // 2} pairs of {len(self.indptr) - 1} features>"

    @cached_property
    def distances(self) -> Doubles:
        """The Euclidean distance for each entry of ``indices``: at most ``epsilon``."""
        return np.sqrt(self.squared_distances, dtype=np.float64)

    @property
    def matched(self) -> Flags:
        """For each feature, whether its co-set has a member: the paper's D¹."""
        return np.diff(self.indptr) > 0

    def weights(self, alpha: float | None = None) -> Doubles:
        """Eq. 1 for each entry of ``indices``: ``exp(-distance**2 / alpha)``.

        The paper gives no ``alpha``. The default, ``(2 * epsilon)**2``, keeps weights above 0.77.
        """
        return np.exp(self.squared_distances / -self._alpha(alpha), dtype=np.float64)

    def _alpha(self, alpha: float | None) -> float:
        YuanOptions(alpha=alpha)
        return max(2 * min(self.epsilon, _FARTHEST), 1.0) ** 2 if alpha is None else float(alpha)


def cosets(
    features: Iterable[Features],
    *,
    epsilon: float = YuanOptions.epsilon,
    search: str = YuanOptions.search,
    recall: float = YuanOptions.recall,
    threads: int | None = None,
) -> CosetGraph:
    """Join the features of different images whose descriptors are within ``epsilon``.

    Parameters
    ----------
    features : list of Features
        One for each image.
    epsilon : float
        The greatest Euclidean distance, inclusive, between SIFT descriptors of norm 512.
    search : {"exact", "lsh"}
        "lsh" hashes the descriptors. It misses some pairs, never adds one, and is the faster
        only for large sets.
    recall : float
        With "lsh", the chance of finding a pair at distance ``epsilon``. Nearer pairs fare better.
    threads : int, optional
        By default, all the cores available. The graph does not depend on it.

    Raises
    ------
    ValueError
        If so many pairs match that the graph would take over a quarter of the memory.
    """
    YuanOptions(epsilon=epsilon, search=search, recall=recall)
    images = feature_list(features)
    radius = min(float(epsilon), _FARTHEST)
    limit = round(radius**2)
    limit -= math.sqrt(limit) > radius
    arrays = _search.cosets(
        [image.descriptors for image in images],
        limit,
        recall if search == "lsh" else None,
        _memory() // _BYTES_PER_PAIR,
        thread_count(threads),
    )
    return CosetGraph(*arrays, feature_starts(images), float(epsilon))


def feature_list(features: Iterable[Features]) -> list[Features]:
    """``features`` as a checked list."""
    images = list(features) if isinstance(features, Iterable) else None
    if images is None or not all(isinstance(image, Features) for image in images):
        raise TypeError("features must be a list of Features, one for each image: see extract()")
    return images


def feature_starts(images: list[Features]) -> Ints:
    """The number of each image's first feature, and then the total."""
    return np.cumsum([0, *map(len, images)], dtype=np.int32)


def _memory() -> int:
    """The bytes that the machine and the container allow."""
    physical = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE")
    limit = _MEMORY_LIMIT.read_text().strip() if _MEMORY_LIMIT.exists() else "max"
    return physical if limit == "max" else min(physical, int(limit))
