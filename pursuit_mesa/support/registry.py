"""Things that settings name, such as learners. Ours and a user's are added in the same way."""

import re
from collections.abc import Iterable
from typing import Any, Protocol, TypeVar

from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.plugins import RegisteredCode

NAME = re.compile(r"[^\W\d][\w-]*")  # stays text in a page or a spreadsheet


class Registered(Protocol):
    @property
    def code(self) -> RegisteredCode: ...


Entry = TypeVar("Entry", bound=Registered)

REGISTRIES: dict[str, "Registry[Any]"] = {}


class Registry(dict[str, Entry]):
    """Entries by name. A name that is added again means the new entry.

    Users cannot take a `reserved` name, because results are compared with those entries. `also` ends the list of
    names in the error for an unknown one.
    """

    def __init__(self, kind: str, reserved: Iterable[str], also: str = "") -> None:
        self.kind, self.reserved, self.also = kind, tuple(reserved), also
        REGISTRIES[kind] = self

    def add(self, entry: Entry) -> None:
        name = entry.code.name
        if not NAME.fullmatch(name) or (self.is_reserved(name) and not entry.code.is_ours):
            raise PursuitError(f"a {self.kind} cannot be called {name!r}: it needs a plain name of its own", self.kind)
        if name not in self or not entry.code.is_ours:  # ours may be imported after a user's
            self[name] = entry

    def is_reserved(self, name: str) -> bool:
        return name in self.reserved

    def __missing__(self, name: str) -> Entry:
        raise unknown(self.kind, name, self, f"{self.also}; one of your own needs its code loaded first (--plugin)")
