"""The policies that can be picked."""

from dataclasses import replace
from io import BytesIO

from pursuit_mesa.experiments.methods import PLANNER, method_names
from pursuit_mesa.experiments.recipes import RANDOM, Recipe
from pursuit_mesa.experiments.settings import Experiment, Run
from pursuit_mesa.files.saved import KINDS, Saved, read
from pursuit_mesa.game.episodes import EpisodeBatch
from pursuit_mesa.game.learning import Learning
from pursuit_mesa.game.qtable import QTable
from pursuit_mesa.learning.orders import STANDARD_ORDERS
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_UPLOAD_BYTES


class Shelf:
    """Methods, which follow the current settings, and kept recipes, which have their own."""

    def __init__(self) -> None:
        self.kept: dict[str, Recipe] = {}
        self._upload = BytesIO()

    def names(self, experiment: Experiment) -> list[str]:
        return list(dict.fromkeys([RANDOM, *method_names(), *experiment.methods, *self.kept]))

    def recipe(self, name: str, experiment: Experiment, episodes: int) -> Recipe:
        if (kept := self.kept.get(name)) is None:
            return Recipe.of(experiment, name, episodes)
        if isinstance(kept.given, EpisodeBatch):
            available = len(kept.given if kept.run.method == PLANNER else kept.given.positive)
            episodes = min(episodes, available or episodes)  # a small batch gives all that P can use
            return replace(kept, run=kept.run.replace(learning=experiment.learning, episodes=episodes))
        return kept

    def keep(self, name: str, recipe: Recipe) -> str:
        """Returns the name it is kept under, which gets a number if it is taken."""
        unique, number = name, 1
        while self.kept.get(unique, recipe) != recipe or unique in (RANDOM, *method_names()):
            number += 1
            unique = f"{name} ({number})"
        self.kept[unique] = recipe
        return unique

    def add(self, name: str, thing: Saved) -> str:
        """Keep a table, or the methods that learn from a batch. Returns the first name."""
        learning = thing.learning if isinstance(thing, QTable) else Learning()
        recipe = Recipe(Run(rules=thing.rules, learning=learning), given=thing, source=name)
        if not isinstance(thing, EpisodeBatch):
            return self.keep(name, recipe)
        names = [self.keep(f"{each} on {name}", recipe.with_method(each)) for each in (*STANDARD_ORDERS, PLANNER)]
        return names[0]

    def receive(self, name: str, size: int, offset: int, data: bytes) -> BytesIO | None:
        """Take a piece of an upload. Returns the file once it is whole."""
        if max(size, offset + len(data)) > MAX_UPLOAD_BYTES:
            raise PursuitError(f"{name} has {size / 1e6:,.1f} MB; the limit is {MAX_UPLOAD_BYTES / 1e6:.0f} MB")
        if offset == 0:
            self._upload = BytesIO()
        self._upload.write(data)
        if self._upload.tell() < size:
            return None
        whole, self._upload = self._upload, BytesIO()
        whole.seek(0)
        return whole


def open_upload(name: str, file: BytesIO) -> Saved:
    return read(file, name, tuple(KINDS))
