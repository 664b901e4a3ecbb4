import os
import subprocess
import sys
from functools import partial

import numpy as np
import pytest

from pursuit_mesa import PursuitError, load_plugin
from pursuit_mesa.support import limits
from pursuit_mesa.support.plugins import Code
from pursuit_mesa.training.method import METHODS

CELL = """
import numpy as np
from functools import partial
KEEP, WEIGHTS, OPTIONS, UNUSED = 3, np.arange(3), {"last": True}, 0
def inner(x):
    return x * WEIGHTS.sum()
def helper(x, step=1):
    return inner(x) + step
class Base:
    extra = 11
    def use(self):
        return 7
class Tool(Base):
    pass
use = 100
bound = partial(helper, step=2)
def order(positive, negative, rng):
    return [positive[: bound(KEEP) + Tool().use()] for _ in OPTIONS][0]
"""


def digest_of(source, path=None):
    """As in a notebook, or without a path at a prompt that keeps no source."""
    if path:
        path.write_text(source)
    exec(compile(source, str(path or "<prompt>"), "exec"), names := {"__name__": "cell"})
    return Code("order", names["order"]).digest()


@pytest.mark.parametrize("has_source", [True, False])
@pytest.mark.parametrize(
    ("old", "new", "matters"),
    [
        ("= 3,", "= 4,", True),
        ("arange(3)", "arange(4)", True),
        ("True", "False", True),
        ("x * W", "x + W", True),
        ("step=2", "step=3", True),
        ("return 7", "return 8", True),
        ("[0]", "[-1]", True),
        ("extra = 11", "extra = 12", True),
        ("use = 100", "use = 200", False),
        ("}, 0", "}, 1", False),
        ("import numpy", "\n\nimport numpy", False),
    ],
)
def test_the_digest_follows_all_that_a_function_names(tmp_path, has_source, old, new, matters):
    before, after = (tmp_path / name if has_source else None for name in ("cell1.py", "cell2.py"))
    assert (digest_of(CELL, before) != digest_of(CELL.replace(old, new), after)) == matters


HIDDEN = """
import enum, functools, pydantic, threading, types
def key(x):
    return x + 1
def twice(function):
    @functools.wraps(function)
    def wrapper(*given):
        return function(*given) * 2
    return wrapper
class Scaled:
    def __init__(self, factor):
        self.factor, self.lock = factor, threading.Lock()
    def __call__(self, function):
        return functools.update_wrapper(Scaled(self.factor), function)
    def get(self):
        return self.factor
class Tool:
    _share = 0.1
@Scaled(6)
def scaled():
    pass
def other():
    return -1
def marked():
    pass
marked.size = 40
NESTED, SPACE, GET = {"sort": {"key": [key]}}, types.SimpleNamespace(f=other), Scaled(5).get
class Kind(enum.Enum):
    A, B = 50, 51
class Options(pydantic.BaseModel):
    depth: int = 60
BY_KIND, LOOK_UP, WORDS = {Kind.A: lambda: 70, Kind.B: len}, {"x": 80}.get, frozenset(["ab", "cd", Kind.B])
NESTED["itself"] = NESTED
@twice
def order(positive, negative, rng):
    return NESTED, SPACE, Tool, GET, scaled, marked, Options, BY_KIND, LOOK_UP, WORDS
"""


@pytest.mark.parametrize(
    ("old", "new"),
    [
        *[("x + 1", "x + 2"), ("* 2", "* 3"), ("0.1", "1.0"), ("-1", "-2"), ("(5)", "(4)"), ("(6)", "(7)")],
        *[("40", "41"), ("50", "52"), ("60", "61"), ("70", "71"), ("80", "81"), ('"cd"', '"ce"')],
    ],
)
def test_the_digest_finds_code_and_values_wherever_they_are_kept(tmp_path, old, new):
    sources = (HIDDEN, HIDDEN, HIDDEN.replace(old, new))
    first, again, edited = (digest_of(each, tmp_path / f"cell{n}.py") for n, each in enumerate(sources))
    assert first == again != edited


def test_the_digest_is_the_same_in_another_process(tmp_path):
    (tmp_path / "mine.py").write_text(
        "from scipy.stats import norm\nfrom pursuit_mesa.support.plugins import Code\n"
        "WORDS = frozenset('abcdefgh')\nprint(Code('order', lambda: (WORDS, norm)).digest())"
    )
    command = [sys.executable, tmp_path / "mine.py"]
    assert len({subprocess.check_output(command, env=os.environ | {"PYTHONHASHSEED": each}) for each in "12"}) == 1


def test_a_fault_in_a_module_beside_a_plugin_gives_that_modules_line(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "faulty_helper.py").write_text("def half(x):\n    return x / 0")
    (tmp_path / "mine.py").write_text("\n\nimport faulty_helper\nfaulty_helper.half(1)")
    with pytest.raises(PursuitError, match=r"faulty_helper\.py, line 2: ZeroDiv"):
        load_plugin(tmp_path / "mine.py")


def test_a_global_changed_later_and_a_closure_count():
    weights = np.zeros(3)
    code = Code("order", lambda: partial(sum, weights))
    before = code.digest()
    weights[1] = 1
    assert code.digest() != before


@pytest.mark.parametrize(("above", "inside"), [("import my_helpers", "pass"), ("", "import my_helpers")])
def test_a_plugins_file_and_the_modules_it_imports_count(tmp_path, monkeypatch, above, inside):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def digest(helper, comment=""):
        (tmp_path / "my_helpers.py").write_text(helper)
        monkeypatch.delitem(sys.modules, "my_helpers", raising=False)
        plugin = f"{above}\nfrom pursuit_mesa import add_order\n@add_order\n"
        plugin += f"def mine(p, n, rng): {inside}; return p[: my_helpers.KEEP]"
        (tmp_path / "mine.py").write_text(plugin + comment)
        load_plugin(tmp_path / "mine.py")
        return METHODS["mine"].code.digest()

    assert digest("KEEP = 3") == digest("KEEP = 3")
    assert len({digest("KEEP = 3"), digest("KEEP = 30"), digest("KEEP = 3", "\nOTHER = 1")}) == 3


@pytest.mark.parametrize(
    ("source", "words"), [("\n\nx = 1 / 0", "line 3: ZeroDiv"), ("\ndef f(:", "line 2: SyntaxError")]
)
def test_a_plugin_that_fails_to_load_gives_its_line(tmp_path, source, words):
    (tmp_path / "mine.py").write_text(source)
    with pytest.raises(PursuitError, match=f"mine.py, {words}"):
        load_plugin(tmp_path / "mine.py")


@pytest.mark.parametrize("names", limits.CGROUP_FILES)
def test_the_memory_guard_sees_a_containers_limit(tmp_path, monkeypatch, names):
    monkeypatch.setattr(limits, "CGROUP", tmp_path)
    (tmp_path / "memory").mkdir()
    for name, content in zip(names, ("500000000\n", "450000000\n", f"anon 1\n{names[3]} 50000000\n"), strict=False):
        (tmp_path / name).write_text(content)
    with pytest.raises(PursuitError, match=r"needs about 0\.2 GB of memory; 0\.1 GB is free"):
        limits.require_memory(2e8, "this")
    (tmp_path / names[0]).write_text("max\n")
    assert limits.free_memory() > 1e8
