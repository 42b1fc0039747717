"""What discovery returns.

Coordinates are pixels of the full-size image as a viewer shows it, with pixel centres at whole
numbers.
"""

from dataclasses import dataclass, field
from typing import Literal

from ._arrays import Doubles
from .reading import Source

Kind = Literal["object", "overlay", "template"]


@dataclass(frozen=True, kw_only=True)
class ImageInfo:
    path: str  # as given; for an array, its name
    width: int
    height: int
    features: int
    page: int | None = None  # counted from 1, in a file of several pages
    matchable: bool = True  # False: too few features to match anything
    set: Literal["a", "b"] | None = (
        None  # with `against`: the inputs, or what they were set against
    )
    source: Source | None = field(default=None, repr=False, compare=False)  # reads the pixels


@dataclass(frozen=True, kw_only=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, kw_only=True, eq=False)
class Instance:
    image: int  # index into Result.images
    polygon: Doubles  # (n, 2) outline
    points: Doubles  # (m, 2) matched keypoints
    mirrored: bool = False  # relative to the pattern's first instance
    inverted: bool = False  # a negative of the pattern's first instance
    transform: Doubles | None = None  # (3, 3), maps the pattern's first instance onto this one


@dataclass(frozen=True, kw_only=True, eq=False)
class Pattern:
    score: float
    instances: tuple[Instance, ...]
    kind: Kind = "object"


@dataclass(frozen=True, kw_only=True, eq=False)
class Link:
    pattern: int  # index into Result.patterns
    instances: tuple[int, int]  # indices into that pattern's instances
    matches: int
    score: float
    covered: tuple[float, float]  # the share of each image that the link covers
    model: Literal["affine", "homography", "fundamental"] | None = None
    pairs: Doubles | None = None  # (m, 4) x, y in the first instance, x, y in the second; a sample


@dataclass(frozen=True, kw_only=True, eq=False)
class Result:
    images: tuple[ImageInfo, ...]
    patterns: tuple[Pattern, ...]  # strongest first, templates last
    links: tuple[Link, ...]
    skipped: tuple[Skipped, ...] = ()
    method: str = "verified"
    options: dict[str, object] = field(default_factory=dict)  # as they took effect
    details: object = None  # the method's own stages, such as a dendrogram; not saved
