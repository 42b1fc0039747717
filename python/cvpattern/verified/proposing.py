"""What a proposer is: anything that guesses where one picture shows in another."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import cv2
import numpy as np

from .._core.verified import PROPOSAL
from .._util.arrays import Ints
from ..options.verified import VerifiedOptions
from .records import INVERTED, MIRRORED, Proposals

Proposed = tuple[int, Proposals]  # a picture, and the proposals that start in it


class Sought(NamedTuple):
    """A region of a picture, and another picture in which to look for it."""

    picture: int
    region: Ints
    other: int


@dataclass(frozen=True)
class Search:
    """What to look for."""

    variants: tuple[int, ...]
    within_image: bool

    @classmethod
    def of(cls, options: VerifiedOptions) -> Search:
        wanted = MIRRORED * options.mirror | INVERTED * options.negatives
        return cls(tuple(v for v in range(4) if v & wanted == v), bool(options.within_image))


class Proposer(Protocol):
    """All proposers feed one verifier, so a wrong guess costs only time."""

    name: str  # under which a collection keeps its proposals

    def propose(self, queries: Sequence[int], targets: Sequence[int]) -> Iterable[Proposed]:
        """Each of the pictures ``queries``, with the links to ``targets`` that it proposes."""


def nothing_from(queries: Iterable[int], asking: Iterable[int]) -> list[Proposed]:
    """No proposals, for each of the queries that a proposer passes over."""
    return [(number, np.zeros(0, PROPOSAL)) for number in sorted(set(queries) - set(asking))]


def proposal_for(
    other: int, variant: int, to_other: np.ndarray, points: np.ndarray, *, dense: bool = False
) -> Proposals:
    """That ``points`` show in picture ``other``. With ``dense``, keypoints need not show it."""
    centre = points.mean(axis=0)
    there, *ahead = cv2.perspectiveTransform((centre + np.eye(3, 2, -1))[None], to_other)[0]
    linear = np.column_stack([step - there for step in ahead]).ravel()
    radius = np.linalg.norm(points - centre, axis=1).mean()
    anchor, support = (tuple(centre), tuple(there)), 0 if dense else len(points)
    return np.array([(other, variant, support, 0, dense, anchor, tuple(linear), radius)], PROPOSAL)
