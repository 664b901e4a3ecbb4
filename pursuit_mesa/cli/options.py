"""Options that commands share. The fields of a settings class become flags, so each is documented once."""

import inspect
from collections.abc import Callable
from copy import copy
from functools import partial, wraps
from pathlib import Path
from typing import Annotated, Any, NamedTuple, get_args

import typer
from pydantic import Field
from pydantic.fields import FieldInfo

from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import Settings, valid

Force = Annotated[bool, typer.Option("--force", help="Overwrite what exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
SeedOption = Annotated[int, typer.Option("--seed", help="Where all randomness comes from.")]
Workers = Annotated[int | None, typer.Option(help="Cores to use; all by default. Results do not depend on it.")]
Plugins = Annotated[  # `main.run` loads them before the flags are made
    list[Path] | None, typer.Option("--plugin", help="A Python file that adds learners, orders, methods or prey.")
]
Preset = Annotated[
    str | None,
    typer.Option(
        metavar="literal|fit", help="The paper as written (the default), or our fit to its tables. Flags override it."
    ),
]


class Flags(NamedTuple):
    """As in `Annotated[dict, Flags(Rules)]`: the parameter gets those of the settings that were given, unvalidated."""

    settings: type[Settings]
    without: tuple[str, ...] = ()


def with_flags(command: Callable[..., None]) -> Callable[..., None]:
    parameters = inspect.signature(command).parameters
    groups = {
        name: {
            setting: _flag(flags.settings, setting)
            for setting in flags.settings.flat_fields()
            if setting not in flags.without
        }
        for name, parameter in parameters.items()
        for flags in get_args(parameter.annotation)
        if isinstance(flags, Flags)
    }

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, settings in groups.items():
            given[name] = {setting: value for setting in settings if (value := given.pop(setting)) is not None}
        command(**given)

    own = [_strict(each).replace(kind=each.KEYWORD_ONLY) for name, each in parameters.items() if name not in groups]
    flags = [flag for settings in groups.values() for flag in settings.values()]
    expanded.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in own + flags}
    return expanded


def _strict(parameter: inspect.Parameter) -> inspect.Parameter:
    """Typer alone would read the whole number 1.000 as 1."""
    kind, option = get_args(parameter.annotation)
    if int not in (kind, *get_args(kind)):
        return parameter
    strict = copy(option)
    strict.parser, strict.metavar = partial(_whole_number, parameter.name, option), "<int>"
    return parameter.replace(annotation=Annotated[kind, strict])


def _whole_number(name: str, option: Any, text: Any) -> int:
    bounded: Any = Annotated[int, Field(ge=option.min, le=option.max)]
    try:
        return valid(name, FieldInfo.from_annotation(bounded), text)
    except PursuitError as error:
        raise typer.BadParameter(str(error)) from None


def _flag(settings: type[Settings], name: str) -> inspect.Parameter:
    """Values arrive as text, and the settings class checks them."""
    field = settings.flat_fields()[name]
    default = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    if name == "shared":
        annotation: Any = Annotated[bool | None, typer.Option("--shared/--separate", help=field.description)]
    else:
        words = f"{field.description}" + ("" if default is None else f"  [default: {default}]")
        option = typer.Option(
            f"--{name.replace('_', '-')}", help=words, metavar="|".join(settings.choices(name)) or "VALUE"
        )
        annotation = Annotated[str | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
