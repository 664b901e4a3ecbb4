"""Settings as named texts, for forms and links. All of it comes from the settings classes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar

from pydantic.fields import FieldInfo

from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import unknown
from pursuit_mesa.support.settings import Settings

Built = TypeVar("Built", bound=Settings)


class Field(NamedTuple):
    group: str  # the name of the nested settings that it belongs to, if any
    value: Any
    description: str
    options: list[str]  # empty if it is typed in
    belongs_to: str = ""  # the setting that brought it, and takes it away when it changes

    @property
    def text(self) -> str:
        return _text(self.value)


def fields_of(settings: Settings, group: str = "") -> dict[str, Field]:
    """A class's own settings come before those that it inherits, and those before its groups'."""
    kind, values, nested = type(settings), settings.flat(), dict[str, Field]()
    for name, value in settings:
        nested |= fields_of(value, name) if isinstance(value, Settings) else {}
    own = sorted(kind.model_fields.keys() & values, key=[*kind.__annotations__, *kind.model_fields].index)
    fields = {name: _field(group, values[name], kind.model_fields[name], kind.choices(name)) for name in own}
    if isinstance(settings, Learning):
        declared = kind.flat_fields() | LEARNERS[settings.learner].parameters
        for name, value in (dict(settings.parameters) | settings.learner_parameters).items():
            fields.setdefault(name, _field("learner", value, declared[name], [])._replace(belongs_to="learner"))
    return fields | nested


def changed_texts(settings: Settings) -> dict[str, str]:
    return {name: _text(value) for name, value in settings.changed().items()}


def from_texts(kind: type[Built], texts: Mapping[str, str]) -> Built:
    """Settings that are not named, or are left empty, keep their defaults."""
    for name in texts.keys() - {*kind.flat_fields(), "preset"}:
        raise unknown("setting", name, kind.flat_fields())
    return kind(**{name: text for name, text in texts.items() if text})


def _field(group: str, value: Any, info: FieldInfo, choices: list[str]) -> Field:
    return Field(group, value, info.description or "", ["True", "False"] if isinstance(value, bool) else choices)


def _text(value: Any) -> str:
    if isinstance(value, tuple):
        return ", ".join(map(str, value))
    return "" if value is None else str(value).removesuffix(".0")
