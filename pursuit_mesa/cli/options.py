"""Options that commands share. The fields of a settings class become flags, so each is documented once."""

import inspect
import runpy
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Annotated, Any, get_args

import typer
from pydantic.fields import FieldInfo

from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import Settings


def _run_plugins(paths: list[Path] | None) -> None:
    for path in paths or []:
        try:
            runpy.run_path(str(path))
        except Exception as error:
            raise PursuitError(f"plugin {path} failed: {type(error).__name__}: {error}") from None


Force = Annotated[bool, typer.Option("--force", help="Overwrite what exists.")]
Json = Annotated[bool, typer.Option("--json", help="Print the figures as JSON.")]
SeedOption = Annotated[int, typer.Option("--seed", help="Where all randomness comes from.")]
Workers = Annotated[int | None, typer.Option(help="Cores to use; all by default. Results do not depend on it.")]
Plugins = Annotated[
    list[Path] | None,
    typer.Option("--plugin", callback=_run_plugins, help="A Python file that adds learners or orders."),
]


def with_settings(command: Callable[..., None]) -> Callable[..., None]:
    """Replace each parameter whose type is a settings class by flags for its fields.

    The command gets the flags given, unvalidated, as `Annotated[dict, TheClass]` declares.
    """
    parameters = inspect.signature(command).parameters
    groups = {name: fields for name, parameter in parameters.items() if (fields := _fields(parameter.annotation))}

    @wraps(command)
    def expanded(**given: Any) -> None:
        for name, fields in groups.items():
            given[name] = {field: value for field in fields if (value := given.pop(field)) is not None}
        command(**given)

    own = [each.replace(kind=each.KEYWORD_ONLY) for name, each in parameters.items() if name not in groups]
    flags = [_flag(name, field) for fields in groups.values() for name, field in fields.items()]
    expanded.__signature__ = inspect.Signature(own + flags)  # type: ignore[attr-defined]
    expanded.__annotations__ = {each.name: each.annotation for each in own + flags}
    return expanded


def _fields(annotation: Any) -> dict[str, FieldInfo]:
    classes = [each for each in get_args(annotation) if isinstance(each, type) and each in Settings.__subclasses__()]
    fields = {name: field for each in classes for name, field in each.model_fields.items()}
    return {name: field for name, field in fields.items() if not isinstance(field.default, Settings)}


def _flag(name: str, field: FieldInfo) -> inspect.Parameter:
    """Values arrive as text, and the settings class checks them."""
    default = ",".join(map(str, field.default)) if isinstance(field.default, tuple) else field.default
    if name == "shared":
        annotation: Any = Annotated[bool | None, typer.Option("--shared/--separate", help=field.description)]
    else:
        words = [each for each in get_args(field.annotation) if isinstance(each, str)]
        option = typer.Option(help=f"{field.description}  [default: {default}]", metavar="|".join(words) or "VALUE")
        annotation = Annotated[str | None, option]
    return inspect.Parameter(name, inspect.Parameter.KEYWORD_ONLY, default=None, annotation=annotation)
