"""The parts that pages are built from. Users' text reaches the page only as text, never as markup."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from functools import cache, partial
from typing import Any, TypedDict

import pandas as pd
import solara

from pursuit_mesa.dashboard.state.exports import table_bytes
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.figures.render import render

LABELS = {
    "alpha": "α",
    "gamma": "γ",
    "tau": "τ",
    "eta": "η",
    "epsilon": "ε",
    "epsilon_decay": "ε decay",
    "decay": "decay λ",
    "shared": "shared table",
    "evaluation_episodes": "sampled episodes",
    "evaluation_rounds": "scoring rounds",
    "evaluation_tau": "scoring τ",
    "start_tau": "start τ",
    "unit": "paper's steps are",
}


class Frame(TypedDict):
    """All that changes during Play, in one message."""

    number: int  # Play asks for the next tick once this has changed
    boards: list[dict[str, Any]]  # each with its `svg`, its `captions` by CSS class, and perhaps a `title`
    moves: dict[str, bool]  # to offer by hand, and whether each can be made
    position: int | None  # of the slider over the episode, if there is to be one
    length: int
    ended: bool
    speed: int
    halts: int  # Play pauses when this changes
    starts: int  # and begins when this does
    alert: str
    busy: bool


@solara.component_vue("vue/player.vue")
def Player(frame: Frame, buttons: list[list[str]], event_command: Callable[[list[Any]], None]) -> None:
    """Boards and their controls. Each button is [label, command, key, the key's symbol]."""


@solara.component_vue("vue/field.vue")
def Field(
    label: str,
    value: str,
    event_change: Callable[[str], None],
    answers: int = 0,
    options: list[list[str]] | None = None,
    items: list[str] | None = None,
    error: str = "",
    hint: str = "",
) -> None:
    """A text box with the `items` understood from it, or a menu of [value, label] options.

    It returns to `value` whenever `answers` changes.
    """


@solara.component_vue("vue/upload.vue")
def FileInput(pieces: int, reading: bool, limit: int, event_piece: Callable[..., None]) -> None:
    """Sends the chosen file in pieces, each once `pieces` has changed; of one past the limit, only its size."""


@solara.component_vue("vue/download.vue")
def SavedFile(name: str, content: bytes, event_saved: Callable[[Any], None]) -> None:
    """Has the browser save this file."""


@solara.component_vue("vue/address.vue")
def AddressBar(query: str, unsaved: bool, event_went: Callable[[str], None]) -> None:
    """Keeps the URL at `query`, tells of Back and Forward, and asks before `unsaved` work is left."""


@solara.component_vue("vue/viewport.vue")
def Viewport(event_resized: Callable[[bool], None], event_removed: Callable[[Any], None]) -> None:
    """Tells whether the dashboard is narrow, and when it is taken off the screen."""


@solara.component
def Button(label: str, on_click: Callable[[], Any], kind: str = "", disabled: bool = False) -> solara.Element:
    button = solara.v.Html(tag="button", class_=kind, attributes={"disabled": disabled}, children=[label])
    solara.v.use_event(button, "click", lambda *_: on_click())
    return button


@solara.component
def Entry(label: str, value: str, on_change: Callable[[str], Any], **more: Any) -> None:
    """A field that shows `value` again once a change is answered, so that it never keeps a refused one."""
    answers, set_answers = solara.use_state(0)

    def change(text: str) -> None:
        on_change(text)
        set_answers(lambda before: before + 1)

    Field(label=label, value=value, answers=answers, event_change=change, **more)


def menu(
    label: str, value: str, options: Sequence[str], on_change: Callable[[str], Any], name: Callable[[str], str] = str
) -> None:
    Entry(label, value, on_change, options=[[each, name(each)] for each in options])


def pick_menu(lab: Lab, label: str, options: Sequence[str], default: int = 0, name: Callable[[str], str] = str) -> str:
    """A menu whose pick the lab remembers from page to page. Returns the pick."""
    menu(label, picked := lab.picked(label, options, default), options, partial(lab.pick, label), name)
    return picked


@solara.component
def FormFields(form: Form, then: Callable[[], Any], group: str | None = None) -> None:
    """The fields of one group of settings, or of all."""
    form.changed.watch()

    def change(name: str, text: str) -> None:
        form.type_in({name: text})
        then()

    with box("fields"):
        for name, field in form.fields.items():
            if group in (None, field.group):
                listed = field.value if isinstance(field.value, tuple) else ()
                Entry(
                    LABELS.get(name, name.replace("_", " ")),
                    form.text(name),
                    partial(change, name),
                    options=[[each, each] for each in field.options] or None,
                    items=[f"{each:,}" if isinstance(each, int) else each for each in listed] or None,
                    error=form.errors.get(name, ""),
                    hint=field.description,
                ).key(name)


@cache
def html(tag: str) -> Any:
    """A component for each tag, as a widget that is used again for another keeps its first."""

    @solara.component
    def Element(**properties: Any) -> solara.Element:
        return solara.v.Html(tag=tag, **properties)

    return Element


def box(*classes: str) -> Any:
    return solara.Div(classes=list(classes))


def text(words: str, *classes: str, tag: str = "p") -> None:
    html(tag)(class_=" ".join(classes), children=[words] if words else [])


def alert(message: str) -> None:
    html("p")(class_="alert", attributes={"role": "alert"}, children=[message] if message else [])


def image(png: bytes, description: str, *classes: str) -> None:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    html("img")(class_=" ".join(classes), attributes={"src": source, "alt": description})


def download(lab: Lab, name: str, take: Callable[[], Any], encode: Callable[[Any], bytes]) -> None:
    """What is to be saved is taken at the click, and encoded in the background."""
    Button(name, lambda: lab.downloads.ask(name, partial(encode, take())), "download")


def table_download(lab: Lab, name: str, format_: str, frame: Callable[[], pd.DataFrame]) -> None:
    with box("line"):
        download(lab, f"{name}.{format_}", frame, partial(table_bytes, format_=format_))
        text(f'pd.read_{format_}("{name}.{format_}")', tag="code")


def figure_downloads(lab: Lab, name: str, figure: Callable[[], Any]) -> None:
    for format_ in ("png", "svg"):
        download(lab, f"{name}.{format_}", figure, partial(render, format_=format_))
