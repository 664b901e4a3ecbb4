"""An experiment as data: the runs it makes in each trial."""

import re
import shlex
from typing import TYPE_CHECKING, Any

from pydantic import Field, field_validator

from pursuit_mesa.experiments.conditions import Conditions
from pursuit_mesa.paper.presets import PRESETS, Unit, is_fit
from pursuit_mesa.support.limits import MAX_EPISODES, MAX_SEED, MAX_TRIALS, whole_number
from pursuit_mesa.support.plugins import plugins_of
from pursuit_mesa.support.settings import as_typed, not_allowed

if TYPE_CHECKING:  # the rest is imported on first use, so that `pursuit reproduce --help` is quick
    import pandas as pd

    from pursuit_mesa.data.policy import Policy
    from pursuit_mesa.data.qtable import QTable
    from pursuit_mesa.experiments.run import Run
    from pursuit_mesa.experiments.trial import Trial

# Commas that may group thousands: 1,500 or 10,000, or 12,500 in a list that has spaces too.
GROUPED_DIGITS = re.compile(r"\b\d,\d{3}\b|,0\d\d\b|\s.*\b\d{1,3},\d{3}\b|\b\d{1,3},\d{3}\b.*\s")


class Experiment(Conditions):
    """The paper's protocol: every method at every budget, trial after trial."""

    methods: tuple[str, ...] = Field(("QL", "P", "N", "PN", "NP", "mixed"), min_length=1)
    """QL, growing, planner or orders, separated by commas."""
    budgets: tuple[int, ...] = Field((1000, 2000, 5000, 10_000), min_length=1)
    """Numbers of episodes to learn from, separated by commas."""
    trials: int = Field(40, ge=1, le=MAX_TRIALS)
    """Independent repetitions: the unit of all statistics."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Where all randomness comes from."""
    unit: Unit = "rounds"
    """What the paper's steps are taken to be, where ours stand beside them: rounds, or single moves."""

    @field_validator("methods", "budgets", mode="before")
    @classmethod
    def _split(cls, listed: Any, info: Any) -> Any:
        if not isinstance(listed, str):
            return listed
        if GROUPED_DIGITS.search(listed.strip()):
            raise not_allowed("budgets", listed, 'it is ambiguous; write plain digits, as in "1500, 2500"')
        return as_typed(info.field_name, cls.model_fields[info.field_name].annotation, listed.replace(",", " ").split())

    @field_validator("methods")
    @classmethod
    def _distinct(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(methods))

    @field_validator("budgets")
    @classmethod
    def _ascending(cls, budgets: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted({whole_number("budgets", each, 1, MAX_EPISODES) for each in budgets}))

    @property
    def is_fit(self) -> bool:
        return is_fit(self.flat())

    def run(self, method: str, episodes: int) -> "Run":
        from pursuit_mesa.experiments.run import Run

        return Run(method=method, episodes=episodes, **{name: getattr(self, name) for name in Conditions.model_fields})

    def runs(self) -> list["Run"]:
        return [self.run(method, episodes) for method in self.methods for episodes in self.budgets]

    def check(self) -> None:
        """Raise whatever running it would refuse beforehand."""
        from pursuit_mesa.experiments.workload import Workload

        Workload(self.runs(), self.trials, self.seed)

    def trial(self, number: int = 0) -> "Trial":
        from pursuit_mesa.experiments.trial import Trial

        return Trial(self.seed, whole_number("trial", number, 0, MAX_TRIALS))

    def train(self, method: str, episodes: int, trial: int = 0) -> "QTable | Policy":
        """The very table that one row of the results scores."""
        return self.trial(trial).train(self.run(method, episodes))

    def learning_curve(self, method: str, episodes: int, trial: int = 0, points: int = 100) -> "pd.DataFrame":
        """That table's exact score as it learns: at `points` even steps, and one by one after a change of class."""
        from pursuit_mesa.experiments.learning_curve import learning_curve

        return learning_curve(self.trial(trial), self.run(method, episodes), points)

    def command(self) -> str:
        """The command line that repeats this experiment."""
        flags = {"trials": self.trials, "seed": self.seed} | self.changed()
        if self.is_fit:
            flags["unit"] = self.unit
            flags = {"preset": "fit"} | {
                name: value for name, value in flags.items() if (name, value) not in PRESETS["fit"].items()
            }
        words, added = ["pursuit", "reproduce"], [code for run in self.runs() for code in run.added_code()]
        for plugin in plugins_of(added):
            words += ["--plugin", plugin]
        for name, value in flags.items():
            text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
            words += ["--separate"] if name == "shared" else [f"--{name.replace('_', '-')}", text]
        unfiled = ", ".join(dict.fromkeys(code.name for code in added if not code.plugin))
        return shlex.join(words) + (f"  # and --plugin with a file that adds {unfiled}" if unfiled else "")
