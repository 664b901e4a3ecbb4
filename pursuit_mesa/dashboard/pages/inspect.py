"""Inspect: what the hunter to move sees, values and risks under several policies, and why one scores as it does."""

from functools import partial

import solara
from jinja2 import Environment, PackageLoader

from pursuit_mesa.dashboard.logic import inspection
from pursuit_mesa.dashboard.logic.snippet import snippet
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.dashboard.pages.boards import board_picture, show_player
from pursuit_mesa.dashboard.state.explainer import CURVE, MAPS
from pursuit_mesa.dashboard.state.inspector import Inspector
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import Button, alert, box, image, menu, pick_menu, text
from pursuit_mesa.figures.board import Patch
from pursuit_mesa.games.pursuit.board import ACTIONS, Cell, agent_names
from pursuit_mesa.games.pursuit.starts import has_fig6
from pursuit_mesa.training.method import method_label

VIEW, PYTHON = "this view", "in Python"
TOPICS = (VIEW, MAPS, CURVE, PYTHON)
HORIZONS = ("at once", "in the end")
_table = Environment(loader=PackageLoader("pursuit_mesa.dashboard"), autoescape=True).get_template("readings.html")


@solara.component
def Inspect(lab: Lab) -> None:
    player, inspector = lab.player, lab.inspector
    player.moved.watch()
    solara.use_effect(inspector.train, [inspector.basis])
    solara.use_effect(inspector.keep_reckoning, [player.playback.model.round])
    topic = lab.picked("topic", TOPICS)
    with player.lock:
        acting, model = player.playback.policies[0], player.playback.model
        hint = "Press Fig. 6, the paper's example," if has_fig6(model.rules) else "Step until the prey is near,"
        text(f"What the hunter to move sees, and what each method taught it. {hint} and compare P with PN.", "intro")
        with box("split", "inspect"):
            patches = _patches(lab) if topic == VIEW else {}
            _board(lab, patches)
            with box("panel"):
                _tools(lab, topic)
                if topic == VIEW:
                    _readings(lab, bool(patches))
                elif topic == PYTHON:
                    _python(inspector)
                else:
                    Explanation(lab, acting, topic)
                text(f"Acting: {acting.recipe.name}; {player.origins[0]}", "origin")
                if acting.recipe.is_ready_made and inspector.policies:
                    text(f"Beside it, under its rules: {inspector.policies[0].describe()}", "muted", "beside")


@solara.component
def History(inspector: Inspector, shown: tuple) -> None:
    """`shown` is all that the plot depends on."""
    inspector.drawn.watch()
    solara.use_effect(inspector.draw, [shown])
    with box("history", "stale" if inspector.drawing.busy else ""):
        for plot in inspector.plots:
            image(plot, "Q-values of this view against the episodes learned from")


@solara.component
def Explanation(lab: Lab, policy: Trained, topic: str) -> None:
    explainer = lab.explainer
    solara.use_effect(partial(explainer.explain, policy, topic), [policy, topic])
    is_busy, ready = explainer.working.busy, explainer.of(policy).get(topic)
    alert(explainer.error.value)
    if ready is None:
        text(
            ("Working it out exactly…" + " For a team this can take minutes." * (not policy.is_quick)) * is_busy, "busy"
        )
    elif topic == CURVE:
        image(ready.image, "The exact score against the episodes learned from", "learning-curve")
    else:
        loops = policy.diagnosis().loops
        with box("diagnosis"):
            image(ready.image, "Each hunter's actions and time, by its offset from the prey", "maps")
            with box("loops"):
                text(f"{policy.score.timeout:.1%} of episodes time out" + (", in these loops:" if loops else "."))
                for number, loop in enumerate(loops, start=1):
                    with box("line", "loop"):
                        Button(f"Watch loop {number}", partial(lab.player.command, "play from", loop.board))
                        text(str(loop))


def _board(lab: Lab, patches: dict[Cell, Patch]) -> None:
    model, subject = lab.player.playback.model, lab.inspector.subject
    viewer, arrows = (subject[1], model.hunters[subject[1]].probabilities) if subject else (None, ())
    possible = () if model.outcome else model.prey.options if model.board.is_preys_turn else range(len(ACTIONS))
    moves = {name: number in possible for number, name in enumerate(ACTIONS)}
    show_player(lab.player, [board_picture(lab.player, 0, viewer=viewer, arrows=arrows, patches=patches)], moves)


def _colouring(lab: Lab) -> tuple[str, bool]:
    """The action that hiding places are coloured by, and whether by its result in the end."""
    return lab.picked("colour by", ACTIONS), lab.picked("result", HORIZONS) == HORIZONS[1]


def _patches(lab: Lab) -> dict[Cell, Patch]:
    (action, to_the_end), playback = _colouring(lab), lab.player.playback
    if lab.inspector.subject is None or (to_the_end and not lab.inspector.has_chances):
        return {}
    model = playback.model
    return inspection.partner_map(playback.policies[0], model.board, ACTIONS.index(action), model.round, to_the_end)


def _tools(lab: Lab, topic: str) -> None:
    player, board = lab.player, lab.player.playback.board
    agents, names = agent_names(len(board.hunters)), player.catalogue.names(player.settings.value)

    def give_turn(name: str) -> None:
        player.command("set up", player.playback.board.with_turn(agents.index(name)))

    with box("line", "tools"):
        Button("Fig. 6", partial(player.command, "set up", "fig6"), "primary")
        menu("policy", player.choices[0], names, partial(player.choose, 0), method_label)
        menu("to move", agents[board.turn], agents, give_turn)
        if topic == VIEW:
            pick_menu(lab, "colour by", ACTIONS)
            pick_menu(lab, "result", HORIZONS)
    with box("tabs", "topics"):
        for each in TOPICS:
            Button(each, partial(lab.pick, "topic", each), "current" * (each == topic))


def _readings(lab: Lab, has_patches: bool) -> None:
    inspector, model = lab.inspector, lab.player.playback.model
    policies, subject, has_chances = inspector.policies, inspector.subject, inspector.has_chances
    with box("reading"):
        text(_situation(inspector) + (_key(lab) if has_patches else ""), "situation")
        if subject and policies:
            readings = [inspection.read(each, model.board, model.round, has_chances) for each in policies]
            solara.HTML("div", _table.render(readings=readings, actions=ACTIONS))
            if not has_chances:
                with box("line"):
                    Button("Work out the exact chances", inspector.reckon, disabled=inspector.reckoning.busy)
                    text("Working…" if inspector.reckoning.busy else "For a team this can take minutes.", "muted")
        elif subject:
            text(f"Training {', '.join(inspection.COMPARED)}…" if inspector.training.busy else "", "busy")
        text(inspector.error.value, "muted", "left-out")
    History(
        inspector,
        (subject, lab.narrow.value, *policies, all(each.trace for each in policies if each.recipe.is_trained)),
    )


def _python(inspector: Inspector) -> None:
    model = inspector.player.playback.model
    if inspector.subject and inspector.policies:
        text("This prints each action's Q-value, its probability, and its chances of success, failure and timeout.")
        text(snippet(inspector.policies, model.board, model.round), "snippet", tag="pre")
    else:
        text("Training…" if inspector.subject else "Step on until a hunter is to move.", "muted")


def _situation(inspector: Inspector) -> str:
    playback = inspector.player.playback
    model = playback.model
    if model.outcome is not None:
        return f"The episode ended in a {model.outcome}. Go Back, step on or move an agent."
    if inspector.subject is None:
        chances = (
            f"{action} {chance:.0%}" for action, chance in zip(ACTIONS, model.prey.probabilities, strict=True) if chance
        )
        return f"The prey is to move. It picks among: {', '.join(chances)}."
    view, hunter = inspector.subject
    is_random = playback.policies[0].is_random(hunter)
    random = " It is a random hunter: it has learned nothing, and takes any action with the same chance."
    return f"Hunter {hunter + 1} sees {inspection.describe(view)}." + random * is_random


def _key(lab: Lab) -> str:
    (action, to_the_end), model = _colouring(lab), lab.player.playback.model
    partner = agent_names(model.rules.hunters)[inspection.unseen_partner(model.rules, model.board) or 0]
    key = f" Unseen, {partner} could be on any covered cell. The colour is what “{action}” then leads to"
    if to_the_end:
        return f"{key} in the end under the acting policy, and the number is the chance of success."
    return f"{key} once each partner has moved: ✓ a success is possible, ✗ a failure is, grey neither."
