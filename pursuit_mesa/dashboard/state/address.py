"""A lab as the query of a URL, and back: its page, changed settings, policies, seed and board."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

from pursuit_mesa.dashboard.logic.fields import changed_texts, from_texts
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.lab import PAGES, Lab
from pursuit_mesa.dashboard.state.player import FIRST_CHOICES, NO_POLICY
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.games.pursuit.board import Board
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.training.method import SCHEDULE

SIDES = ("policy", "beside")


def address_of(lab: Lab) -> str:
    player = lab.player
    parts = {"page": lab.page.value.lower()} if lab.page.value != PAGES[0] else {}
    for prefix, form in forms(lab).items():
        parts |= _prefixed(prefix, changed_texts(form.value))
    for side, name, first in zip(SIDES, player.choices, FIRST_CHOICES, strict=True):
        if (kept := player.catalogue.kept.get(name)) and kept.given is None:  # a result, with settings of its own
            settings = Experiment(seed=kept.experiment.seed, **kept.experiment.departing())
            own = {"episodes": str(kept.episodes), "trial": str(kept.trial)} | changed_texts(settings)
            parts |= {side: kept.method} | _prefixed(f"{side}.", own)
        elif name != first:
            parts[side] = name
    if board := player.linked_board:
        parts["board"] = "_".join([*(f"{x}.{y}" for x, y in board.cells), str(board.turn)])
    return urlencode(parts)


def lab_at(address: str) -> Lab:
    """What cannot be used is left out, and named in the lab's alert."""
    lab, parts, faults = Lab(), dict(parse_qsl(address)), []
    player = lab.player

    @contextmanager
    def noting_faults() -> Iterator[None]:
        try:
            yield
        except PursuitError as error:
            faults.append(str(error))

    page, board = parts.pop("page", PAGES[0]).capitalize(), parts.pop("board", None)
    sides = [
        (parts.pop(side, first), _take(f"{side}.", parts)) for side, first in zip(SIDES, FIRST_CHOICES, strict=True)
    ]
    for prefix, form in reversed(forms(lab).items()):
        form.type_in(_take(prefix, parts))
        faults += form.errors.values()
        form.load(form.value)
    for place, (name, own) in enumerate(sides):
        with noting_faults():
            player.choices[place] = name if place and name == NO_POLICY else _policy(lab, name, own)
    player.begin()
    lab.maze.command("settings")
    lab.runner.check()
    faults += filter(None, [player.alert])
    with noting_faults():
        if board:
            player.playback.set_up(_board(board))
    with noting_faults():
        if page not in PAGES:
            raise unknown("page", page.lower(), map(str.lower, PAGES))
        lab.open(page)
    lab.alert.set(f"Part of this link was left out: {'. '.join(faults)}." if faults else "")
    return lab


def forms(lab: Lab) -> dict[str, Form]:
    """By the prefix of their settings' names."""
    return {"": lab.runner.form, "watch.": lab.player.watching, "maze.": lab.maze.form}


def _prefixed(prefix: str, texts: dict[str, str]) -> dict[str, str]:
    return {prefix + name: text for name, text in texts.items()}


def _take(prefix: str, parts: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): parts.pop(name) for name in list(parts) if name.startswith(prefix)}


def _policy(lab: Lab, name: str, own: dict[str, str]) -> str:
    catalogue = lab.player.catalogue
    if own:
        episodes, trial = own.pop("episodes", "10000"), own.pop("trial", "0")
        if not trial.isdecimal() or len(trial) > 9:
            raise PursuitError(f"trial = {trial!r} is not allowed: it should be a whole number")
        experiment = from_texts(Experiment, own | {"methods": name, "budgets": episodes})
        return catalogue.add_result(Recipe(experiment, name, experiment.budgets[-1], int(trial)))
    if name not in (names := catalogue.names(lab.runner.form.value)) and not SCHEDULE.fullmatch(name):
        raise unknown("policy", name, names, ". A link holds no files, so load a file again")
    return name


def _board(text: str) -> Board:
    try:
        *cells, turn = text.split("_")
        return Board(*((int(x), int(y)) for x, y in (cell.split(".") for cell in cells)), turn=int(turn))
    except ValueError:
        raise PursuitError(f"board = {text!r} is not allowed: it should look like 3.1_2.4_3.3_0") from None
