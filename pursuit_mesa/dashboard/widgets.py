"""The parts that pages are built from. Users' text reaches the page only as text, never as markup."""

from base64 import b64encode
from collections.abc import Callable, Sequence
from typing import Any, TypedDict, get_args

import pandas as pd
import solara

from pursuit_mesa.dashboard.state.exports import table_bytes
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.figures.render import render
from pursuit_mesa.support.limits import MAX_UPLOAD_BYTES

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
}


class Frame(TypedDict):
    """All that changes during Play, in one message."""

    number: int  # Play asks for the next tick once this has changed
    lanes: list[dict[str, Any]]  # each with its `svg`, its `captions` by CSS class, and perhaps a `title`
    position: int | None  # of the slider over the episode, if there is to be one
    length: int
    ended: bool
    speed: int
    halts: int  # Play pauses when this changes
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
    options: list[list[str]] | None = None,
    error: str = "",
    hint: str = "",
) -> None:
    """A text box, or a menu of [value, label] options."""


@solara.component_vue("vue/upload.vue")
def FileInput(event_piece: Callable[..., None], limit: int = MAX_UPLOAD_BYTES) -> None:
    """Sends the chosen file in pieces; of one past the limit, only its name and size."""


def menu(
    label: str, value: str, options: Sequence[str], on_change: Callable[[str], Any], name: Callable[[str], str] = str
) -> None:
    Field(label=label, value=value, options=[[each, name(each)] for each in options], event_change=on_change)


@solara.component
def FormField(form: Form, name: str, then: Callable[[], Any] | None = None, options: Sequence[str] = ()) -> None:
    form.changed.watch()
    field = form.field(name)
    words = options or (["True", "False"] if field.annotation is bool else get_args(field.annotation))

    def change(text: str) -> None:
        form.type_in(name, text)
        if then:
            then()

    Field(
        label=LABELS.get(name, name.replace("_", " ")),
        value=form.texts[name],
        options=[[each, each] for each in words if isinstance(each, str)] or None,
        error=form.errors.get(name, ""),
        hint=field.description,
        event_change=change,
    )


def box(*classes: str) -> Any:
    return solara.Div(classes=list(classes))


def text(words: str, *classes: str, tag: str = "p") -> None:
    solara.v.Html(tag=tag, class_=" ".join(classes), children=[words])


def alert(message: str) -> None:
    solara.v.Html(tag="p", class_="alert", attributes={"role": "alert"}, children=[message] if message else [])


def button(label: str, on_click: Callable[[], Any], primary: bool = False, disabled: bool = False) -> None:
    solara.Button(label, on_click, color="primary" if primary else None, disabled=disabled, small=True, depressed=True)


def image(png: bytes, description: str, *classes: str) -> None:
    source = f"data:image/png;base64,{b64encode(png).decode()}"
    solara.v.Html(tag="img", class_=" ".join(classes), attributes={"src": source, "alt": description})


def download(filename: str, content: Callable[[], bytes]) -> None:
    solara.FileDownload(content, filename, filename, icon_name="mdi-download")


def table_download(name: str, format_: str, frame: Callable[[], pd.DataFrame]) -> None:
    with box("line"):
        download(f"{name}.{format_}", lambda: table_bytes(frame(), format_))
        text(f'pd.read_{format_}("{name}.{format_}")', tag="code")


def figure_download(name: str, format_: str, figure: Callable[[], Any]) -> None:
    download(f"{name}.{format_}", lambda: render(figure(), format_))
