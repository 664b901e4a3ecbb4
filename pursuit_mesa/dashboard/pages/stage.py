"""The board and its controls, as both Watch and Inspect show them."""

from typing import Any

from pursuit_mesa.dashboard.state.stage import Stage
from pursuit_mesa.dashboard.widgets import Frame, Player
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


def lane_picture(stage: Stage, side: int, lane: Lane, **layers: Any) -> dict[str, Any]:
    model, picked = lane.model, stage.picked
    past = [each.board for each in model.history[-3 * TRAIL :]]
    held = picked[1] if picked and picked[0] == side else None
    tally = " · ".join(f"{model.tally[each]:,} {each}" for each in Outcome)
    return {
        "svg": board_svg(model.rules, model.board, model.outcome, past=past, picked=held, **layers),
        "captions": {"status": model.status, "tally": tally, "chase": _chase_message(lane)},
    }


def player(stage: Stage, number: int, lanes: list[dict[str, Any]], alone: bool = False) -> None:
    playback = stage.scene.playback
    frame = Frame(
        number=number,
        lanes=lanes,
        position=playback.position(alone),
        length=playback.length(alone),
        ended=not playback.playing(alone),
        speed=stage.speed,
        halts=stage.halts,
        alert=stage.notice.text or stage.loading.error or stage.training.error,
        busy=stage.training.busy or stage.loading.busy,
    )
    Player(frame=frame, buttons=BUTTONS, event_command=lambda sent: stage.command(sent[0], sent[1], alone))


def _chase_message(lane: Lane) -> str:
    if lane.chase is None:
        return ""
    return (
        f"Endless chase: the prey has fled three laps and nobody cuts it off. From round {lane.chase.round} the "
        f"chance of a timeout is {lane.chase.timeout:.0%}. Next episode skips the rest; Play watches on."
    )
