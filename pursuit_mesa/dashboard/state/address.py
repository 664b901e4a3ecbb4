"""A lab as the query of a URL, and back: its page, settings, policies, moment of play and picks."""

from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import parse_qsl, urlencode

from pursuit_mesa.dashboard.logic import links
from pursuit_mesa.dashboard.logic.fields import changed_texts, from_texts
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.words import meaning, plainly
from pursuit_mesa.dashboard.state.composer import FIRST_ORDER
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.lab import PAGES, Lab
from pursuit_mesa.dashboard.state.player import FIRST_CHOICES, NO_POLICY
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.support.errors import PursuitError, unknown

SIDES = ("policy", "beside")
LINKED_MENUS = ("view of", "topic", "colour by", "result", "against", "curve", "values in", "of player")


def address_of(lab: Lab) -> str:
    player, composer, maze = lab.player, lab.composer, lab.maze
    parts = {
        "page": "" if lab.page.value == PAGES[0] else lab.page.value.lower(),
        "order": "" if composer.order == FIRST_ORDER else composer.order,
        "tried": "" if composer.tried == (composer.order,) else "_".join(composer.tried),
    }
    for prefix, form in forms(lab).items():
        parts |= _prefixed(prefix, changed_texts(form.value))
    for side, name, first in zip(SIDES, player.choices, FIRST_CHOICES, strict=True):
        if (kept := player.catalogue.kept.get(name)) and kept.given is None:  # a result, with settings of its own
            settings = Experiment(seed=kept.experiment.seed, **kept.experiment.departing())
            own = {"episodes": str(kept.episodes), "trial": str(kept.trial)} | changed_texts(settings)
            parts |= {side: kept.method} | _prefixed(f"{side}.", own)
        elif name != first:
            parts[side] = name
    if place := player.linked_place:
        parts |= links.place_parts(place)
    with maze.lock:
        parts |= {"maze.step": str(maze.steps or ""), "maze.hand": links.moves_text(maze.by_hand)}
    parts |= {_key_of(menu): lab.picks.value.get(menu, "") for menu in LINKED_MENUS}
    return urlencode({name: text for name, text in parts.items() if text})


def lab_at(address: str) -> Lab:
    """What cannot be used is left out, and named in the lab's alert."""
    lab, parts, faults = Lab(), dict(parse_qsl(address)), []
    player = lab.player

    @contextmanager
    def noting_faults() -> Iterator[None]:
        try:
            yield
        except PursuitError as error:
            faults.append(plainly(error))

    page, order, tried = parts.pop("page", PAGES[0]).capitalize(), parts.pop("order", ""), parts.pop("tried", "")
    place = {name: parts.pop(name) for name in list(parts) if links.is_of_place(name)}
    maze_step, maze_hand = parts.pop("maze.step", "0"), parts.pop("maze.hand", "")
    lab.linked_picks = {menu: parts.pop(_key_of(menu), "") for menu in LINKED_MENUS}
    lab.picks.set(dict(lab.linked_picks))
    sides = [
        (parts.pop(side, first), _take(f"{side}.", parts)) for side, first in zip(SIDES, FIRST_CHOICES, strict=True)
    ]
    for prefix, form in reversed(forms(lab).items()):
        form.type_in(_take(prefix, parts))
        faults += form.errors.values()
        form.load(form.value)
    for side, (name, own) in enumerate(sides):
        with noting_faults():
            player.choices[side] = name if side and name == NO_POLICY else _policy(lab, name, own)
    player.begin()
    faults += filter(None, [player.alert])
    with noting_faults():
        player.go_to(links.place_from(place))
    lab.maze.follow_settings()
    with noting_faults():
        lab.maze.go_to(links.number_from("step", maze_step), links.moves_from(maze_hand))
    for each in filter(None, [*tried.split("_"), order or FIRST_ORDER]):
        with noting_faults():
            lab.composer.choose(each)
    with noting_faults():
        if page not in PAGES:
            raise unknown("page", page.lower(), map(str.lower, PAGES))
        lab.open(page)
    lab.alert.set(f"Part of this link was left out: {'. '.join(faults)}." if faults else "")
    return lab


def forms(lab: Lab) -> dict[str, Form]:
    """By the prefix of their settings' names."""
    return {"": lab.runner.form, "watch.": lab.player.watching, "compose.": lab.composer.form, "maze.": lab.maze.form}


def _key_of(menu: str) -> str:
    return f"show.{menu.replace(' ', '_')}"


def _prefixed(prefix: str, texts: dict[str, str]) -> dict[str, str]:
    return {prefix + name: text for name, text in texts.items()}


def _take(prefix: str, parts: dict[str, str]) -> dict[str, str]:
    return {name.removeprefix(prefix): parts.pop(name) for name in list(parts) if name.startswith(prefix)}


def _policy(lab: Lab, name: str, own: dict[str, str]) -> str:
    catalogue = lab.player.catalogue
    if own:
        episodes, trial = own.pop("episodes", "10000"), links.number_from("trial", own.pop("trial", "0"))
        experiment = from_texts(Experiment, own | {"methods": name, "budgets": episodes})
        return catalogue.add_result(Recipe(experiment, name, experiment.budgets[-1], trial))
    if name not in (names := catalogue.names(lab.runner.form.value)) and not meaning(name):
        raise unknown("policy", name, names, ". A link holds no files, so load a file again")
    return name
