"""Hashing any value of a user's, with the code in it set apart."""

from collections.abc import Callable
from typing import Any

from joblib.hashing import NumpyHasher


class _Hasher(NumpyHasher):
    def __init__(self, is_code: Callable[[Any], bool]) -> None:
        super().__init__()
        self.is_code, self.code = is_code, list[Any]()

    def save(self, value: Any) -> None:
        if self.is_code(value):
            self.code.append(value)
            value = getattr(value, "__name__", "")
        try:
            super().save(value)
        except Exception:  # such as a lock or an open file
            super().save(type(value).__name__)


def hash_value(value: Any, is_code: Callable[[Any], bool]) -> tuple[str, list[Any]]:
    """A digest in which code counts by its name alone, and that code, however deep it lies."""
    hasher = _Hasher(is_code)
    return hasher.hash(value), hasher.code
