"""The base of every settings class: frozen, validated, with one-line errors."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, ValidationError

from pursuit_mesa.support.errors import PursuitError, unknown


class Settings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, use_attribute_docstrings=True)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise self._explain(error) from None

    def replace(self, **changes: Any) -> Self:
        """A validated copy with some settings changed."""
        return type(self)(**{**dict(self), **changes})

    def differences(self, other: Self) -> str:
        """Where these settings depart from `other`, as in "size = 9, not 7"."""
        theirs = dict(other)
        return "; ".join(f"{name} = {ours}, not {theirs[name]}" for name, ours in self if ours != theirs[name])

    def changed(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        return {name: value for name, value in self if value != type(self).model_fields[name].default}

    @classmethod
    def _explain(cls, error: ValidationError) -> PursuitError:
        first = min(error.errors(), key=lambda each: each["type"] != "extra_forbidden")  # a misspelling comes first
        if isinstance(cause := first.get("ctx", {}).get("error"), PursuitError):
            return cause
        name = str(first["loc"][0])
        if first["type"] == "extra_forbidden":
            return unknown("setting", name, cls.model_fields)
        if first["type"] == "missing":
            return PursuitError(f"{name} is missing", name)
        return not_allowed(name, first["input"], "it " + first["msg"].split(" ", 1)[1])


def not_allowed(setting: str, value: object, reason: str) -> PursuitError:
    return PursuitError(f"{setting} = {value!r} is not allowed: {reason}", setting)
