"""The papers' methods. Each module has ``run(features, options, threads) -> Findings``."""

from dataclasses import dataclass

from ..result import Link, Pattern


@dataclass(frozen=True)
class Findings:
    """A method's part of a result. ``Instance.image`` indexes the features that it was given."""

    patterns: tuple[Pattern, ...]
    links: tuple[Link, ...]
    details: object = None
