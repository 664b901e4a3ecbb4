"""How a single policy is made."""

from dataclasses import dataclass, replace

from pursuit_mesa.experiments.methods import GROWING, PLANNER, QL, method_label
from pursuit_mesa.experiments.settings import Experiment, Run, departures
from pursuit_mesa.experiments.trial import Trial
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.game.episodes import EpisodeBatch
from pursuit_mesa.game.learning import Learning
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.qtable import QTable

RANDOM = "random"


@dataclass(frozen=True)
class Recipe:
    """The policy of one method in one trial, just as an experiment trains it.

    A `given` batch stands in for the trial's random episodes, and a given table for the training.
    """

    experiment: Experiment
    method: str = "P"
    episodes: int = 1
    trial: int = 0
    given: Saved | None = None
    source: str = ""  # what the user calls `given`

    @classmethod
    def of(cls, experiment: Experiment, method: str, episodes: int, trial: int = 0) -> "Recipe":
        """Without the settings that no single policy depends on, so that changing those trains nothing anew."""
        bare = Experiment(rules=experiment.rules, learning=experiment.learning, seed=experiment.seed)
        return cls(bare, method, episodes, trial)

    @classmethod
    def of_file(cls, name: str, thing: Saved) -> "Recipe":
        learning = thing.learning if isinstance(thing, QTable) else Learning()
        return cls(Experiment(rules=thing.rules, learning=learning), given=thing, source=name)

    @property
    def run(self) -> Run:
        return self.experiment.run(self.method, self.episodes)

    @property
    def is_ready_made(self) -> bool:
        return isinstance(self.given, QTable | Policy)

    @property
    def name(self) -> str:
        return self.source if self.is_ready_made else method_label(self.method)

    @property
    def origin(self) -> str:
        rules, learning = self.experiment.rules, self.experiment.learning
        if self.is_ready_made or self.method == RANDOM:
            return departures(rules, learning) if isinstance(self.given, QTable) else departures(rules)
        from_batch = self.given is not None and self.method not in (QL, GROWING)
        episodes = f"of {self.source}" if from_batch else f"(seed {self.experiment.seed}, trial {self.trial})"
        used = {QL: [learning.online], PLANNER: []}.get(self.method, [learning])
        return f"{self.episodes:,} episodes {episodes}, {departures(rules, *used)}"

    def under(self, experiment: Experiment, episodes: int) -> "Recipe":
        """A file's recipe under the current settings. The rules stay the file's."""
        recipe = Recipe.of(experiment.replace(rules=self.experiment.rules), self.method, episodes)
        if not isinstance(self.given, EpisodeBatch):
            return recipe
        available = len(self.given if self.method == PLANNER else self.given.positive)
        episodes = min(episodes, available or episodes)  # a small batch gives all that P can use
        return replace(recipe, episodes=episodes, given=self.given, source=self.source)

    def new_trial(self) -> Trial:
        batch = self.given if isinstance(self.given, EpisodeBatch) else None
        return Trial([self.run], self.experiment.seed, self.trial, batch)
