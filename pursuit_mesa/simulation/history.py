"""The moves of the episode under way, and going back to an earlier one."""

from collections import Counter
from typing import TYPE_CHECKING, NamedTuple

from pursuit_mesa.games.pursuit.board import Board, Outcome
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import whole_number

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel


class Move(NamedTuple):
    board: Board  # before the move
    action: str


class Bookmark(NamedTuple):
    """How an episode began, and the actions taken since."""

    episode: int
    first_board: Board
    rounds_played: int
    tally: Counter[Outcome]
    actions: tuple[str, ...]


def boards(model: "PursuitModel") -> list[Board]:
    """Every board of this episode so far."""
    return [*(each.board for each in model.history), model.board]


def bookmark(model: "PursuitModel") -> Bookmark:
    tally = model.tally - Counter([model.outcome] if model.outcome else [])
    actions = tuple(each.action for each in model.history)
    return Bookmark(model.episode, model.first_board, model.log.opened_at, tally, actions)


def restore(model: "PursuitModel", mark: Bookmark) -> None:
    """Go back to a bookmark of this episode or an earlier one. The log and the tally forget what came after."""
    if model.learn:
        raise PursuitError("a model that learns cannot rewind: its table has already changed")
    if mark.episode > model.episode:
        raise PursuitError(f"the bookmark is of episode {mark.episode}, and the model only at {model.episode}")
    model.episode, model.rounds_played, model.tally = mark.episode, mark.rounds_played, mark.tally.copy()
    model.set_up(mark.first_board)
    for action in mark.actions:
        model.scheduler.current.act(action)


def rewind(model: "PursuitModel", moves: int) -> None:
    """Go back to when this episode was `moves` moves old."""
    mark = bookmark(model)
    restore(model, mark._replace(actions=mark.actions[: whole_number("moves", moves, 0, len(mark.actions))]))
