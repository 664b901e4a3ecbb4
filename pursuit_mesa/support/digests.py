"""Telling whether a user's code has changed, by its source and that of all that it names."""

import dis
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import CodeType
from typing import Any

LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]), "<frozen")


def digest_of(*things: Any) -> str:
    return hashlib.sha256(
        "\n".join(_content(part) for thing in things for part in parts_of(thing)).encode()
    ).hexdigest()


def parts_of(thing: Any) -> list[Any]:
    """It, then the helpers, classes and values that it names, and theirs in turn."""
    found = [thing]
    for part in found:
        found += {id(each): each for each in _named_by(part) if not any(each is seen for seen in found)}.values()
    return found


def functions_in(thing: Any) -> Iterator[Any]:
    """The plain functions in a function, a wrapped one or a class."""
    for each in vars(thing).values() if inspect.isclass(thing) else [thing]:
        plain = getattr(each, "fget", None) or getattr(each, "__func__", each)
        if callable(plain) and inspect.isfunction(plain := inspect.unwrap(plain)):
            yield plain


def _named_by(part: Any) -> Iterator[Any]:
    yield from filter(callable, _members(part))
    if inspect.isclass(part) and _is_users(inspect.getmodule(part)):
        yield from part.__bases__
        yield [(name, value) for name, value in vars(part).items() if name[0] != "_" and not any(functions_in(value))]
    elif not (inspect.isroutine(part) or inspect.isclass(part) or inspect.ismodule(part)):
        yield from (type(part), getattr(part, "func", None))  # an object's class, or a partial's function
    for function in functions_in(part):
        if not function.__code__.co_filename.startswith(LIBRARIES):
            yield from _read_by(function)


def _read_by(function: Any) -> list[Any]:
    """Its globals, closure and defaults, and what it takes from a user's modules."""
    uses, known = _names_used(function.__code__), function.__globals__
    values = [known[name] for how, name in uses if how in ("LOAD_GLOBAL", "LOAD_NAME") and name in known]
    for cell in function.__closure__ or ():
        with suppress(ValueError):  # it has no value yet
            values.append(cell.cell_contents)
    for name in (name for how, name in uses if how == "IMPORT_NAME"):
        with suppress(ImportError, ValueError):  # left for the function to report
            values.append(import_module(name))
    for value in values:
        if inspect.ismodule(value) and _is_users(value):
            taken = (vars(value)[name] for _, name in uses if name in vars(value))
            values += [each for each in taken if not any(each is seen for seen in values)]
    return [*values, function.__defaults__, function.__kwdefaults__]


def _content(part: Any) -> str:
    if functions := list(functions_in(part)):
        return "".join(_source(each.__code__) for each in functions)
    if inspect.ismodule(part) or inspect.isclass(part) or inspect.isroutine(part):
        return part.__name__
    return _value_digest(part)


def _value_digest(value: Any, depth: int = 4) -> str:
    """What cannot be pickled, such as an object of a class in a plugin, is told by the plain values in it."""
    import joblib

    if not depth or any(functions_in(value)):  # a function is a part of its own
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


def _source(code: CodeType) -> str:
    return _source_in(code.co_filename, code)  # code objects of two files can be equal


@cache
def _source_in(file: str, code: CodeType) -> str:
    """As it was when first asked for: a file that is edited later does not change the code that runs."""
    if file.startswith(LIBRARIES):
        return code.co_qualname
    try:
        return inspect.getsource(code)
    except OSError:  # typed at a prompt that keeps no source
        return repr([code.co_code, code.co_names, *(_source(c) if inspect.iscode(c) else c for c in code.co_consts)])


@cache
def _names_used(code: CodeType) -> list[tuple[str, str]]:
    """Each with the instruction that uses it, which tells a global from an attribute."""
    own = [(each.opname, each.argval) for each in dis.get_instructions(code) if each.opcode in dis.hasname]
    return own + [use for inner in filter(inspect.iscode, code.co_consts) for use in _names_used(inner)]


def _is_users(module: Any) -> bool:
    """A plugin's is None by now, and a notebook's has no file."""
    if module is None or module.__name__ == "__main__":
        return True
    return not (getattr(module, "__file__", None) or LIBRARIES[0]).startswith(LIBRARIES)
