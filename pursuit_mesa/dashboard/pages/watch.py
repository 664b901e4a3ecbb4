"""Watch: one policy or two, playing from the same seed."""

from functools import partial

import solara

from pursuit_mesa.dashboard.pages.boards import board_picture, show_player
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.player import NO_POLICY
from pursuit_mesa.dashboard.widgets import FormFields, box, menu, pick_menu, text
from pursuit_mesa.games.pursuit.board import agent_names
from pursuit_mesa.training.method import method_label


@solara.component
def Watch(lab: Lab) -> None:
    text(
        "Hunters learn to catch a prey by replaying successes and failures. Does the order of replay matter? "
        "Put NP beside PN and press Play.",
        "intro",
    )
    with box("split"):
        Boards(lab)
        Choices(lab)


@solara.component
def Boards(lab: Lab) -> None:
    player, boards = lab.player, []
    player.moved.watch()
    with player.lock:
        viewers = _viewers(lab)
        viewer = viewers.index(lab.picked("view of", viewers))
        for side, policy in enumerate(player.playback.policies):
            hunters = range(len(player.playback.games[side].model.hunters))
            picture = board_picture(player, side, player.origins[side], viewer=viewer if viewer in hunters else None)
            boards.append(picture | {"title": f"{policy.recipe.name}: {policy.score}"})
        show_player(player, boards)


@solara.component
def Choices(lab: Lab) -> None:
    player = lab.player
    player.settled.watch()
    chosen = [name for name in player.choices if name != NO_POLICY]
    names = list(dict.fromkeys([*player.catalogue.names(player.settings.value), *chosen]))
    with box("panel"):
        with box("fields"):
            menu("policy", player.choices[0], names, partial(player.choose, 0), method_label)
            menu("beside it", player.choices[1], [NO_POLICY, *names], partial(player.choose, 1), method_label)
            pick_menu(lab, "view of", _viewers(lab))
        FormFields(player.watching, player.refresh)
        text(
            "An episode ends when two green hunters stand next to the red prey: by default, a success on opposite "
            "sides and a failure at a right angle. A hunter sees only the blue cells, and the board wraps round. "
            "Steps and capture time are in rounds here: one move of each agent."
        )
        text(
            "P learned from successful random episodes and N from failed ones. PN and NP replayed both, in that "
            "order; mixed shuffled them. QL learned while playing. Their settings are on the Experiment page."
        )
        text(
            "To move an agent, pick it and then a cell, or drag it with a mouse. Reset, or another policy or seed, "
            "starts a new log; the earlier ones stay on the Export page.",
            "muted",
        )


def _viewers(lab: Lab) -> list[str]:
    hunters = max(each.rules.hunters for each in lab.player.playback.policies)
    return [*agent_names(hunters)[:-1], "nobody"]
