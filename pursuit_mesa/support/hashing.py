"""Hashing any value of a user's, with the code in it set apart."""

from collections.abc import Callable
from enum import Enum
from types import MappingProxyType
from typing import Any

from joblib.hashing import NumpyHasher

from pursuit_mesa.support.global_draws import GENERATORS


class _Hasher(NumpyHasher):
    def __init__(self, is_code: Callable[[Any], bool]) -> None:
        super().__init__()
        self.is_code, self.code, self._inside = is_code, dict[int, tuple[int, Any]](), set[int]()

    def save(self, value: Any) -> None:
        if id(value) in self._inside:  # it holds itself
            return super().save(None)
        self._inside.add(id(value))
        try:
            super().save(self._plain(value))
        except Exception:  # such as a lock or an open file
            super().save(type(value).__name__)
        self._inside.remove(id(value))

    def _plain(self, value: Any) -> Any:
        """What stands for it. Joblib would hash keys and members apart, where the code in them is not seen."""
        if self.is_code(value):
            return getattr(value, "__name__", ""), self._number(value)
        if isinstance(value, dict | MappingProxyType):
            return [getattr(value, "default_factory", None), *value.items()]
        if isinstance(value, set | frozenset):
            members = sorted((hash_value(each, self.is_code) for each in value), key=lambda each: each[0])
            return [(digest, *map(self._number, code)) for digest, code in members]
        if isinstance(value, Enum):
            return [type(value), value.name, value.value]
        return None if any(value is each for each in GENERATORS) else value  # those are seeded for each training

    def _number(self, code: Any) -> int:
        return self.code.setdefault(id(code), (len(self.code), code))[0]


def hash_value(value: Any, is_code: Callable[[Any], bool]) -> tuple[str, list[Any]]:
    """A digest in which code counts by its name and place alone, and that code, however deep it lies."""
    hasher = _Hasher(is_code)
    return hasher.hash(value), [code for _, code in hasher.code.values()]
