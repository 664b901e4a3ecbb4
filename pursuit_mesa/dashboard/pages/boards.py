"""The boards and their controls, as both Watch and Inspect show them."""

from typing import Any

from pursuit_mesa.dashboard.logic.game import RecordedGame
from pursuit_mesa.dashboard.state.player import BoardPlayer
from pursuit_mesa.dashboard.widgets import Frame, Player
from pursuit_mesa.figures.board import TRAIL, board_svg
from pursuit_mesa.games.pursuit.board import Outcome, agent_names

BUTTONS = [
    ["Step agent", "agent", "arrowright", "→"],
    ["Step round", "round", "arrowdown", "↓"],
    ["Back", "back", "arrowleft", "←"],
    ["Next episode", "next", "n", "N"],
    ["Reset", "reset", "r", "R"],
]


def board_picture(player: BoardPlayer, side: int, origin: str = "", **layers: Any) -> dict[str, Any]:
    game, picked = player.playback.games[side], player.picked
    model, held = game.model, picked[1] if picked and picked[0] == side else None
    past = [each.board for each in model.history[-len(model.board.cells) * TRAIL :]]
    names = agent_names(model.rules.hunters)
    captions = {
        "status": model.status,
        "held": "" if held is None else f"Pick a cell for {names[held]}, or its own cell to put it down.",
        "tally": " · ".join(f"{model.tally[each]:,} {each}" for each in Outcome),
        **({"origin": origin} if origin else {}),
        "previous": f"The episode before: {game.previous.ending}." if game.previous else "",
        "chase": _chase_message(game),
    }
    return {
        "svg": board_svg(model.rules, model.board, model.outcome, past=past, picked=held, **layers),
        "captions": captions,
    }


def show_player(player: BoardPlayer, boards: list[dict[str, Any]], moves: dict[str, bool] | None = None) -> None:
    playback, alone = player.playback, player.alone
    frame = Frame(
        number=player.moved.watch(),
        boards=boards,
        moves=moves or {},
        position=playback.position(alone),
        length=playback.length(alone),
        ended=not playback.playing(alone),
        speed=player.speed,
        halts=player.halts,
        starts=player.starts,
        alert=player.alert,
        busy=player.training.busy,
    )
    Player(frame=frame, buttons=BUTTONS, event_command=lambda sent: player.command(*sent))


def _chase_message(game: RecordedGame) -> str:
    if (chase := game.endless_chase) is None:
        return ""
    return (
        f"Endless chase: the prey has fled three laps and nobody cuts it off. From round {chase.round} the "
        f"chance of a timeout is {chase.timeout:.0%}. Next episode skips the rest; Play watches on."
    )
