"""Adding flags to a command, which Typer reads from its signature."""

from collections.abc import Callable, Sequence
from inspect import Parameter, signature


def replace_parameter(command: Callable[..., None], name: str, flags: Sequence[Parameter]) -> None:
    """Show Typer ``flags`` in place of the parameter ``name``."""
    own = signature(command)
    parameters = [
        each.replace(kind=Parameter.KEYWORD_ONLY)
        if each.kind is not Parameter.VAR_KEYWORD
        else each
        for old in own.parameters.values()
        for each in (flags if old.name == name else [old])
    ]
    command.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in parameters}


def flag(name: str, annotation: object, default: object = None) -> Parameter:
    return Parameter(name, Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
