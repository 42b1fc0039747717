"""What the stages hand on: tuples of plain arrays, in pixels of the working size.

The core's headers define each field. Images are numbered in the order of their digests.
"""

from typing import Any, Final, NamedTuple

from numpy.typing import NDArray

from .._arrays import Doubles, Floats, Ints

Proposals = NDArray[Any]  # records of cpp/links/proposals.h

MIRRORED, INVERTED = 1, 2  # the bits of a variant
MODELS: Final = ("affine", "homography", "fundamental")
KINDS: Final = ("object", "overlay", "template")


class RawLink(NamedTuple):
    """cpp/links/link.h"""

    a: int
    b: int
    variant: int
    model: int
    b_from_a: Doubles
    matches: Floats
    region_a: Ints
    region_b: Ints
    evidence: Floats


class Member(NamedTuple):
    """cpp/patterns/patterns.h, as are Bond and Group."""

    image: int
    region: Ints
    variant: int
    from_first: Doubles


class Bond(NamedTuple):
    link: RawLink
    a: int
    b: int
    score: float
    whole: bool


class Group(NamedTuple):
    kind: int
    score: float
    members: list[Member]
    bonds: list[Bond]
