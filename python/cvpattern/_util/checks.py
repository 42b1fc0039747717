"""Checks of scalar arguments. NumPy is not imported, so that option classes load at once."""

import math
from collections.abc import Collection
from numbers import Integral, Real


def check_choice(name: str, value: object, choices: Collection[str]) -> None:
    if not isinstance(value, str) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}")


def check_flag(name: str, value: object) -> None:
    if isinstance(value, str) or value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")


def check_integer(name: str, value: object, low: int, high: int = 2**31 - 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral):
        raise TypeError(f"{name} must be a whole number, not {value!r}")
    if not low <= int(value) <= high:
        raise ValueError(f"{name} must be between {low} and {high}, not {value}")


def check_number(
    name: str, value: object, low: float, high: float = math.inf, *, above: bool = False
) -> None:
    """Require ``low <= value <= high``, or ``low < value`` with ``above``. NaN fails."""
    if isinstance(value, bool) or not isinstance(value, Real):
        raise TypeError(f"{name} must be a number, not {value!r}")
    if not low <= float(value) <= high or (above and value == low):
        ceiling = f" and at most {high}" if high < math.inf else ""
        raise ValueError(
            f"{name} must be {'above' if above else 'at least'} {low}{ceiling}, not {value}"
        )
