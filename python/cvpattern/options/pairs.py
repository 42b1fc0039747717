"""Options of the two methods that compare a pair of images."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class BouzaOptions:
    pass


@dataclass(frozen=True, kw_only=True)
class WangMaOptions:
    pass
