"""Typed-in settings. A bad value keeps its text and gets a message, and the last good settings stay in force."""

from collections.abc import Callable, Mapping
from typing import Any, Generic

from pursuit_mesa.dashboard.logic.fields import Built, changed_texts, fields_of, from_texts
from pursuit_mesa.dashboard.logic.words import plainly
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.support.errors import PursuitError


class Form(Generic[Built]):
    """`check` may refuse settings that their classes allow."""

    def __init__(self, value: Built, check: Callable[[Built], Any] = lambda value: None) -> None:
        self.changed, self._check = Signal(), check
        self.load(value)

    def load(self, value: Built, errors: Mapping[str, str] = {}, typed: Mapping[str, str] = {}) -> None:
        """A menu cannot be corrected, so a refused one returns to its value."""
        fields = fields_of(value)
        self.value, self.fields, self.errors = value, fields, dict(errors)
        self.uncorrected = {name: typed[name] for name in errors if name in fields and not fields[name].options}
        self.changed.fire()

    def type_in(self, texts: Mapping[str, str]) -> None:
        """Takes all that can be taken, with what was refused before: it may have been waiting for this."""
        typed = self.uncorrected | {name: text.strip() for name, text in texts.items()}
        errors: dict[str, str] = {}
        while isinstance(found := self._with(typed, *errors), PursuitError):
            suspects = [name for name in typed if name not in errors]
            named = (name for name in suspects if found.setting in (name, name.removesuffix("s")))
            guilty = (name for name in suspects if str(self._with(typed, *errors, name)) != str(found))
            errors[next(named, None) or next(guilty, suspects[0])] = plainly(found)
        self.load(found, errors, typed)

    def _with(self, typed: dict[str, str], *left_out: str) -> Built | PursuitError:
        if not (typed := {name: text for name, text in typed.items() if name not in left_out}):
            return self.value
        gone = [name for name, field in self.fields.items() if field.belongs_to in typed]
        texts = {name: text for name, text in changed_texts(self.value).items() if name not in gone} | typed
        try:
            value = from_texts(type(self.value), texts)
            self._check(value)
        except PursuitError as error:
            return error
        return value
