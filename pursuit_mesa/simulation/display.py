"""How the model shows itself."""

from typing import TYPE_CHECKING

from pursuit_mesa.figures.board import board_svg

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel


def status(model: "PursuitModel") -> str:
    state = f"{model.scheduler.current.name} to move" if model.outcome is None else model.outcome
    return f"episode {model.episode}, round {model.round}: {state}"


def text(model: "PursuitModel") -> str:
    *hunters, last, prey = map(str, model.board.cells)
    return f"{type(model).__name__}({model.status}; hunters at {', '.join(hunters)} and {last}, prey at {prey})"


def svg(model: "PursuitModel") -> str:
    return board_svg(model.rules, model.board, model.outcome, width=320)
