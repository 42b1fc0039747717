"""Options of the two methods that compare a pair of images."""

from dataclasses import dataclass, field

from .._util.checks import check_choice, check_integer, check_number


@dataclass(frozen=True, kw_only=True)
class _PairOptions:
    xi: float = field(
        default=0.5, metadata={"help": "Match descriptors nearer than this, at unit length."}
    )
    min_matches: int | None = field(
        default=None,
        metadata={"help": "The fewest matches of an object. Default: a sixth of all, from 3 to 8."},
    )
    max_matches: int = field(
        default=2000, metadata={"help": "Keep at most so many matches, nearest descriptors first."}
    )
    strays: float = field(
        default=2.0,
        metadata={"help": "Beside m matches, ignore clusters of under this times the root of m."},
    )

    def __post_init__(self) -> None:
        check_number("xi", self.xi, 0, 6, above=True)
        if self.min_matches is not None:
            check_integer("min_matches", self.min_matches, 1)
        check_integer("max_matches", self.max_matches, 1, 10_000)
        check_number("strays", self.strays, 0, 1e6)


@dataclass(frozen=True, kw_only=True)
class BouzaOptions(_PairOptions):
    cut: str = field(
        default="robust",
        metadata={"help": "How to cut the dendrogram: robust, or the paper's widest-gap."},
    )
    cluster: str = field(
        default="both",
        metadata={"help": "Whose keypoints to cluster: both images', the first's or the second's."},
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_choice("cut", self.cut, ("robust", "widest-gap"))
        check_choice("cluster", self.cluster, ("both", "first", "second"))


@dataclass(frozen=True, kw_only=True)
class WangMaOptions(_PairOptions):
    max_scale: float = field(
        default=4.0, metadata={"help": "Sweep the scale from the inverse of this up to this."}
    )
    scale_step: float = field(default=1.03, metadata={"help": "The ratio of successive scales."})
    rank: int | None = field(
        default=None,
        metadata={"help": "The n of n-ranking. Default: a fiftieth of the matches, at least 3."},
    )
    gamma_floor: float = field(
        default=1.5, metadata={"help": "The least width of a node's Gaussian, in pixels."}
    )
    nu: float = field(
        default=0.15, metadata={"help": "The least average link weight of a subgraph."}
    )
    iterations: int = field(
        default=50, metadata={"help": "The most steps of the replicator dynamics."}
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        check_number("max_scale", self.max_scale, 1, 100)
        check_number("scale_step", self.scale_step, 1.001, 100)
        if self.rank is not None:
            check_integer("rank", self.rank, 1)
        check_number("gamma_floor", self.gamma_floor, 1e-6, 1e6)
        check_number("nu", self.nu, 0)
        check_integer("iterations", self.iterations, 1, 1000)
