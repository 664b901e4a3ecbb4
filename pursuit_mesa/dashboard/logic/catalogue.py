"""The policies that can be picked, by name."""

from dataclasses import replace

from pursuit_mesa.dashboard.logic.recipes import RANDOM, Recipe
from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.files.saved import Saved
from pursuit_mesa.learning.settings import Learning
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
        """Keep a table, or the methods that learn from a batch. Returns its name, or that of P."""
        recipe = Recipe.of_file(name, thing)
        if recipe.is_ready_made:
            return self._keep(name, recipe)
        methods = [each for each, method in METHODS.items() if method.demand(1, Learning())]
        return {each: self._keep(f"{each} on {name}", replace(recipe, method=each)) for each in methods}["P"]

    def _keep(self, name: str, recipe: Recipe) -> str:
        """A name that is taken gets a number."""
        unique, number = name, 1
        while self.kept.get(unique, recipe) != recipe or unique in (RANDOM, "none", *METHODS):
            number += 1
            unique = f"{name} ({number})"
        self.kept[unique] = recipe
        return unique
