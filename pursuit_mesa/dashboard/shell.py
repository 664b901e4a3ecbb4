"""The frame round the pages."""

from functools import partial
from importlib.resources import files

import solara

from pursuit_mesa.dashboard.pages.experiment import ExperimentPage
from pursuit_mesa.dashboard.pages.export import Export
from pursuit_mesa.dashboard.pages.inspect import Inspect
from pursuit_mesa.dashboard.pages.maze import Maze
from pursuit_mesa.dashboard.pages.watch import Watch
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import box, button, text
from pursuit_mesa.figures import palette

PAGES = {"Watch": Watch, "Inspect": Inspect, "Experiment": ExperimentPage, "Export": Export, "Maze": Maze}
COLOURS = "".join(f"--{name}: {colour};" for name, colour in palette.OUTCOME.items())
STYLE = f".pursuit {{ {COLOURS} }}\n" + files(__package__).joinpath("style.css").read_text("utf-8")


@solara.component
def Shell(lab: Lab) -> None:
    """Pages are tabs, not routes: Solara would lose a tab's state on a change of route."""
    solara.use_effect(lambda: lab.close, [])
    with box("pursuit"):
        solara.Style(STYLE)
        with box("header"):
            with box("line", "tabs"):
                for name in PAGES:
                    solara.Button(
                        name, partial(lab.open, name), text=True, classes=["current"] * (name == lab.page.value)
                    )
            text("Two hunters learn by replaying successes and failures. Does the order of replay matter?", "question")
            button("Run the paper's experiment", lab.run_paper, primary=True)
        PAGES[lab.page.value](lab)
