from .._util.arrays import Floats, Ints

def strong_subgraphs(
    matches: Floats,
    scales: Floats,
    *,
    rank: int,
    floor: float,
    threshold: float,
    min_size: int,
    iterations: int,
    threads: int,
) -> list[tuple[float, float, Ints]]: ...
