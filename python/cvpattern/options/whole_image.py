"""Options of the method that compares whole images only."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class WholeImageOptions:
    """It has none of its own."""
