"""An experiment as data: the runs it makes in each trial."""

import re
import shlex
from typing import Any, Self

from pydantic import Field, field_validator

from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.support.errors import unknown
from pursuit_mesa.support.limits import MAX_EPISODES, MAX_ROUNDS, MAX_SEED, MAX_TRIALS, whole_number
from pursuit_mesa.support.settings import Settings, not_allowed

# Commas that may group thousands: 1,500 or 10,000, or 12,500 in a list that has spaces too.
GROUPED_DIGITS = re.compile(r"\b\d,\d{3}\b|,0\d\d\b|\s.*\b\d{1,3},\d{3}\b|\b\d{1,3},\d{3}\b.*\s")


class Run(Settings):
    """One policy to train and score."""

    rules: Rules = Rules()
    learning: Learning = Learning()
    method: str = "P"
    episodes: int = Field(10_000, ge=1, le=MAX_EPISODES)
    evaluation_episodes: int = Field(1000, ge=1, le=MAX_EPISODES)
    evaluation_rounds: int | None = Field(None, ge=1, le=MAX_ROUNDS)
    """Score under this cap on rounds instead of the one trained under."""

    @classmethod
    def from_flat(cls, settings: dict[str, Any]) -> Self:
        """From settings named without their group, as in a study file."""
        own = [name for name in cls.model_fields if name not in ("rules", "learning")]
        for name in settings.keys() - {*Rules.model_fields, *Learning.model_fields, *own}:
            raise unknown("setting", name, [*Rules.model_fields, *Learning.model_fields, *own, "order"])

        def part(names: Any) -> dict[str, Any]:
            return {name: value for name, value in settings.items() if name in names}

        return cls(
            rules=Rules(**part(Rules.model_fields)),
            learning=Learning(**part(Learning.model_fields)),
            **part(own),
        )

    @property
    def scoring_rules(self) -> Rules:
        return self.rules.replace(max_rounds=self.evaluation_rounds or self.rules.max_rounds)

    def columns(self) -> dict[str, Any]:
        """Every setting, under its name in a table of results."""
        flat = {"method": self.method, "episodes": self.episodes, **dict(self.rules), **dict(self.learning)}
        flat |= {
            "evaluation_episodes": self.evaluation_episodes,
            "evaluation_rounds": self.scoring_rules.max_rounds,
        }
        return {column_name(name): value for name, value in flat.items()}


def column_name(setting: str) -> str:
    """`success` is both a rule and a measure. In tables the measure keeps the name."""
    return "success_rule" if setting == "success" else setting


def departures(*groups: Settings) -> str:
    """The settings that differ from the defaults, in words."""
    changed = (f"{name} = {value}" for group in groups for name, value in group.changed().items())
    return ", ".join(changed) or "default settings"


class Experiment(Settings):
    """The paper's protocol: every method at every budget, trial after trial."""

    rules: Rules = Rules()
    learning: Learning = Learning()
    methods: tuple[str, ...] = Field(("QL", "P", "N", "PN", "NP", "mixed"), min_length=1)
    """QL, growing, planner or orders, separated by commas."""
    budgets: tuple[int, ...] = Field((1000, 2000, 5000, 10_000), min_length=1)
    """Numbers of episodes to learn from, separated by commas."""
    trials: int = Field(40, ge=1, le=MAX_TRIALS)
    """Independent repetitions: the unit of all statistics."""
    evaluation_episodes: int = Field(1000, ge=1, le=MAX_EPISODES)
    """Episodes played for the sampled figures beside the exact ones."""
    seed: int = Field(0, ge=0, le=MAX_SEED)
    """Where all randomness comes from."""

    @field_validator("methods", "budgets", mode="before")
    @classmethod
    def _split(cls, listed: Any) -> Any:
        if not isinstance(listed, str):
            return listed
        if GROUPED_DIGITS.search(listed.strip()):
            raise not_allowed("budgets", listed, 'it is ambiguous; write plain digits, as in "1500, 2500"')
        return listed.replace(",", " ").split()

    @field_validator("methods")
    @classmethod
    def _distinct(cls, methods: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(methods))

    @field_validator("budgets")
    @classmethod
    def _ascending(cls, budgets: tuple[int, ...]) -> tuple[int, ...]:
        return tuple(sorted({whole_number("budgets", each, 1, MAX_EPISODES) for each in budgets}))

    def run(self, method: str, episodes: int) -> Run:
        shared = {
            "rules": self.rules,
            "learning": self.learning,
            "evaluation_episodes": self.evaluation_episodes,
        }
        return Run(method=method, episodes=episodes, **shared)

    def runs(self) -> list[Run]:
        return [self.run(method, episodes) for method in self.methods for episodes in self.budgets]

    def departures(self) -> str:
        return departures(self.rules, self.learning)

    def command(self) -> str:
        """The command line that repeats this experiment."""
        own = {name: value for name, value in self.changed().items() if not isinstance(value, Settings)}
        flags = {"trials": self.trials, "seed": self.seed} | own | self.rules.changed() | self.learning.changed()
        words = ["pursuit", "reproduce"]
        for name, value in flags.items():
            text = ", ".join(map(str, value)) if isinstance(value, tuple) else str(value)
            words += ["--separate"] if name == "shared" else [f"--{name.replace('_', '-')}", text]
        return shlex.join(words)
