from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes, Ints

_Partition = tuple[Bytes, Ints, Bytes, int]  # branches, starts, centres, beam
_Tables = tuple[Ints, Ints, Ints]  # image, feature, distance

def simd_level() -> str: ...
def nearest(
    queries: Bytes, base: Bytes, k: int, permutation: Bytes | None, threads: int, /
) -> _Tables: ...
def merge(a: _Tables, b: _Tables, /) -> _Tables: ...
def train(
    sample: Bytes, branches: int, cells: int, threads: int, /
) -> tuple[Bytes, Ints, Bytes]: ...
def assign(partition: _Partition, descriptors: Bytes, threads: int, /) -> Ints: ...
def probe(partition: _Partition, queries: Bytes, probes: int, threads: int, /) -> Ints: ...
def cosets(
    descriptors: Sequence[Bytes], limit: int, recall: float | None, max_pairs: int, threads: int, /
) -> tuple[NDArray[np.int64], Ints, Ints]: ...

class Shard:
    def __init__(
        self,
        partition: _Partition,
        descriptors: Sequence[Bytes],
        cells: Sequence[Ints],
        images: Sequence[int],
        /,
    ) -> None: ...
    def search(
        self,
        queries: Sequence[Bytes],
        images: Sequence[int],
        k: int,
        probes: int,
        permutation: Bytes | None,
        hidden: Bytes,
        threads: int,
        /,
    ) -> _Tables: ...
