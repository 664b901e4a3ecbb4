"""Inspect: what the hunter to move sees, values and risks, under several policies."""

from functools import partial

import solara
from jinja2 import Environment, PackageLoader

from pursuit_mesa.dashboard.logic import inspection
from pursuit_mesa.dashboard.pages.boards import board_picture, show_player
from pursuit_mesa.dashboard.state.inspector import Inspector
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import Button, box, image, menu, pick_menu, text
from pursuit_mesa.experiments.methods import method_label
from pursuit_mesa.game.board import ACTIONS, AGENT_NAMES, PREY

HORIZONS = ("at once", "in the end")
_table = Environment(loader=PackageLoader("pursuit_mesa.dashboard"), autoescape=True).get_template("readings.html")


@solara.component
def Inspect(lab: Lab) -> None:
    player, inspector = lab.player, lab.inspector
    player.moved.watch()
    solara.use_effect(inspector.train, [inspector.recipes])
    solara.use_effect(inspector.draw, [inspector.subject, lab.narrow.value, *map(id, inspector.policies)])
    text(
        "What the hunter to move sees, and what each way of learning taught it to do there. "
        "Press Fig. 6, the paper's example, and compare P with PN.",
        "intro",
    )
    with player.lock, box("split", "inspect"):
        _board_and_panel(lab)


@solara.component
def History(inspector: Inspector, is_trained: bool) -> None:
    inspector.drawn.watch()
    with box("history", "stale" if inspector.drawing.busy else ""):
        for plot in inspector.plots if is_trained else ():
            image(plot, "Q-values of this view against the episodes learned from")


def _board_and_panel(lab: Lab) -> None:
    player, inspector = lab.player, lab.inspector
    acting, model = player.playback.policies[0], player.playback.model
    policies, subject = inspector.policies, inspector.subject
    action, to_the_end = lab.picked("colour by", ACTIONS), lab.picked("result", HORIZONS) == HORIZONS[1]
    hidden = {}
    if subject and policies:
        hidden = inspection.partner_map(acting, model.board, ACTIONS.index(action), model.round, to_the_end)
    viewer, arrows = (subject[1], model.hunters[subject[1]].probabilities) if subject else (None, ())
    possible = () if model.outcome else model.prey.options if model.board.turn == PREY else range(len(ACTIONS))
    moves = {name: number in possible for number, name in enumerate(ACTIONS)}
    show_player(player, [board_picture(player, 0, viewer=viewer, arrows=arrows, patches=hidden)], moves)
    with box("panel"):
        _tools(lab)
        with box("reading"):
            text(_situation(inspector) + (_key(action, to_the_end) if hidden else ""), "situation")
            if subject and policies:
                readings = [inspection.read(each, model.board, model.round) for each in policies]
                solara.HTML("div", _table.render(readings=readings, actions=ACTIONS))
            elif subject:
                text(f"Training {', '.join(inspection.COMPARED)}…" if inspector.training.busy else "", "busy")
            text(inspector.error.value, "muted", "left-out")
        History(inspector, bool(policies))
        text(f"Acting: {acting.recipe.name}; {acting.recipe.origin}", "origin")
        if acting.recipe.is_ready_made:
            text(f"Beside it, under its rules: {inspector.recipes[0].origin}", "muted", "beside")


def _tools(lab: Lab) -> None:
    player, board = lab.player, lab.player.playback.board

    def give_turn(name: str) -> None:
        player.command("set up", player.playback.board._replace(turn=AGENT_NAMES.index(name)))

    with box("line", "tools"):
        Button("Fig. 6", partial(player.command, "set up", "fig6"), "primary")
        names = player.catalogue.names(player.settings.value)
        menu("policy", player.choices[0], names, partial(player.choose, 0), method_label)
        menu("to move", AGENT_NAMES[board.turn], AGENT_NAMES, give_turn)
        pick_menu(lab, "colour by", ACTIONS)
        pick_menu(lab, "result", HORIZONS)


def _situation(inspector: Inspector) -> str:
    model = inspector.player.playback.model
    if model.outcome is not None:
        return f"The episode ended in a {model.outcome}. Go Back, step on, move an agent or press Fig. 6."
    if inspector.subject is None:
        return f"The prey is to move. It picks among: {', '.join(ACTIONS[each] for each in model.prey.options)}."
    view, hunter = inspector.subject
    return f"Hunter {hunter + 1} sees {inspection.describe(view)}."


def _key(action: str, to_the_end: bool) -> str:
    key = f" The partner could be on any covered cell. The colour is what “{action}” then leads to"
    if to_the_end:
        return f"{key} in the end under the acting policy, and the number is the chance of success."
    return f"{key} by the partner's next move: ✓ a success is possible, ✗ a failure is, grey neither."
