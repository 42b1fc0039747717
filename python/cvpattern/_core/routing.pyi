from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes, Ints

_Keys = NDArray[np.uint64]
_Starts = NDArray[np.uintp]

POSTING_BYTES: int
NO_KEY: int

def postings(descriptors: Bytes, slots: Ints, features: Ints, /) -> Bytes: ...
def are_intact(pieces: Sequence[bytes | Bytes], /) -> bool: ...
def route(probed: Ints, first: int, last: int, /) -> tuple[Ints, _Starts, Ints]: ...
def scan(
    queries: Bytes,
    images: Ints,
    starts: _Starts,
    visitors: Ints,
    cells: Ints,
    counts: Ints,
    pieces: Sequence[bytes | Bytes],
    bases: Ints,
    hidden: Bytes,
    keys: _Keys,
    /,
) -> None: ...
def merge_keys(queries: Ints, found: _Keys, keys: _Keys, /) -> None: ...

class Numbering:
    def __init__(self, counts: Ints, /) -> None: ...
    def spell_out(self, keys: _Keys, /) -> tuple[Ints, Ints, Ints]: ...
