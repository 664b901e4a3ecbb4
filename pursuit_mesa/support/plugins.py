"""A user's code: loading it, telling when it has changed, and saying where it failed."""

import hashlib
import inspect
import re
import runpy
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from types import CodeType, ModuleType
from typing import Any

from pursuit_mesa.support.cancel import Cancelled
from pursuit_mesa.support.errors import PursuitError

LIBRARIES = (*(sysconfig.get_path(each) for each in ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]))

_plugins: dict[str, str] = {}  # the digest of each file, as it was when loaded


class PluginError(PursuitError):
    """A user's code failed. `name` is what it is registered as."""

    name = ""


def load_plugin(path: str | Path) -> None:
    """Run a Python file that adds learners, orders, methods or prey."""
    _plugins[str(path)] = hashlib.sha256(Path(path).read_bytes()).hexdigest()
    try:
        runpy.run_path(str(path))
    except Exception as error:
        raise PluginError(f"plugin {path} failed: {_describe(error, str(path), None)}") from error


class Code:
    """A registered function or class."""

    def __init__(self, kind: str, function: Any, name: str | None = None) -> None:
        self.kind, self.function, self.name = kind, function, name or function.__name__
        self.is_ours = (function.__module__ or "").startswith("pursuit_mesa.")
        first = next(_functions(function), None)
        self.file: str = first.__code__.co_filename if first else ""
        self.line: int = first.__code__.co_firstlineno if first else 0
        self._file_digest = _plugins.get(self.file, "")
        self.digest()  # reads the sources now, before anyone can edit them

    @property
    def plugin(self) -> str | None:
        """The file to give to `--plugin`, if it came from one."""
        return self.file if self._file_digest else None

    def digest(self) -> str:
        """Changes with the plugin's file, and with the source of the function and all that it names. Ours is empty."""
        if self.is_ours:
            return ""
        parts = [self._file_digest, *map(_content, self.parts())]
        return hashlib.sha256("\n".join(parts).encode()).hexdigest()

    def parts(self) -> list[Any]:
        """The function, then the helpers and values that it names, and theirs in turn."""
        found = [self.function]
        for part in found:
            found += {id(each): each for each in _named_by(part) if not any(each is seen for seen in found)}.values()
        return found

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """An exception inside becomes one line that points into a user's code."""
        try:
            yield
        except (Cancelled, MemoryError, PluginError):
            raise
        except Exception as error:
            if self.is_ours:
                raise
            failure = PluginError(
                f"{self.kind} {self.name!r} failed: {_describe(error, self.file, self.line)}", self.kind
            )
            failure.name = self.name
            raise failure from error


def _describe(error: Exception, file: str, first_line: int | None) -> str:
    """Python's traceback, a syntax error and numba's message each give the line in their own way."""
    lines = [each.lineno for each in traceback.extract_tb(error.__traceback__) if each.filename == file]
    lines += re.findall(rf'{re.escape(Path(file).name)}", line (\d+)', "".join(traceback.format_exception_only(error)))[
        :1
    ]
    place = f"line {lines[-1]}" if lines else f"in the function at line {first_line}"
    sentences = (each.strip() for each in str(error).splitlines() if not each.startswith("Failed in nopython"))
    return f"{file}, {place}: {type(error).__name__}: {next(filter(None, sentences), '')}"


def _functions(thing: Any) -> Iterator[Any]:
    """The plain functions in a function, a wrapped one or a class."""
    for each in vars(thing).values() if inspect.isclass(thing) else [thing]:
        plain = getattr(each, "fget", None) or getattr(each, "__func__", each)
        if callable(plain) and inspect.isfunction(plain := inspect.unwrap(plain)):
            yield plain


def _named_by(part: Any) -> Iterator[Any]:
    yield from filter(callable, _members(part))
    if not (inspect.isroutine(part) or inspect.isclass(part) or inspect.ismodule(part)):
        yield from (type(part), getattr(part, "func", None))  # an object's class, or a partial's function
    for function in _functions(part):
        if _is_library(function.__code__.co_filename):
            continue
        names = _names(function.__code__)
        values = [function.__globals__[name] for name in names if name in function.__globals__]
        values += [cell.cell_contents for cell in function.__closure__ or ()]
        for module in [each for each in values if isinstance(each, ModuleType)]:
            if not _is_library(getattr(module, "__file__", None) or LIBRARIES[0]):
                values += [vars(module)[name] for name in names if name in vars(module)]
        yield from (*values, function.__defaults__, function.__kwdefaults__)


def _content(part: Any) -> str:
    if functions := list(_functions(part)):
        return "".join(_source(each.__code__) for each in functions)
    if inspect.ismodule(part) or inspect.isclass(part) or inspect.isroutine(part):
        return part.__name__
    return _value_digest(part)


def _value_digest(value: Any, depth: int = 3) -> str:
    """What cannot be pickled, such as an object of a class in a plugin, is told by the plain values in it."""
    import joblib

    if not depth or any(_functions(value)):  # a function is a part of its own
        return getattr(value, "__name__", "")
    try:
        return joblib.hash(value)
    except Exception:
        inside = _members(value) or [getattr(value, name, None) for name in ("args", "keywords", "__dict__")]
        return "".join(_value_digest(each, depth - 1) for each in inside)


def _members(value: Any) -> list[Any]:
    if isinstance(value, dict):
        return [each for pair in value.items() for each in pair]
    return list(value) if isinstance(value, list | tuple) else []


@cache
def _source(code: CodeType) -> str:
    if _is_library(code.co_filename):
        return code.co_qualname
    try:
        return inspect.getsource(code)
    except OSError:  # typed at a prompt that keeps no source
        return repr([code.co_code, code.co_names, *(_source(c) if inspect.iscode(c) else c for c in code.co_consts)])


def _names(code: CodeType) -> list[str]:
    return [*code.co_names, *(name for inner in filter(inspect.iscode, code.co_consts) for name in _names(inner))]


def _is_library(file: str) -> bool:
    return file.startswith((*LIBRARIES, "<frozen"))


def decorator(register: Callable[[Any], None], function: Any) -> Any:
    """Serves both `@add_thing` and `@add_thing(option=…)`. The function stays as it is."""

    def decorate(given: Any) -> Any:
        register(given)
        return given

    return decorate if function is None else decorate(function)
