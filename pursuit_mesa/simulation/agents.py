"""The hunters and the prey."""

from typing import TYPE_CHECKING, Any, NamedTuple

import mesa
import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import ACTIONS, AGENT_NAMES, PREY, Board, Outcome
from pursuit_mesa.game.chance import draw, episode_stream, pick, pick_uniformly
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import TERMINAL, QTable
from pursuit_mesa.game.rules import move, prey_options
from pursuit_mesa.game.views import View, see
from pursuit_mesa.support.settings import not_allowed

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel


class Player(mesa.Agent):
    """An agent that takes one action a round. `index` is its place in the order of play."""

    model: "PursuitModel"

    def __init__(self, model: "PursuitModel", index: int) -> None:
        super().__init__(model)
        self.index, self.name = index, AGENT_NAMES[index]
        self.action: str | None = None  # its latest in this episode
        self.reward = 0.0

    def act(self, action: int) -> None:
        self.action = ACTIONS[action]
        after = move(self.model.rules, self.model.board, action)
        self.model.grid.move_agent(self, after.cells[self.index])

    def choose(self) -> int:
        raise NotImplementedError

    def _draw(self) -> int:
        return draw(episode_stream(self.model.seed, self.model.episode), self.model.round, self.index)


class Prey(Player):
    """Flees from an adjacent hunter, and otherwise wanders."""

    def __init__(self, model: "PursuitModel") -> None:
        super().__init__(model, PREY)

    @property
    def options(self) -> list[int]:
        return prey_options(self.model.rules, self.model.board)

    def choose(self) -> int:
        options = self.options
        return options[pick_uniformly(self._draw(), len(options))]

    def act(self, action: int) -> None:
        if action not in (options := self.options):
            allowed = " or ".join(ACTIONS[each] for each in options)
            raise not_allowed("action", ACTIONS[action], f"the prey has to flee {allowed}")
        super().act(action)


class OpenTransition(NamedTuple):
    """A hunter's move whose reward and next view are not yet known."""

    round: int
    board: Board
    view: View
    action: int


class Hunter(Player):
    """Acts on its view alone, by Boltzmann selection on a Q-table or by a fixed policy."""

    def __init__(self, model: "PursuitModel", index: int, behaviour: QTable | Policy) -> None:
        super().__init__(model, index)
        self.behaviour = behaviour
        self.q = behaviour if isinstance(behaviour, QTable) else None
        self.open: OpenTransition | None = None

    @property
    def view(self) -> View:
        return see(self.model.rules, self.model.board, self.index)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """Of the five actions, as the board stands."""
        row = self.behaviour.row(self.view, self.index)
        return self.q.probabilities(row) if self.q else self.behaviour.array[row]

    def choose(self) -> int:
        return pick(self._draw(), self.probabilities)

    def act(self, action: int) -> None:
        self.open = OpenTransition(self.model.round, self.model.board, self.view, action)
        super().act(action)

    def complete(self, outcome: Outcome | None) -> None:
        """Its turn has come again, or the episode is over: log its last move, and learn from it."""
        if self.open is None:
            return
        (round_, board, view, action), self.open = self.open, None
        self.reward = 0.0 if outcome is None else self.model.rules.rewards[outcome.code]
        next_view = self.view if outcome in (None, Outcome.TIMEOUT) else None
        if self.model.learn and self.q:
            next_row = TERMINAL if next_view is None else self.q.row(next_view, self.index)
            self.q.update(self.q.row(view, self.index), action, self.reward, next_row)
        row: list[Any] = [
            self.model.episode,
            round_,
            self.index + 1,
            *board.hunter1,
            *board.hunter2,
            *board.prey,
        ]
        row += [*view.columns, ACTIONS[action], self.reward, *(next_view or View(None, None)).columns]
        row += [outcome and outcome.value, self.model.first_board.turn > 0]
        self.model.datacollector.add_transition(row)
