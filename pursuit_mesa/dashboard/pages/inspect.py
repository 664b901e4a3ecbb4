"""Inspect: what the hunter to move sees, values and risks, under several policies."""

from functools import partial

import solara
from jinja2 import Environment, PackageLoader

from pursuit_mesa.dashboard.pages.stage import lane_picture, player
from pursuit_mesa.dashboard.state.inspector import Inspector
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import box, button, image, menu, text
from pursuit_mesa.experiments import inspection
from pursuit_mesa.experiments.methods import method_label
from pursuit_mesa.game.board import ACTIONS, AGENT_NAMES, PREY

HORIZONS = ("at once", "in the end")
_table = Environment(loader=PackageLoader("pursuit_mesa.dashboard"), autoescape=True).get_template("readings.html")


@solara.component
def Inspect(lab: Lab) -> None:
    stage, inspector = lab.stage, lab.inspector
    frame, scene = stage.moved.watch(), stage.scene
    policy, lane, model = scene.policies[0], scene.playback.lanes[0], scene.playback.model
    policies, subject = inspector.policies, inspector.subject
    solara.use_effect(inspector.train, [policy.recipe])
    solara.use_effect(inspector.draw, [subject, *map(id, policies)])

    hidden = {}
    if subject and policies:
        action = ACTIONS.index(inspector.action)
        hidden = inspection.partner_map(policy, model.board, action, model.round, inspector.to_the_end)
    with box("split", "inspect"):
        viewer, arrows = (subject[1], model.hunters[subject[1]].probabilities) if subject else (None, ())
        player(stage, frame, [lane_picture(stage, 0, lane, viewer=viewer, arrows=arrows, patches=hidden)], alone=True)
        with box("panel"):
            _tools(lab)
            with box("reading"):
                text(_situation(inspector, bool(hidden)), "situation")
                if subject and policies:
                    readings = [inspection.read(each, model.board, model.round) for each in policies]
                    solara.HTML("div", _table.render(readings=readings, actions=ACTIONS), classes=["scroll"])
                elif subject:
                    text(f"Training {', '.join(inspection.COMPARED)}…" if inspector.training.busy else "", "busy")
                text(inspector.training.error, "muted", "left-out")
            History(inspector, bool(policies))
            text(f"Acting: {policy.recipe.name}; {policy.recipe.origin}", "origin")


@solara.component
def History(inspector: Inspector, is_trained: bool) -> None:
    inspector.drawn.watch()
    with box("history", "stale" if inspector.drawing.busy else ""):
        if is_trained and inspector.image:
            image(inspector.image, "Q-values of this view against the episodes learned from")


def _tools(lab: Lab) -> None:
    stage, inspector, model = lab.stage, lab.inspector, lab.stage.scene.playback.model
    stage.chosen.watch()
    here = stage.board
    possible = model.prey.options if here and here.turn == PREY else range(len(ACTIONS))

    def give_turn(name: str) -> None:
        stage.command("set up", model.board._replace(turn=AGENT_NAMES.index(name)))

    with box("line", "tools"):
        button("Fig. 6", lambda: stage.command("set up", "fig6"), primary=True)
        names = stage.shelf.names(stage.settings.value)
        menu("policy", stage.choices[0], names, lambda name: stage.choose(0, name, here), method_label)
        menu("to move", AGENT_NAMES[model.board.turn], AGENT_NAMES, give_turn)
        menu("colour by", inspector.action, ACTIONS, lambda action: inspector.colour_by(action, inspector.to_the_end))
        horizon = HORIZONS[inspector.to_the_end]
        menu("result", horizon, HORIZONS, lambda each: inspector.colour_by(inspector.action, each == HORIZONS[1]))
        text("by hand:", "muted")
        for number, action in enumerate(ACTIONS):
            allowed = here is not None and number in possible
            button(action, partial(stage.command, "agent", action), disabled=not allowed)


def _situation(inspector: Inspector, hidden: bool) -> str:
    model = inspector.stage.scene.playback.model
    if model.outcome is not None:
        return f"The episode ended in a {model.outcome}. Go Back, step on, drag an agent or press Fig. 6."
    if inspector.subject is None:
        return f"The prey is to move. It picks among: {', '.join(ACTIONS[each] for each in model.prey.options)}."
    view, hunter = inspector.subject
    sees = f"Hunter {hunter + 1} sees {inspection.describe(view)}."
    if not hidden:
        return sees
    sees += f" The partner could be on any covered cell. The colour is what “{inspector.action}” then leads to"
    if inspector.to_the_end:
        return f"{sees} in the end under the acting policy, and the number is the chance of success."
    return f"{sees} by the partner's next move: ✓ a success is possible, ✗ a failure is, grey neither."
