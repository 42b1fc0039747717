"""Options of Yuan et al.'s method."""

from dataclasses import dataclass, field

from .._util.checks import check_choice, check_integer, check_number

SEARCHES = ("exact", "lsh")
SCORES = ("bound", "tight", "exact")


@dataclass(frozen=True, kw_only=True)
class YuanOptions:
    """Options of ``method="yuan"``. The defaults of epsilon, k, ratio and score are the paper's."""

    epsilon: float = field(
        default=200.0,
        metadata={"help": "Greatest distance between matching SIFT descriptors, of norm 512."},
    )
    search: str = field(
        default="exact",
        metadata={"help": "How matches are found: exact, or lsh for large sets."},
    )
    recall: float = field(
        default=0.95,
        metadata={"help": "With lsh, the chance of finding a match at distance epsilon."},
    )
    k: int = field(default=25, metadata={"help": "Features in a spatial group."})
    ratio: float = field(
        default=0.4, metadata={"help": "Two groups match when their score reaches ratio times k."}
    )
    score: str = field(
        default="bound",
        metadata={"help": "Score of two groups: bound (Eq. 3), tight (both ways), exact (Eq. 2)."},
    )
    alpha: float | None = field(
        default=None,
        metadata={"help": "Width of the exact score's weights; by default (2 epsilon) squared."},
    )
    rounds: int = field(default=1, metadata={"help": "Rounds of pruning, with growing groups."})
    growth: float = field(default=1.5, metadata={"help": "Factor by which k grows each round."})

    def __post_init__(self) -> None:
        check_number("epsilon", self.epsilon, 0)
        check_choice("search", self.search, SEARCHES)
        check_number("recall", self.recall, 0, 0.9999, above=True)
        check_integer("k", self.k, 1)
        check_number("ratio", self.ratio, 0, 1, above=True)
        check_choice("score", self.score, SCORES)
        if self.alpha is not None:
            check_number("alpha", self.alpha, 0, above=True)
        check_integer("rounds", self.rounds, 1, 100)
        check_number("growth", self.growth, 1, 100)

    def group_sizes(self) -> list[int]:
        """The k of each round."""
        return [min(round(self.k * self.growth**i), 2**31 - 1) for i in range(self.rounds)]
