"""The order of play."""

from collections.abc import Sequence

from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.simulation.agents import Player
from pursuit_mesa.support.errors import PursuitError


class FixedOrder:
    """Hands the turn to each agent in the same order, round after round. `clock` is that of `game/turn.py`."""

    def __init__(self, agents: Sequence[Player]) -> None:
        self.agents, self.hunters = agents, len(agents) - 1
        self.set_clock(0)

    def set_clock(self, clock: int) -> None:
        self.clock, self.turn = clock, turn.mover(clock, self.hunters)
        self.current = self.agents[self.turn]

    def step(self) -> None:
        agent = self.current
        agent.step()
        if self.current is agent:
            raise PursuitError(f"{type(agent).__name__}.step should call act, which makes the move and logs it")
