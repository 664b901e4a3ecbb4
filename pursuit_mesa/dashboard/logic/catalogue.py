"""The policies that can be picked, by name."""

from dataclasses import replace

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.words import RANDOM
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.training.method import METHODS


class PolicyCatalogue:
    """Methods, which follow the current settings, and kept recipes, which have their own."""

    def __init__(self) -> None:
        self.kept: dict[str, Recipe] = {}

    def names(self, experiment: Experiment) -> list[str]:
        return list(dict.fromkeys([RANDOM, *METHODS, *experiment.methods, *self.kept]))

    def recipe(self, name: str, experiment: Experiment, episodes: int) -> Recipe:
        if (kept := self.kept.get(name)) is None:
            return Recipe(experiment, name, episodes)
        return kept.under(experiment, episodes) if isinstance(kept.given, EpisodeBatch) else kept

    def add_result(self, recipe: Recipe) -> str:
        """Keep one policy of an experiment's results. Returns its name."""
        return self._keep(f"{recipe.method}, {recipe.episodes:,} episodes, trial {recipe.trial}", recipe)

    def add_file(self, name: str, thing: Saved) -> str:
        """Keep a table, or each method that can learn from a batch. Returns the name of the first."""
        recipe = Recipe.of_file(name, thing)
        if not isinstance(thing, EpisodeBatch):
            return self._keep(name, recipe)
        has = len(thing.positive), len(thing.negative), len(thing)
        if not any(has[:2]):
            raise PursuitError(
                f"{name} has no episode that ended in a success or a failure, so there is nothing to replay"
            )
        names = []
        for method in sorted(METHODS, key=lambda method: method not in ("P", "N")):
            demand = Experiment().run(method, 10_000).demand
            is_supplied = demand and all(there or not needed for needed, there in zip(demand, has, strict=True))
            if is_supplied and _is_possible(recipe.experiment, method):
                names.append(self._keep(f"{method} on {name}", replace(recipe, method=method)))
        return names[0]

    def _keep(self, name: str, recipe: Recipe) -> str:
        """A name that is taken gets a number."""
        unique, number = name, 1
        while self.kept.get(unique, recipe) != recipe or unique in (RANDOM, "none", *METHODS):
            number += 1
            unique = f"{name} ({number})"
        self.kept[unique] = recipe
        return unique


def _is_possible(experiment: Experiment, method: str) -> bool:
    try:
        experiment.run(method, 1).require_possible()
    except PursuitError:
        return False
    return True
