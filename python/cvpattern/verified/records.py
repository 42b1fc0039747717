"""What the stages hand on: tuples of plain arrays, in pixels of the working size.

The core's headers define each field. Pictures are numbered in the order of their digests.
"""

from typing import Any, Final, NamedTuple

import numpy as np
from numpy.typing import NDArray

from .._util.arrays import Doubles, Floats, Ints
from ..results.model import Kind

Proposals = NDArray[Any]  # records of cpp/proposals/proposal.h

MIRRORED, INVERTED = 1, 2  # the bits of a variant
MODELS: Final = ("affine", "homography", "fundamental")


class Link(NamedTuple):
    """cpp/links/link.h"""

    a: int
    b: int
    variant: int
    model: int
    b_from_a: Doubles
    matches: Floats
    region_a: Ints
    region_b: Ints
    evidence: NDArray[Any]  # one record, with the fields of Evidence

    @property
    def whole(self) -> bool:
        """Whether it explains all that the two pictures have in common, as between crops."""
        return bool(self.evidence["frame"][0])

    @property
    def cut(self) -> bool:
        """Whether it is the lesser part of a link, so that the pictures agree beyond it."""
        return bool(self.evidence["cut"][0])

    def reversed(self) -> Link:
        return self._replace(
            a=self.b,
            b=self.a,
            b_from_a=np.asarray(np.linalg.inv(self.b_from_a), float),
            matches=np.ascontiguousarray(self.matches[:, [2, 3, 0, 1]]),
            region_a=self.region_b,
            region_b=self.region_a,
        )


class Instance(NamedTuple):
    """cpp/patterns/patterns.h, as are PatternLink and Pattern."""

    picture: int
    region: Ints
    variant: int
    from_first: Doubles
    visible: float


class PatternLink(NamedTuple):
    link: Link
    a: int
    b: int
    score: float


class Pattern(NamedTuple):
    score: float
    instances: list[Instance]
    links: list[PatternLink]
    kind: Kind = "object"
