"""Settings as named texts, for forms and links. All of it comes from the settings classes."""

from collections.abc import Mapping
from typing import Any, NamedTuple, TypeVar, get_args

from pursuit_mesa.learning.learners import learner_names
from pursuit_mesa.support.errors import unknown
from pursuit_mesa.support.settings import Settings

Built = TypeVar("Built", bound=Settings)


class Field(NamedTuple):
    group: str  # the name of the nested settings that it belongs to, if any
    value: Any
    description: str
    options: list[str]  # empty if it is typed in

    @property
    def text(self) -> str:
        if isinstance(self.value, tuple):
            return ", ".join(map(str, self.value))
        return "" if self.value is None else str(self.value).removesuffix(".0")


def fields_of(settings: Settings, group: str = "") -> dict[str, Field]:
    fields: dict[str, Field] = {}
    for name, value in settings:
        info = type(settings).model_fields[name]
        if isinstance(value, Settings):
            fields |= fields_of(value, name)
        else:
            fields[name] = Field(group, value, info.description or "", _options(name, info.annotation))
    return fields


def texts_of(settings: Settings) -> dict[str, str]:
    return {name: field.text for name, field in fields_of(settings).items()}


def changed_texts(settings: Settings) -> dict[str, str]:
    defaults = texts_of(type(settings)())
    return {name: text for name, text in texts_of(settings).items() if text != defaults.get(name)}


def from_texts(kind: type[Built], texts: Mapping[str, str]) -> Built:
    """Settings that are not named keep their defaults."""

    def build(like: Any) -> Any:
        nested = {name: build(each) for name, each in like if isinstance(each, Settings)}
        return type(like)(**nested, **{name: texts[name] for name, _ in like if name in texts})

    for name in texts.keys() - (known := fields_of(kind())):
        raise unknown("setting", name, known)
    return build(kind())


def _options(name: str, annotation: Any) -> list[str]:
    if name == "learner":
        return list(learner_names())
    return ["True", "False"] if annotation is bool else [each for each in get_args(annotation) if isinstance(each, str)]
