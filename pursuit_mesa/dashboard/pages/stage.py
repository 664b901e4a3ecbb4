"""The board and its controls, as both Watch and Inspect show them."""

from typing import Any

from pursuit_mesa.dashboard.state.stage import Stage
from pursuit_mesa.dashboard.widgets import Picture, Transport, alert, text
from pursuit_mesa.figures.board import TRAIL, board_svg
from pursuit_mesa.game.board import Outcome
from pursuit_mesa.simulation.playback import Lane

BUTTONS = [
    ["Step agent", "agent", "arrowright", "→"],
    ["Step round", "round", "arrowdown", "↓"],
    ["Back", "back", "arrowleft", "←"],
    ["Next episode", "next", "n", "N"],
    ["Reset", "reset", "r", "R"],
]


def board(stage: Stage, side: int, lane: Lane, **layers: Any) -> None:
    model, picked = lane.model, stage.picked
    past = [each.board for each in model.history[-3 * TRAIL :]]
    held = picked[1] if picked and picked[0] == side else None
    svg = board_svg(model.rules, model.board, model.outcome, past=past, picked=held, **layers)
    Picture(svg=svg, event_press=lambda cell: stage.press(side, (cell[0], cell[1])))
    text(model.status, "status")
    text(" · ".join(f"{model.tally[each]:,} {each.label}" for each in Outcome), "tally", "muted")


def controls(stage: Stage, frame: int, alone: bool = False) -> None:
    playback = stage.scene.playback
    Transport(
        frame=frame,
        speed=stage.speed,
        halts=stage.halts,
        ended=not playback.playing(alone),
        buttons=BUTTONS,
        position=len(playback.model.history) if alone else playback.position,
        length=len(playback.lanes[0].seen) if alone else playback.length,
        event_command=lambda sent: stage.command(sent[0], sent[1], alone),
    )
    alert(stage.notice.text or stage.training.error)
    text("Training…" if stage.training.busy else "", "busy")


def chase_message(lane: Lane) -> str:
    if lane.chase is None:
        return ""
    return (
        f"Endless chase: the prey has fled three laps of the torus and nobody cuts it off. From round "
        f"{lane.chase.round} the chance of a timeout is {lane.chase.timeout:.0%}. "
        "Next episode plays the rest unseen; Play watches on."
    )
