from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Bytes, Doubles, Floats, Ints

_Picture = tuple[Floats, Bytes, Ints, tuple[int, int], Bytes | None, bool, bool, bool]
_Link = tuple[int, int, int, int, Doubles, Floats, Ints, Ints, NDArray[Any]]
_Instance = tuple[int, Ints, int, Doubles, float]
_PatternLink = tuple[_Link, int, int, float]

CANDIDATE: np.dtype[Any]
EVIDENCE: np.dtype[Any]
PROPOSAL: np.dtype[Any]
REGION_CELL: int
MIN_VOTES: int
BURSTY_ISOLATION: int
ISOLATION_RANK: int
MIRRORED_SPECK: list[int]
SIGNATURE_ROWS: int

def bin_order(variant: int, /) -> list[int]: ...
def propose(picture: int, keypoints: Floats, candidates: NDArray[Any], /) -> NDArray[Any]: ...
def sign(pixels: Bytes, /) -> tuple[Bytes, Floats, Ints]: ...
def can_be_told(picture: _Picture, has_features: bool, /) -> bool: ...
def specks(
    pixels: Bytes, size: tuple[int, int], /
) -> list[tuple[Floats, NDArray[np.int8], Bytes, Doubles]]: ...
def propose_clones(
    places: Floats,
    waves: NDArray[np.int8],
    neighbours: Ints,
    distances: Ints,
    mirrored: bool,
    to_picture: Doubles,
    /,
) -> NDArray[Any]: ...
def verify(
    a: int,
    picture_a: _Picture,
    b: int,
    picture_b: _Picture,
    guesses: NDArray[Any],
    /,
    closer: Bytes | None = None,
) -> list[_Link]: ...
def group(
    sizes: Sequence[tuple[int, int]], links: Sequence[_Link], features: int, /
) -> list[tuple[float, list[_Instance], list[_PatternLink]]]: ...
def shared_edges(own: Bytes, overlays: Sequence[Bytes], region: Bytes, /) -> Bytes: ...
def snap(polygon: Floats, pixels: Bytes, reach: float, /) -> Floats: ...
