"""A run: one policy to train and score."""

import math
from collections.abc import Sequence
from typing import Any, Self

import pandas as pd
from pydantic import Field

from pursuit_mesa.experiments.conditions import Conditions
from pursuit_mesa.games.pursuit.prey import PREY
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.learning.settings import MAY_GO_UNUSED
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.support.plugins import Code
from pursuit_mesa.support.settings import not_allowed
from pursuit_mesa.training.method import METHODS, Demand


class Run(Conditions):
    method: str = "P"
    episodes: int = Field(10_000, ge=1, le=MAX_EPISODES)

    @property
    def demand(self) -> Demand | None:
        return METHODS[self.method].demand(self.episodes, self.learning)

    @property
    def used(self) -> set[str]:
        """The settings that affect this run."""
        used = METHODS[self.method].uses(self.learning)
        used |= {"method", "episodes", *Rules.model_fields, "evaluation_episodes", "evaluation_rounds"}
        used |= {"evaluation_tau"} if "tau" in used else set()
        used |= {"expertise"} if METHODS[self.method].demand(1, self.learning) else set()
        return used - {"shared"} if self.rules.hunters - self.learning.random_hunters == 1 else used

    def require_possible(self) -> None:
        _ = LEARNERS[self.learning.learner]
        METHODS[self.method].require_possible(self.rules, self.learning)

    def effective(self) -> Self:
        """This run with the settings that it does not use at their defaults."""
        return type(self)(**self.flat_used())

    def flat_used(self) -> dict[str, Any]:
        used = self.used
        return {name: value for name, value in self.flat().items() if name in used}

    def settings(self) -> dict[str, Any]:
        """Every setting as given, used or not."""
        first = {"method": self.method, "episodes": self.episodes, **self.rules.flat(), **self.learning.flat()}
        return first | self.flat() | {"evaluation_rounds": self.scoring_rules.max_rounds}

    def columns(self) -> dict[str, Any]:
        """Every setting under its name in a table of results, with None for those not used."""
        used, parameters = self.used, dict(self.learning.parameters)
        settings = {
            name: value if name in used else None for name, value in self.settings().items() if name not in parameters
        }
        settings |= {name: value for name, value in self.learning.learner_parameters.items() if name in used}
        return {column_name(name): value for name, value in settings.items()}

    def added_code(self) -> list[Code]:
        """The user's own method, learner and prey that it runs."""
        learner = [LEARNERS[self.learning.learner].code] if "learner" in self.used else []
        return [code for code in (METHODS[self.method].code, *learner, PREY[self.rules.flee].code) if not code.is_ours]


def column_name(setting: str) -> str:
    """`success` is both a rule and a measure. In tables the measure keeps the name."""
    return "success_rule" if setting == "success" else setting


def settings_table(rows: Sequence[dict[str, Any]]) -> pd.DataFrame:
    """Of runs' `columns`. Whole numbers stay whole beside blanks."""
    table = pd.DataFrame([{name: math.nan if value is None else value for name, value in row.items()} for row in rows])
    whole = {name for row in rows for name, value in row.items() if type(value) is int}
    return table.astype({name: "Int64" for name in whole if table[name].hasnans and not (table[name] % 1).any()})


def first_alike(rows: Sequence[dict[str, Any]]) -> list[int]:
    """For each run's `columns`, the place of the first run that differs only in settings that it does not use."""
    firsts: dict[Any, int] = {}
    return [firsts.setdefault(tuple(row.items()), place) for place, row in enumerate(rows)]


def unused_settings(runs: Sequence[Run]) -> dict[str, Any]:
    """Those that were changed, though none of these runs uses them."""
    used = set().union(*(run.used for run in runs))
    return {name: value for run in runs for name, value in run.changed().items() if name not in used}


def require_possible(runs: Sequence[Run]) -> None:
    for run in runs:
        run.require_possible()
    for name, value in unused_settings(runs).items():
        if name not in (*MAY_GO_UNUSED, "learner"):
            raise not_allowed(name, value, "none of the methods and learners that are run would use it")
