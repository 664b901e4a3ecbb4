"""Recognising the endless chase: one hunter pushes the prey round the torus and the other never cuts it off."""

from pursuit_mesa.game.board import ACTIONS, PREY
from pursuit_mesa.game.rules import prey_options
from pursuit_mesa.simulation.model import PursuitModel

LAPS = 3


def in_endless_chase(model: PursuitModel) -> bool:
    """Whether the prey has fled the same way in every round of the last three laps of the board."""
    moves = 3 * LAPS * model.rules.size
    if model.outcome is not None or len(model.history) < moves:
        return False
    replies = [each for each in model.history[-moves:] if each.board.turn == PREY]
    if len({each.action for each in replies}) > 1:
        return False
    return all(len(prey_options(model.rules, each.board)) < len(ACTIONS) for each in replies)
