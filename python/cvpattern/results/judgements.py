"""The entries of a verdicts file, as msgspec checks them. docs/review.md describes each field."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

from .._util.arrays import MAX_COORDINATE

FORMAT = "cvpattern-verdicts"
VERSION = 1

Verdict = Literal["confirmed", "dismissed"]
Coordinate = Annotated[float, Meta(ge=-MAX_COORDINATE, le=MAX_COORDINATE)]


class Site(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Where a judged instance lies: an outline in an image that is known by its content."""

    digest: Annotated[str, Meta(pattern="^[0-9a-fA-F]{64}$")]
    page: Annotated[int, Meta(ge=1)] | None = None
    name: str = ""  # for people, and to tell identical files apart
    polygon: Annotated[tuple[tuple[Coordinate, Coordinate], ...], Meta(min_length=1)]


class Judgement(Struct, frozen=True, kw_only=True):
    """What was decided or noted about one pattern."""

    verdict: Verdict | None
    note: str | None = ""
    instances: Annotated[tuple[Site, ...], Meta(min_length=1)]


class VerdictsRecord(Struct):
    version: Annotated[int, Meta(ge=1)]
    verdicts: tuple[Judgement, ...]
