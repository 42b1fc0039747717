"""A flag for every field of the methods' option classes."""

from collections.abc import Callable
from dataclasses import Field, fields
from inspect import Parameter
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, get_args, get_origin

import typer

from ..options import METHODS
from .signatures import flag, replace_parameter


def with_method_flags[Command: Callable[..., None]](command: Command) -> Command:
    """Show Typer the flags in place of ``command``'s ``**flags``. One not given is None."""
    owners: dict[str, dict[str, Field[Any]]] = {}
    for method, kind in METHODS.items():
        for field in fields(kind):
            owners.setdefault(field.name, {})[method] = field
    replace_parameter(command, "flags", [_parameter(*each) for each in owners.items()])
    return command


def _parameter(name: str, by_method: dict[str, Field[Any]]) -> Parameter:
    kind = _value_type(next(iter(by_method.values())).type)
    word = name.replace("_", "-")
    methods_by_help: dict[str, list[str]] = {}
    for method, field in by_method.items():
        methods_by_help.setdefault(_help(field), []).append(method)
    option = typer.Option(
        f"--{word}/--no-{word}" if kind is bool else f"--{word}",
        help=" ".join(f"[{', '.join(names)}] {text}" for text, names in methods_by_help.items()),
        metavar={int: "N", float: "X", str: "NAME"}.get(kind),
        show_default=False,
    )
    annotation = Annotated[kind | None, option]  # type: ignore[valid-type]
    return flag(name, annotation)


def _value_type(hint: Any) -> Any:
    """What a flag's text is converted to. The option classes check choices and ranges."""
    if get_origin(hint) is UnionType:
        return _value_type(next(kind for kind in get_args(hint) if kind is not NoneType))
    return type(get_args(hint)[0]) if get_origin(hint) is Literal else hint


def _help(field: Field[Any]) -> str:
    text: str = field.metadata.get("help", "")
    if isinstance(field.default, bool):
        return f"{text} Default: {'on' if field.default else 'off'}."
    return text if field.default is None else f"{text} Default: {field.default}."
