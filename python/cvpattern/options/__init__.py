"""The options of each discovery method, as frozen dataclasses that validate themselves.

A field's ``metadata["help"]`` is its line in ``--help``. Nothing here imports NumPy.
"""

from dataclasses import fields
from difflib import get_close_matches

from .._util.checks import check_choice
from .pairs import BouzaOptions, WangMaOptions
from .verified import VerifiedOptions
from .whole_image import WholeImageOptions
from .yuan import YuanOptions

MethodOptions = VerifiedOptions | WholeImageOptions | YuanOptions | BouzaOptions | WangMaOptions

METHODS: dict[str, type[MethodOptions]] = {
    "verified": VerifiedOptions,
    "whole-image": WholeImageOptions,
    "yuan": YuanOptions,
    "bouza": BouzaOptions,
    "wang-ma": WangMaOptions,
}
DETAILS = ("fast", "default", "fine")
_COMMON = (
    "against",
    "client",
    "detail",
    "masks",
    "method",
    "progress",
    "rebuild",
    "strict",
    "threads",
)


def method_options(method: str, given: dict[str, object]) -> MethodOptions:
    """The options of ``method``. A name that it does not know is an error."""
    check_choice("method", method, METHODS)
    names = {name: [field.name for field in fields(kind)] for name, kind in METHODS.items()}
    for option in given:
        if option in names[method]:
            continue
        if owners := [repr(name) for name in METHODS if option in names[name]]:
            raise TypeError(f"{option!r} is an option of {' and '.join(owners)}, not of {method!r}")
        close = get_close_matches(option, [*names[method], *_COMMON], n=1)
        hint = f"; did you mean {close[0]!r}?" if close else ""
        raise TypeError(f"unknown option {option!r}{hint}")
    return METHODS[method](**given)  # type: ignore[arg-type]
