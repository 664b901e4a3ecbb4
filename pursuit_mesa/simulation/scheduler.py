"""The order of play."""

from collections.abc import Sequence

from pursuit_mesa.simulation.agents import Player


class FixedOrder:
    """Hands the turn to each agent in the same order, round after round."""

    def __init__(self, agents: Sequence[Player]) -> None:
        self.agents, self.turn = agents, 0

    @property
    def current(self) -> Player:
        return self.agents[self.turn]

    def advance(self) -> None:
        self.turn = (self.turn + 1) % len(self.agents)
