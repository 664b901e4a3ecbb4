"""The hunters and the prey."""

from typing import TYPE_CHECKING

import mesa
import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.policy import TOLERANCE
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit.board import ACTIONS, Action, Outcome, action_number, agent_names, are_probabilities
from pursuit_mesa.games.pursuit.mechanics import destination, prey_chances_at
from pursuit_mesa.games.pursuit.prey import WANDER
from pursuit_mesa.games.pursuit.views import View
from pursuit_mesa.learning.q_learning import TERMINAL
from pursuit_mesa.simulation.history import Move
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.tables.chance import draw, pick, pick_uniformly

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel

UNIFORM = np.broadcast_to(1 / len(ACTIONS), len(ACTIONS))  # read-only


class Player(mesa.Agent):
    """An agent that takes one action a round. `index` is its place in the order of play.

    A subclass may override `probabilities`, `choose`, or `step` if that calls `act` once.
    """

    model: "PursuitModel"

    def __init__(self, model: "PursuitModel", index: int) -> None:
        super().__init__(model)
        self.index, self.name = index, agent_names(model.rules.hunters)[index]
        self.action: str | None = None  # its latest, unless the episode ended in a round that it had no move in
        self.reward = 0.0

    def step(self) -> None:
        self.act(self.choose())

    @property
    def probabilities(self) -> NDArray[np.float64]:
        """Of the five actions, as the board stands."""
        raise NotImplementedError

    def choose(self) -> Action:
        """By the draw that the seed gives this move, which is the engine's too."""
        model, probabilities = self.model, self.probabilities
        bits = draw(model.stream, model.scheduler.clock, model.scheduler.hunters + 1)
        if probabilities is UNIFORM:
            return ACTIONS[pick_uniformly(bits, len(ACTIONS))]
        chances = np.asarray(probabilities).tolist()
        if not are_probabilities(chances, TOLERANCE):
            raise PursuitError(f"{self.name} should have five probabilities that sum to 1, not {chances}")
        return ACTIONS[pick(bits, chances)]

    def act(self, action: Action) -> None:
        """Make the move, and pass the turn on."""
        model = self.model
        if model.outcome is not None or model.scheduler.current is not self:
            raise PursuitError(f"it is not the turn of {self.name} ({model.status})")
        grid, number = model.grid, action_number(action)
        self.action = ACTIONS[number]
        move = Move(model.board, self.action)
        self.remember(move)
        if (cell := destination(grid.cells, self.index, number, grid.width)) != self.pos:
            grid.move_agent(self, cell)
        model.after_move(move)

    def remember(self, move: Move) -> None:
        """It is about to make this move."""


class Prey(Player):
    """Moves as `Rules.flee` says."""

    @property
    def probabilities(self) -> NDArray[np.float64]:
        chances = prey_chances_at(self.model.rules.flee, self.model.grid.layout.offsets)
        return UNIFORM if chances == WANDER else np.array(chances)

    @property
    def options(self) -> list[int]:
        """The actions that it may take."""
        return [action for action, chance in enumerate(self.probabilities) if chance]


class Hunter(Player):
    """Acts on its view alone, by the model's Q-table or policy."""

    def __init__(self, model: "PursuitModel", index: int) -> None:
        super().__init__(model, index)
        self.open: tuple[int, Move, View] | None = None  # its last move, with the clock and view, until `complete`

    @property
    def view(self) -> View:
        return self.model.grid.layout[self.index]

    @property
    def probabilities(self) -> NDArray[np.float64]:
        model, policy = self.model, self.model.policy
        if policy is None:
            return UNIFORM
        if isinstance(policy, QTable):
            return policy.probabilities(self.view, self.index, model.episode if model.learn else None)
        return policy.at(self.view, self.index)

    def remember(self, move: Move) -> None:
        self.open, self.reward = (self.model.scheduler.clock, move, self.view), self.model.rules.step_reward

    def complete(self, outcome: Outcome | None) -> None:
        """Its turn has come again, or the episode is over: log its last move, and learn from it."""
        model, last, self.open = self.model, self.open, None
        if outcome is not None:
            self.reward = model.rules.rewards[outcome.code]
        if last is None:
            return
        clock, move, view = last
        next_view = self.view if outcome is None or outcome is Outcome.TIMEOUT else None
        model.log.add_transition(model, clock, move, view, self.reward, next_view)
        if model.learn:
            self.learn(view, move.action, self.reward, next_view)

    def learn(self, view: View, action: str, reward: float, next_view: View | None) -> None:
        """One step of Q-learning, unless it is one of the table's `random_hunters`."""
        if (q := self.model.q) is None:
            raise PursuitError("hunters learn in a QTable, and the model has none", "learn")
        if self.index < q.learners:
            next_row = TERMINAL if next_view is None else q.row(next_view, self.index)
            q.update(q.row(view, self.index), action, reward, next_row)
