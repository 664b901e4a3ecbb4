"""A user's code: loading it, and saying where it failed."""

import hashlib
import re
import runpy
import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from pathlib import Path
from typing import Any

from pursuit_mesa.support.cancel import Cancelled
from pursuit_mesa.support.digests import digest_of, functions_in, names_random, parts_of
from pursuit_mesa.support.errors import PursuitError

_plugins: dict[str, str] = {}  # the digest of each file, as it was when loaded


class PluginError(PursuitError):
    """A user's code failed."""


def load_plugin(path: str | Path) -> None:
    """Run a Python file that adds learners, orders, methods or prey. It may import the modules beside it."""
    sys.path += {str(Path(path).resolve().parent)} - {*sys.path}
    _plugins[str(path)] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
    try:
        runpy.run_path(str(path))
    except Exception as error:
        raise PluginError(f"plugin {path} failed: {_describe(error, str(path), None)}") from error


class Code:
    """A registered function or class."""

    def __init__(self, kind: str, function: Any, name: str | None = None, options: Any = None) -> None:
        self.kind, self.function, self.name = kind, function, name or function.__name__
        self.options = options  # of its decorator
        self.is_ours = (function.__module__ or "").startswith("pursuit_mesa.")
        first = next(functions_in(function), None)
        self.file: str = first.__code__.co_filename if first else ""
        self.line: int = first.__code__.co_firstlineno if first else 0
        self._file_digest = _plugins.get(self.file, "")
        self.digest()  # reads the sources now, before anyone can edit them

    @property
    def plugin(self) -> str | None:
        """The file to give to `--plugin`, if it came from one."""
        return self.file if self._file_digest else None

    def digest(self) -> str:
        """Changes with the plugin's file, the options, and the function and all that it names. Ours is empty."""
        return "" if self.is_ours else digest_of(self._file_digest, repr(self.options), self.function)

    def draws(self, seed: int) -> AbstractContextManager[None]:
        """A block in which `np.random` and `random` are seeded. Threads take turns, so only code that may use them."""
        if self.is_ours:
            return nullcontext()
        from pursuit_mesa.support.global_draws import GENERATORS, GlobalDraws  # which brings numba

        parts = parts_of(self.function)
        held = [part for part in parts if type(part) in map(type, GENERATORS)]
        return GlobalDraws(seed, held) if held or any(map(names_random, parts)) else nullcontext()

    @contextmanager
    def blamed(self, *passed_on: type[Exception]) -> Iterator[None]:
        """Any other exception inside becomes one line that points into a user's code."""
        try:
            yield
        except Exception as error:
            if self.is_ours or isinstance(error, (Cancelled, MemoryError, PluginError, *passed_on)):
                raise
            cause = _describe(error, self.file, self.line)
            raise PluginError(f"{self.kind} {self.name!r} failed: {cause}", self.kind) from error


def plugins_of(added: Iterable[Code]) -> list[str]:
    """The files that this code came from, each once."""
    return list(dict.fromkeys(code.plugin for code in added if code.plugin))


def _describe(error: Exception, file: str, first_line: int | None) -> str:
    """Python's traceback, a syntax error and numba's message each give the line in their own way."""
    frames, folder = traceback.extract_tb(error.__traceback__), Path(file).resolve().parent
    beside = (each.filename for each in frames[::-1] if each.filename == file or Path(each.filename).parent == folder)
    file = next(beside, file)  # the fault may lie in a module that it imports
    lines = [each.lineno for each in frames if each.filename == file]
    message = "".join(traceback.format_exception_only(error))
    lines += re.findall(rf'{re.escape(Path(file).name)}", line (\d+)', message)[:1]
    place = f"line {lines[-1]}" if lines else f"in the function at line {first_line}"
    sentences = (each.strip() for each in str(error).splitlines() if not each.startswith("Failed in nopython"))
    return f"{file}, {place}: {type(error).__name__}: {next(filter(None, sentences), '')}"


def decorator(register: Callable[[Any], None], function: Any) -> Any:
    """Serves both `@add_thing` and `@add_thing(option=…)`. The function stays as it is."""

    def decorate(given: Any) -> Any:
        register(given)
        return given

    return decorate if function is None else decorate(function)
