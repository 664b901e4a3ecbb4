"""Typed-in settings. A bad value keeps its text and gets a message, and the last good settings stay in force."""

from collections.abc import Callable, Mapping
from typing import Any, Generic

from pursuit_mesa.dashboard.logic.fields import Built, fields_of, from_texts, texts_of
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.support.errors import PursuitError


class Form(Generic[Built]):
    """`check` may refuse settings that their classes allow."""

    def __init__(self, value: Built, check: Callable[[Built], Any] = lambda value: None) -> None:
        self.changed, self._check = Signal(), check
        self.load(value)

    def load(self, value: Built) -> None:
        self.value, self.fields, self.texts = value, fields_of(value), texts_of(value)
        self.errors: dict[str, str] = {}
        self.changed.fire()

    def type_in(self, texts: Mapping[str, str]) -> None:
        """Takes all that can be taken. A menu cannot be corrected, so a refused one returns to its value."""
        typed = self.texts | {name: text.strip() for name, text in texts.items()}
        trying, good, errors = dict(typed), texts_of(self.value), {}
        while suspects := [name for name in (*texts, *trying) if trying.get(name) != good.get(name)]:
            try:
                self._check(value := from_texts(type(self.value), trying))
                self.value = value
                break
            except PursuitError as error:
                wrong = next((each for each in suspects if error.setting in (each, each[:-1])), suspects[0])
                errors[wrong] = str(error)
                del trying[wrong]
                trying = good | trying
        self.fields, self.errors = fields_of(self.value), errors
        self.texts = {
            name: typed[name] if name in errors and not field.options else field.text
            for name, field in self.fields.items()
        }
        self.changed.fire()

    @property
    def uncorrected(self) -> list[str]:
        """The fields that show something other than what is in force."""
        return [name for name, field in self.fields.items() if self.texts[name] != field.text]
