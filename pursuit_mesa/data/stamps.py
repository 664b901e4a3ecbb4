"""*Stamps*: the columns, the same on every row, that say what a saved table was made under.

Unlike metadata or a comment line, columns survive filtering and re-saving in pandas and spreadsheets.
Format 1 states the settings of the first release, and is written whenever those tell all. Format 2 states them all.
"""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from pursuit_mesa.data.columns import Columns, is_whole, number
from pursuit_mesa.games.pursuit.prey import PREY
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import OF_EVERY_TABLE, Learning
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import Settings

FORMAT_VERSION = 2
RULE, PARAMETER = "rules_", "learner_"  # prefixes
RULE_COUNT = "stated_rules"  # tells a rule that was dropped from one that did not exist yet
PLUGIN = "prey_plugin"
TOLERANCE = 1e-6  # relative: room for float32 and for a spreadsheet's rounding

FORMAT_1_RULES = ("size", "view", "success", "flee", "judge", "max_rounds", "success_reward", "failure_reward")
FORMAT_1_LEARNING = ("alpha", "gamma", "tau", "learner", "ratio", "passes", "decay", "hysteresis")
FORMAT_1_PREY = ("straight", "any")
UNSTAMPED = ("shared", "parameters")  # a `hunter` column shows the one, and each of the others has its own


def stamp(frame: pd.DataFrame, rules: Rules, seed: int | None, learning: Learning | None = None) -> pd.DataFrame:
    """The format version comes last, so that a CSV cut anywhere in a row lacks it."""
    version = 1 if _fits_format_1(rules, learning or Learning()) else FORMAT_VERSION
    stamps = {RULE + name: value for name, value in _stated(rules, FORMAT_1_RULES, version).items()}
    if version > 1:
        plugin = PREY[rules.flee].code.plugin
        stamps |= {RULE_COUNT: len(stamps), PLUGIN: plugin and Path(plugin).name}
    if learning:
        stamps |= _stated(learning, FORMAT_1_LEARNING, version)
        stamps |= {PARAMETER + name: value for name, value in learning.learner_parameters.items()}
    stamps |= {"seed": seed, "format_version": version}
    codes = np.zeros(len(frame), np.int8)
    columns = {
        name: pd.Categorical.from_codes(codes, [value]) if isinstance(value, str) else np.full(len(frame), value)
        for name, value in stamps.items()
        if value is not None
    }
    own = {name: column for name, column in frame.items() if name != "format_version"}
    return pd.DataFrame(own | columns, copy=False)


def format_version(columns: Columns) -> int | None:
    """The version that a table states, which must be one that this release reads."""
    if (version := _count(columns, "format_version")) and version > FORMAT_VERSION:
        raise PursuitError(
            f"the file has format version {version}, newer than this release reads ({FORMAT_VERSION}); "
            "upgrade pursuit-mesa"
        )
    return version


def stated_rules(columns: Columns) -> Rules | None:
    version = format_version(columns) or 1
    if not (stated := _read(columns, Rules, Rules.model_fields, RULE)):
        return None
    count = _count(columns, RULE_COUNT)
    is_format_1 = version == 1 and count is None and stated.keys() <= set(FORMAT_1_RULES)
    names = FORMAT_1_RULES if is_format_1 else tuple(Rules.model_fields)
    if len(stated) < (count or len(names)) or not stated.keys() >= set(FORMAT_1_RULES):
        if missing := [RULE + name for name in names if name not in stated]:
            raise PursuitError(f"the table states its rules only in part: it lacks {', '.join(missing)}")
        raise PursuitError("the table states rules that are newer than this release; upgrade pursuit-mesa")
    if (prey := stated["flee"]) not in PREY:
        plugin = columns.constant(PLUGIN)
        remedy = f"load it with --plugin {plugin} (in Python, load_plugin)" if plugin else "run the code that adds it"
        raise PursuitError(f"the table was made with flee = {prey}, a prey that is not loaded; first {remedy}")
    return Rules(**stated)


def require_rules(columns: Columns, rules: Rules) -> None:
    stated = stated_rules(columns) or rules
    if not all(_agree(value, getattr(rules, name)) for name, value in stated):
        raise PursuitError(f"the table was made under other rules: {stated.differences(rules)}")


def stated_learning(columns: Columns, tau: float | None = None) -> Learning:
    """The settings of a Q-table. `tau` must agree with the table's, or stand in if it has none."""
    version = format_version(columns)
    names = (*FORMAT_1_LEARNING, *OF_EVERY_TABLE) if version == 1 else Learning.model_fields
    stated = _read(columns, Learning, [name for name in names if name not in UNSTAMPED])
    if "tau" not in stated and tau is None:
        raise PursuitError(
            "the Q-table has no column tau, the temperature at which it is acted on; "
            "state it with --tau (in Python, tau= for load, or a Learning for from_frame)",
            "tau",
        )
    stated = {"tau": tau} | stated
    missing = [name for name in OF_EVERY_TABLE if name not in stated and name not in UNSTAMPED]
    if missing and version not in (None, 1):
        raise PursuitError(f"the Q-table lacks the column {', '.join(missing)}, which decides how it is acted on")
    learning = Learning(**stated) if version == 1 else _with_parameters(Learning(**stated), columns)
    if tau is not None and not _agree(learning.tau, Learning(tau=tau).tau):
        raise PursuitError(f"the Q-table was made with tau = {learning.tau:g}, not {tau}", "tau")
    return learning


def _fits_format_1(rules: Rules, learning: Learning) -> bool:
    changed = (rules.changed().keys() | learning.changed().keys()) - {*FORMAT_1_RULES, *FORMAT_1_LEARNING, *UNSTAMPED}
    return rules.flee in FORMAT_1_PREY and not changed and not learning.learner_parameters


def _stated(settings: Settings, of_format_1: tuple[str, ...], version: int) -> dict[str, Any]:
    names = of_format_1 if version == 1 else [name for name, _ in settings if name not in UNSTAMPED]
    return {name: "none" if (value := getattr(settings, name)) is None else value for name in names}


def _read(columns: Columns, kind: type[Settings], names: Iterable[str], prefix: str = "") -> dict[str, Any]:
    """Settings as written, for `kind` to validate. A name that it knows may be in any letter case."""
    stated = {}
    for name in names:
        if (text := columns.constant(prefix + name)) is not None:
            choices = {each.lower(): each for each in kind.choices(name)}
            stated[name] = text if text in choices.values() else choices.get(text.lower(), _value(text))
    return stated


def _with_parameters(learning: Learning, columns: Columns) -> Learning:
    """A learner that is loaded checks its own, and those at its defaults count as not given."""
    defaults, parameters = learning.learner_parameters, {}
    for column in columns.frame:
        if column.startswith(PARAMETER) and (text := columns.constant(column)) is not None:
            name, value = column.removeprefix(PARAMETER), _value(text)
            if name in defaults:
                value = getattr(learning.replace(**{name: value}), name)
            elif isinstance(value, str):
                columns.numbers(column)  # refuses what is no number
            if value != defaults.get(name):
                parameters[name] = number(value) if isinstance(value, str) else value
    return learning.replace(parameters=parameters) if parameters else learning


def _count(columns: Columns, name: str) -> int | None:
    if (text := columns.constant(name)) is None:
        return None
    columns.refuse_cells(name, np.array([not is_whole(text) or number(text) < 1]), "a whole number from 1")
    return int(number(text))


def _value(text: str) -> bool | int | str:
    """Other numbers stay text, so that a setting which takes whole ones can refuse 2.000 as ambiguous."""
    return int(number(text)) if is_whole(text) else {"true": True, "false": False}.get(text.lower(), text)


def _agree(stated: Any, given: Any) -> bool:
    return math.isclose(stated, given, rel_tol=TOLERANCE) if isinstance(stated, float) else stated == given
