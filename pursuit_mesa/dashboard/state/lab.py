"""Everything that one browser tab holds, and the moves between its pages."""

import solara

from pursuit_mesa.dashboard.state.bench import Bench
from pursuit_mesa.dashboard.state.inspector import Inspector
from pursuit_mesa.dashboard.state.maze import MazeStage
from pursuit_mesa.dashboard.state.stage import Stage
from pursuit_mesa.experiments.recipes import Recipe
from pursuit_mesa.experiments.settings import Experiment


class Lab:
    def __init__(self, experiment: Experiment | None = None) -> None:
        self.page = solara.reactive("Watch")
        self.bench = Bench(experiment or Experiment())
        self.stage = Stage(self.bench.form)
        self.inspector = Inspector(self.stage)
        self.maze = MazeStage()

    def open(self, page: str) -> None:
        if page in ("Watch", "Inspect"):
            self.stage.refresh(self.stage.board if page == "Inspect" else None)
        self.page.value = page

    def run_paper(self) -> None:
        """The paper's protocol, whatever the form says."""
        self.bench.run(Experiment())
        self.open("Experiment")

    def look_at(self, page: str, recipe: Recipe) -> None:
        """Watch or inspect one policy of the results."""
        name = f"{recipe.run.method}, {recipe.run.episodes:,} episodes, trial {recipe.trial}"
        self.stage.choose(0, self.stage.shelf.keep(name, recipe), "fig6" if page == "Inspect" else None)
        if page == "Inspect" and self.stage.scene.policies[0].recipe == recipe:  # it was on the board already
            self.stage.command("set up", "fig6")
        self.page.value = page

    def close(self) -> None:
        for task in (self.bench.running, self.stage.training, self.stage.loading, self.inspector.training):
            task.cancel()
