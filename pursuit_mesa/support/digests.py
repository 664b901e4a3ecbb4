"""Telling whether a user's code has changed, by its source and that of all that it names."""

import dis
import hashlib
import inspect
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from enum import Enum
from functools import cache, partial
from importlib import import_module
from itertools import pairwise
from pathlib import Path
from types import CodeType
from typing import Any

LIBRARIES = (*map(sysconfig.get_path, ("stdlib", "purelib", "platlib")), str(Path(__file__).parents[1]), "<frozen")
OF_RNG = "an attribute of an rng"


def digest_of(*things: Any) -> str:
    return hashlib.sha256("\n".join(content for thing in things for _, content in _walk(thing)).encode()).hexdigest()


def parts_of(thing: Any) -> list[Any]:
    """It, then the helpers, classes and values that it names, and theirs in turn."""
    return [part for part, _ in _walk(thing)]


def names_random(part: Any) -> bool:
    """Whether it is a module called `random`, or a user's code that takes that name from anything but an `rng`."""
    if inspect.ismodule(part):
        return part.__name__.endswith("random")
    uses = (use for function in _users_functions(part) for use in _names_used(function.__code__))
    return any(name == "random" for how, name in uses if how != OF_RNG)


def functions_in(thing: Any) -> Iterator[Any]:
    """The plain functions in a function or a class, each before the decorators' that wrap it."""
    for each in vars(thing).values() if inspect.isclass(thing) else [thing]:
        for plain in (each.fget, each.fset) if isinstance(each, property) else [getattr(each, "__func__", each)]:
            wrappers: list[Any] = []
            if callable(plain):
                innermost = inspect.unwrap(plain, stop=wrappers.append)  # which is shown each wrapper
                yield from filter(inspect.isfunction, [innermost, *wrappers[::-1]])


def _walk(thing: Any) -> Iterator[tuple[Any, str]]:
    """Each part once, with its source, its name or the digest of its value."""
    from pursuit_mesa.support.hashing import hash_value  # which brings joblib, and only a user's code needs it

    parts, seen = [thing], {id(thing)}
    for part in parts:
        content, named = (_code_text(part), _named_by(part)) if _is_code(part) else hash_value(part, _is_code)
        yield part, content
        parts += {id(each): each for each in named if id(each) not in seen}.values()
        seen |= {*map(id, named)}


def _is_code(thing: Any) -> bool:
    return inspect.ismodule(thing) or (
        callable(thing) and (inspect.isclass(thing) or inspect.isroutine(thing) or any(functions_in(thing)))
    )


def _code_text(code: Any) -> str:
    return "".join(_source(each.__code__) for each in functions_in(code)) or str(getattr(code, "__name__", ""))


def _named_by(code: Any) -> list[Any]:
    named = [each for function in _users_functions(code) for each in _read_by(function)]
    if inspect.isclass(code):
        return [*named, *code.__bases__, _attributes(code), _defaults(code)] if _is_users_class(code) else named
    if hasattr(code, "__self__") and not inspect.ismodule(code.__self__):  # a bound method
        return [*named, code.__self__]
    if _is_users_class(type(code)):  # a decorator that is an object
        return [*named, type(code), _attributes(code)]
    if isinstance(code, partial):
        return [*named, code.func, code.args, code.keywords]
    return [*named, _attributes(code, "_")] if inspect.isfunction(code) and named else named


def _attributes(code: Any, hidden: str = "__") -> list[tuple[str, Any]]:
    """Without those of Python and of an enum, whose names end in an underscore too."""
    own = getattr(code, "__dict__", {}).items()
    own = ((name, value) for name, value in own if not (name.startswith(hidden) or name[0] == name[-1] == "_"))
    return [(name, value) for name, value in own if not inspect.isdatadescriptor(value) or isinstance(value, Enum)]


def _defaults(kind: type) -> list[Any]:
    """Of its fields, which libraries such as pydantic take out of the class."""
    with suppress(ValueError):  # it has no signature
        return [each.default for each in inspect.signature(kind).parameters.values()]
    return []


def _users_functions(thing: Any) -> list[Any]:
    return [each for each in functions_in(thing) if not each.__code__.co_filename.startswith(LIBRARIES)]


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
    own = []
    for before, each in pairwise(dis.get_instructions(code)):
        if each.opcode in dis.hasname:
            is_of_rng = each.opname in ("LOAD_ATTR", "LOAD_METHOD") and before.argrepr.endswith("rng")
            own.append((OF_RNG if is_of_rng else each.opname, each.argval))
    return own + [use for inner in filter(inspect.iscode, code.co_consts) for use in _names_used(inner)]


def _is_users_class(kind: type) -> bool:
    return _is_users(inspect.getmodule(kind))


def _is_users(module: Any) -> bool:
    """A plugin's is None by now, and a notebook's has no file."""
    if module is None or module.__name__ == "__main__":
        return True
    return not (getattr(module, "__file__", None) or LIBRARIES[0]).startswith(LIBRARIES)
