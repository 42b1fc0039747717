"""Options of Yuan et al.'s method."""

from dataclasses import dataclass


@dataclass(frozen=True, kw_only=True)
class YuanOptions:
    pass
