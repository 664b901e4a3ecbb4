"""Typed-in settings. A bad value keeps its text and gets a message, and the last good settings stay in force."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar

from pursuit_mesa.dashboard.state.tasks import Signal
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import Settings

Built = TypeVar("Built", bound=Settings)


class Form(Generic[Built]):
    """`check` may refuse settings that their classes allow. Nested settings appear under their own names."""

    def __init__(self, value: Built, check: Callable[[Built], Any] = lambda value: None) -> None:
        self.changed, self._check = Signal(), check
        self.load(value)

    def load(self, value: Built) -> None:
        self.value, self.texts = value, _texts(value)
        self.errors: dict[str, str] = {}
        self.changed.fire()

    def field(self, name: str) -> Any:
        return next(type(group).model_fields[name] for group in _groups(self.value) if name in dict(group))

    def type_in(self, name: str, text: str) -> None:
        self.texts[name] = text.strip()
        trying, good, self.errors = dict(self.texts), _texts(self.value), {}
        while True:
            try:
                self._check(value := _build(self.value, trying))
                self.value = value
                break
            except PursuitError as error:
                wrong = next((each for each in trying if each.removesuffix("s") == error.setting), error.setting)
                wrong = wrong if wrong in trying else name
                self.errors[wrong] = str(error)
                if trying[wrong] == good[wrong]:
                    break
                trying[wrong] = good[wrong]
        self.changed.fire()


def _groups(value: Settings) -> list[Settings]:
    return [value, *(each for _, each in value if isinstance(each, Settings))]


def _texts(value: Settings) -> dict[str, str]:
    fields = (field for group in _groups(value) for field in group if not isinstance(field[1], Settings))
    return {
        name: ", ".join(map(str, each)) if isinstance(each, tuple) else str(each).removesuffix(".0")
        for name, each in fields
    }


def _build(like: Built, texts: dict[str, str]) -> Built:
    return type(like)(
        **{name: _build(each, texts) if isinstance(each, Settings) else texts[name] for name, each in like}
    )
