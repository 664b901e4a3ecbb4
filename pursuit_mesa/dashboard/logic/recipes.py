"""How a single policy is made."""

from collections.abc import Hashable
from dataclasses import dataclass, field, replace

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.experiments.conditions import Conditions
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.trial import Trial
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.games.pursuit.prey import PREY
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.plugins import Code
from pursuit_mesa.training.method import method_label

RANDOM = "random"


@dataclass(frozen=True)
class Recipe:
    """The policy of one method in one trial, just as an experiment trains it.

    A `given` batch stands in for the trial's collected episodes, and a given table for the training.
    Recipes are equal if the settings that they use are, and so was the user's code when they were made.
    """

    experiment: Experiment = field(compare=False)
    method: str = "P"
    episodes: int = field(default=1, compare=False)
    trial: int = 0
    given: Saved | None = None
    source: str = ""  # what the user calls `given`
    used: Conditions = field(init=False)  # the settings, with those that do not affect it at their defaults
    _seed_and_code: Hashable = field(init=False, repr=False)

    def __post_init__(self) -> None:
        experiment = self.experiment
        if self.is_ready_made:
            used = Conditions(rules=experiment.rules, learning=experiment.learning)
        elif self.method == RANDOM:
            used = Conditions(rules=experiment.rules, evaluation_rounds=experiment.evaluation_rounds)
        else:
            ignored = {"evaluation_episodes": 1} | ({} if self.given is None else {"expertise": 0})
            used = self.run.effective().replace(**ignored)
        object.__setattr__(self, "used", used)
        object.__setattr__(self, "_seed_and_code", (experiment.seed, *(each.digest() for each in self.added_code)))

    @classmethod
    def of_file(cls, name: str, thing: Saved) -> "Recipe":
        learning = thing.learning if isinstance(thing, QTable) else Learning()
        return cls(Experiment(rules=thing.rules, learning=learning), given=thing, source=name)

    @property
    def run(self) -> Run:
        return self.experiment.run(self.method, self.episodes)

    @property
    def added_code(self) -> list[Code]:
        prey = PREY[self.experiment.rules.flee].code
        return self.run.added_code() if self.is_trained else [prey] * (not prey.is_ours)

    @property
    def is_ready_made(self) -> bool:
        return isinstance(self.given, QTable | Policy)

    @property
    def is_trained(self) -> bool:
        return not self.is_ready_made and self.method != RANDOM

    @property
    def is_from_batch(self) -> bool:
        return self.is_trained and self.given is not None and self.run.demand is not None

    @property
    def name(self) -> str:
        return self.source if self.is_ready_made else method_label(self.method)

    def under(self, experiment: Experiment, episodes: int) -> "Recipe":
        """A file's recipe under the current settings. The rules stay the file's."""
        recipe = Recipe(experiment.replace(rules=self.experiment.rules), self.method, episodes)
        if not isinstance(self.given, EpisodeBatch):
            return recipe
        demand = recipe.run.demand
        available = len(self.given if demand and demand.of_any_class else self.given.positive)
        episodes = min(episodes, available or episodes)  # a small batch gives all that P can use
        return replace(recipe, episodes=episodes, given=self.given, source=self.source)

    def new_trial(self) -> Trial:
        return Trial(self.experiment.seed, self.trial, self.given if isinstance(self.given, EpisodeBatch) else None)
