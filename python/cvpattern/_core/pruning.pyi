import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Doubles, Flags, Floats, Ints

_Layout = tuple[Floats, Ints]  # keypoints, starts
_Graph = tuple[NDArray[np.int64], Ints, Ints]  # indptr, indices, squared distances
_Scoring = tuple[int, int, float]  # k, score, alpha

def spatial_groups(layout: _Layout, centres: Flags, k: int, threads: int, /) -> Ints: ...
def match_groups(
    layout: _Layout,
    graph: _Graph,
    centres: Flags,
    scoring: _Scoring,
    threshold: float,
    partners: int,
    threads: int,
    /,
) -> Ints: ...
def score_groups(
    layout: _Layout, graph: _Graph, pairs: Ints, scoring: _Scoring, threads: int, /
) -> Doubles: ...
def components(count: int, pairs: Ints, /) -> Ints: ...
