"""A run: one method at one budget, under one set of conditions. Each trial of a run trains and scores one policy."""

import json
import math
from collections.abc import Sequence
from functools import cache
from typing import Any, Self

import pandas as pd
from pydantic import Field

from pursuit_mesa.experiments.conditions import Conditions
from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.support.plugins import RegisteredCode
from pursuit_mesa.training.method import METHODS, Demand

Record = dict[str, Any]  # the settings that a run uses, by name


class Run(Conditions):
    method: str = "P"
    episodes: int = Field(10_000, ge=1, le=MAX_EPISODES)

    @property
    def demand(self) -> Demand | None:
        """The collected episodes that it needs; None if its method plays its own."""
        return METHODS[self.method].demand(self.episodes, self.learning)

    @property
    def used(self) -> set[str]:
        """The settings that affect this run."""
        used = METHODS[self.method].uses(self.learning)
        used |= {"method", "episodes", "game", *self.rules.flat(), "evaluation_episodes", "evaluation_rounds"}
        used |= {"evaluation_tau"} if "tau" in used else set()
        used |= {"expertise"} if METHODS[self.method].demand(1, self.learning) else set()
        return used - {"shared"} if self.rules.players - self.learning.random_hunters == 1 else used

    def require_possible(self) -> None:
        _ = LEARNERS[self.learning.learner]
        METHODS[self.method].require_possible(self.rules, self.learning)

    def effective(self) -> Self:
        """This run with the settings that it does not use at their defaults."""
        return self.without(self.changed().keys() - self.used)

    def settings(self) -> dict[str, Any]:
        """Every setting, used or not. Scoring under the cap that was trained under counts as no `evaluation_rounds`."""
        first = dict.fromkeys(["method", "episodes", "game", *self.rules.flat(), *self.learning.flat()])
        same_cap = {"evaluation_rounds": None} if self.evaluation_rounds == self.rules.max_rounds else {}
        return first | self.flat() | same_cap

    def record(self) -> Record:
        """The settings that it uses. Runs with equal records give equal results, and are one run."""
        used, settings = self.used, self.settings() | self.learning.learner_parameters
        return {name: value for name, value in settings.items() if name in used}

    def added_code(self) -> list[RegisteredCode]:
        """The user's own method, learner, and game or prey that it runs."""
        learner = [LEARNERS[self.learning.learner].code] if "learner" in self.used else []
        return [code for code in (METHODS[self.method].code, *learner, self.rules.code) if not code.is_ours]


def key_of(record: Record) -> str:
    """What a run is known by. Defaults are left out, so that a setting which a later release adds changes no key."""
    changed = {name: value for name, value in record.items() if _defaults().get(name, ...) != value}
    return json.dumps(changed, sort_keys=True, default=str)


def run_numbers(records: Sequence[Record]) -> list[int]:
    """For each record, the position of the first equal one. That position is the run's number within its study."""
    firsts: dict[str, int] = {}
    return [firsts.setdefault(key_of(record), position) for position, record in enumerate(records)]


def unused_settings(runs: Sequence[Run]) -> dict[str, Any]:
    """The settings that were changed, though none of these runs uses them."""
    used = set().union(*(run.used for run in runs))
    return {name: value for run in runs for name, value in run.changed().items() if name not in used}


def column_name(setting: str) -> str:
    """`success` is both a rule and a measure. In tables the measure keeps the name."""
    return "success_rule" if setting == "success" else setting


def settings_table(runs: Sequence[Run], records: Sequence[Record]) -> pd.DataFrame:
    """A row for each run and a column for each setting, blank where the run does not use the setting."""
    rows = []
    for run, record in zip(runs, records, strict=True):
        row = dict.fromkeys(name for name in run.settings() if name not in dict(run.learning.parameters)) | record
        row["evaluation_rounds"] = run.scoring_rules.max_rounds
        rows.append({column_name(name): math.nan if value is None else value for name, value in row.items()})
    table, whole = pd.DataFrame(rows), {name for row in rows for name, value in row.items() if type(value) is int}
    with_blanks = (name for name in whole if table[name].dtype == float and not (table[name] % 1).any())
    return table.astype(dict.fromkeys(with_blanks, "Int64"))


@cache
def _defaults() -> dict[str, Any]:
    return Run().settings()
