from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._arrays import Bytes, Doubles, Floats, Ints

_View = tuple[Floats, Bytes, Ints, tuple[int, int], Bytes | None]
_Link = tuple[int, int, int, int, Doubles, Floats, Ints, Ints, Floats]
_Member = tuple[int, Ints, int, Doubles]
_Bond = tuple[int, int, int, float, bool]

PROPOSAL: np.dtype[Any]
REGION_CELL: int
ISOLATION_RANK: int

def bin_order(variant: int, /) -> list[int]: ...
def propose(image: int, keypoints: Floats, matches: Ints, matched: Floats, /) -> NDArray[Any]: ...
def verify(
    a: int, view_a: _View, b: int, view_b: _View, guesses: NDArray[Any], /
) -> list[_Link]: ...
def group(
    sizes: Sequence[tuple[int, int]], links: Sequence[_Link], features: int, threads: int, /
) -> list[tuple[int, float, list[_Member], list[_Bond]]]: ...
def snap(polygon: Floats, pixels: Bytes, reach: float, /) -> Floats: ...
