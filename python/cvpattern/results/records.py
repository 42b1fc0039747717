"""The fields of the result file, as msgspec checks them. docs/result-format.md describes each."""

import sys
from typing import Annotated, Any

from msgspec import UNSET, Meta, Struct, UnsetType

from .._util.arrays import Doubles
from .judgements import Judgement, Site, Verdict
from .model import Kind, Model, Relation, SetName

FORMAT = "cvpattern-result"
VERSION = 1

Index = Annotated[int, Meta(ge=0, le=2**31 - 1)]
Positive = Annotated[int, Meta(ge=1, le=2**31 - 1)]
Score = Annotated[float, Meta(ge=-sys.float_info.max, le=sys.float_info.max)]
Share = Annotated[float, Meta(ge=0, le=sys.float_info.max)]
Digest = Annotated[str, Meta(pattern="^[0-9a-f]{64}$")]
Boxes = tuple[tuple[Index, Index, Positive, Positive], ...]


class Rows:
    """A list of rows of numbers, held as an array."""

    columns: int

    def __init__(self, array: Doubles) -> None:
        self.array = array


class Points(Rows):
    columns = 2


class Matrix(Rows):
    columns = 3


class Pairs(Rows):
    columns = 4


class MatchRecord(Struct):
    image: Index
    relation: Relation
    overlap: Annotated[float, Meta(ge=0, le=1)]
    changes: Boxes | UnsetType = UNSET


class DuplicatesRecord(Struct):
    images: Annotated[tuple[Index, ...], Meta(min_length=2)]
    keep: Index

    def __post_init__(self) -> None:
        if self.keep not in self.images:
            raise ValueError(f"keep is {self.keep}, which is not among its images")


class ImageRecord(Struct):
    path: str
    width: Positive
    height: Positive
    features: Index
    matchable: bool = True
    unseen: Boxes | UnsetType = UNSET
    page: Positive | UnsetType | None = UNSET
    set: SetName | UnsetType | None = UNSET
    file: str | UnsetType = UNSET
    digest: Digest | UnsetType | None = UNSET
    depth: Index | UnsetType | None = UNSET
    mask: bytes | UnsetType | None = UNSET
    match: MatchRecord | UnsetType | None = UNSET
    group: Index | UnsetType | None = UNSET


class SkippedRecord(Struct):
    path: str
    reason: str


class InstanceRecord(Struct):
    image: Index
    polygon: Points
    points: Points | None = None
    mirrored: bool = False
    inverted: bool = False
    transform: Matrix | None = None
    visible: Annotated[float, Meta(ge=0, le=1)] = 1.0
    new: bool | UnsetType = UNSET

    def __post_init__(self) -> None:
        if not len(self.polygon.array):
            raise ValueError("the polygon is empty")
        if self.transform and len(self.transform.array) != 3:
            raise ValueError(f"transform must have shape (3, 3), not {self.transform.array.shape}")


class PatternRecord(Struct, kw_only=True):
    score: Score
    kind: Kind | None = None
    inside: tuple[Index, ...] = ()
    verdict: Verdict | UnsetType | None = UNSET
    note: str | UnsetType | None = UNSET
    rank: Index | UnsetType | None = UNSET
    absent: tuple[Site, ...] | UnsetType = UNSET
    instances: Annotated[list[InstanceRecord], Meta(min_length=1)]


class LinkRecord(Struct):
    pattern: Index
    instances: tuple[Index, Index]
    matches: Index
    score: Score
    covered: tuple[Share, Share]
    model: Model | None = None
    pairs: Pairs | None = None


class ResultRecord(Struct):
    version: Positive
    images: list[ImageRecord]
    patterns: list[PatternRecord]
    links: list[LinkRecord] = []
    duplicates: list[DuplicatesRecord] = []
    skipped: list[SkippedRecord] = []
    method: str = "verified"
    options: dict[str, Any] = {}
    unplaced: tuple[Judgement, ...] = ()
