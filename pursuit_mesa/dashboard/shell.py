"""The frame round the pages."""

from collections.abc import Callable
from functools import partial
from importlib.resources import files
from typing import Any

import solara
import solara.lab

from pursuit_mesa.dashboard.pages.compose import Compose
from pursuit_mesa.dashboard.pages.experiment import ExperimentPage
from pursuit_mesa.dashboard.pages.export import Export
from pursuit_mesa.dashboard.pages.inspect import Inspect
from pursuit_mesa.dashboard.pages.maze import Maze
from pursuit_mesa.dashboard.pages.watch import Watch
from pursuit_mesa.dashboard.state.address import address_of, forms, lab_at
from pursuit_mesa.dashboard.state.background import explain
from pursuit_mesa.dashboard.state.downloads import Download
from pursuit_mesa.dashboard.state.lab import PAGES, Lab
from pursuit_mesa.dashboard.state.upload import MAX_UPLOAD_BYTES
from pursuit_mesa.dashboard.widgets import (
    AddressBar,
    Button,
    Entry,
    FileInput,
    SavedFile,
    Viewport,
    alert,
    box,
    html,
    tabs,
    text,
)
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.figures import palette

__all__ = ["Shell", "Site", "lab_at"]

COMPONENTS = dict(zip(PAGES, (Watch, Inspect, Compose, ExperimentPage, Export, Maze), strict=True))
COLOURS = "".join(f"--{name}: {colour};" for name, colour in palette.OUTCOME.items())
STYLE = f".pursuit {{ {COLOURS} }}\n" + files(__package__).joinpath("style.css").read_text("utf-8")


@solara.component
def Site(lab: Lab) -> None:
    """The dashboard with a browser tab to itself."""
    solara.use_effect(lambda: lab.close, [])
    Shell(lab)
    Address(lab)


@solara.component
def Shell(lab: Lab, on_removed: Callable[[], None] = lambda: None) -> None:
    # The attributes let it take the keyboard's focus, and keep its keys from Jupyter.
    with html("div")(class_="pursuit", attributes={"tabindex": -1, "data-lm-suppress-shortcuts": "true"}):
        solara.Style(STYLE)
        Viewport(event_resized=lab.narrow.set, event_removed=lambda _: on_removed())
        with box("header"):
            with html("nav")(class_="tabs"):
                tabs(PAGES, lab.page.value, lab.open)
            with box("line"):
                Loader(lab)
                Button("Run the paper's experiment", partial(lab.propose, Experiment()), "primary")
                Button("Run the fit", partial(lab.propose, Experiment().replace(preset="fit")))
        Notices(lab)
        with html("main")(attributes={"aria-label": lab.page.value}):
            COMPONENTS[lab.page.value](lab)


@solara.component
def Address(lab: Lab) -> None:
    signals = lab.player.settled, lab.maze.settled, lab.composer.settled, lab.runner.changed
    for signal in (*signals, *(form.changed for form in forms(lab).values())):
        signal.watch()

    def go_to(page: str) -> None:
        lab.open(page.capitalize() if page.capitalize() in PAGES else PAGES[0])

    solara.Title(f"{lab.page.value} · pursuit-mesa")
    AddressBar(query=address_of(lab), unsaved=lab.runner.running.busy or bool(lab.runner.history), event_went=go_to)


@solara.component
def Loader(lab: Lab) -> None:
    def receive(about: dict[str, Any], buffers: tuple[bytes, ...] = ()) -> None:
        lab.upload.receive(about["name"], about["size"], about["offset"], b"".join(buffers))

    upload = lab.upload
    FileInput(pieces=upload.pieces.value, reading=upload.reading.busy, limit=MAX_UPLOAD_BYTES, event_piece=receive)


@solara.component
def Notices(lab: Lab) -> None:
    with box("notices"):
        if lab.alert.value:
            with box("line"):
                alert(lab.alert.value)
                Button("Dismiss", partial(lab.alert.set, ""))
        if question := lab.upload.question.value:
            with box("line", "question"):
                text(question[1])
                if question[0] == "tau":
                    Entry("τ of the table", "", lambda tau: lab.upload.read(tau=tau))
                else:
                    Button(
                        "Use the Experiment page's rules", lambda: lab.upload.read(rules=lab.runner.form.value.rules)
                    )
                Button("Do not load it", lab.upload.close)
        if lab.proposed.value and not lab.runner.running.busy:
            with box("line", "question"):
                text("The other experiment has ended.")
                Button("Run this one now", partial(lab.answer, True), "primary")
                Button("Dismiss", partial(lab.answer, False))
        elif lab.proposed.value:
            with box("line", "question"):
                text("Another experiment is running. Stop it? Its finished trials are kept.")
                Button("Stop it and run this one", partial(lab.answer, True), "primary")
                Button("Let it run", partial(lab.answer, False))
    with box("deliveries"):
        for download in lab.downloads.waiting.value:
            Delivery(lab, download).key(f"download {download.number}")


@solara.component
def Delivery(lab: Lab, download: Download) -> None:
    def prepare() -> bytes | None:
        try:
            return download.content()
        except Exception as error:
            lab.alert.set(f"{download.name} could not be made: {explain(error)}")
            lab.downloads.finish(download)
            return None

    if (data := solara.lab.use_task(prepare, dependencies=[]).value) is None:
        text(f"Preparing {download.name}…", "busy")
    else:
        SavedFile(name=download.name, content=data, event_saved=lambda _: lab.downloads.finish(download))
