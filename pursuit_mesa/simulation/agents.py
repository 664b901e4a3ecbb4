"""The hunters and the prey."""

from typing import TYPE_CHECKING, NamedTuple

import mesa
import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.game.board import ACTIONS, TIMEOUT, Action, Board, Outcome, action_number, agent_names
from pursuit_mesa.game.chance import draw, episode_stream, pick
from pursuit_mesa.game.mechanics import move, prey_chances
from pursuit_mesa.game.views import View, see
from pursuit_mesa.learning.q_learning import TERMINAL
from pursuit_mesa.support.errors import PursuitError

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel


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
        model = self.model
        bits = draw(episode_stream(model.seed, model.episode), model.scheduler.clock, model.scheduler.hunters)
        return ACTIONS[pick(bits, np.asarray(self.probabilities).tolist())]

    def act(self, action: Action) -> None:
        """Make the move, and pass the turn on."""
        model, before = self.model, self.model.board
        if model.outcome is not None or before.turn != self.index:
            raise PursuitError(f"it is not the turn of {self.name} ({model.status})")
        number = action_number(action)
        after = move(model.rules, before, number)
        if after[self.index] != self.pos:
            model.grid.move_agent(self, after[self.index])
        self.remember(before, ACTIONS[number])
        model.after_move(before, ACTIONS[number], after)

    def remember(self, before: Board, action: str) -> None:
        self.action = action


class Prey(Player):
    """Moves as `Rules.flee` says."""

    @property
    def probabilities(self) -> NDArray[np.float64]:
        return np.array(prey_chances(self.model.rules, self.model.board))

    @property
    def options(self) -> list[int]:
        """The actions that it may take."""
        return np.flatnonzero(self.probabilities).tolist()


class Transition(NamedTuple):
    """The first half of one: the reward and the next view come with the hunter's next turn, or with the end."""

    clock: int
    board: Board
    view: View
    action: str


class Hunter(Player):
    """Acts on its view alone, by the model's Q-table or policy."""

    def __init__(self, model: "PursuitModel", index: int) -> None:
        super().__init__(model, index)
        self.open: Transition | None = None

    @property
    def view(self) -> View:
        return see(self.model.rules, self.model.board, self.index)

    @property
    def probabilities(self) -> NDArray[np.float64]:
        model = self.model
        if model.q is None:
            return model.policy.at(self.view, self.index)
        return model.q.probabilities(self.view, self.index, model.episode if model.learn else None)

    def remember(self, before: Board, action: str) -> None:
        rules = self.model.rules
        self.action, self.reward = action, rules.rewards[TIMEOUT]
        self.open = Transition(self.model.scheduler.clock, before, see(rules, before, self.index), action)

    def complete(self, board: Board, outcome: Outcome | None) -> None:
        """Its turn has come again, or the episode is over: log its last move, and learn from it."""
        model, q, last, self.open = self.model, self.model.q, self.open, None
        if outcome is not None:
            self.reward = model.rules.rewards[outcome.code]
        if last is None:
            return
        next_view = see(model.rules, board, self.index) if outcome in (None, Outcome.TIMEOUT) else None
        model.log.add_transition(model, last, self.reward, next_view)
        if model.learn and q and self.index < q.learners:
            next_row = TERMINAL if next_view is None else q.row(next_view, self.index)
            q.update(q.row(last.view, self.index), last.action, self.reward, next_row)
