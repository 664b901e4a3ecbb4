"""The pursuit game as a Mesa model."""

from collections import Counter
from types import NoneType
from typing import NamedTuple

import mesa
from mesa.space import MultiGrid

from pursuit_mesa.figures.board import board_svg
from pursuit_mesa.game.board import ACTIONS, HUNTER1, HUNTERS, PREY, Board, Outcome, action_number
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.game.rules import Rules, Start, judge, start_board
from pursuit_mesa.simulation.agents import Hunter, Prey
from pursuit_mesa.simulation.log import Log
from pursuit_mesa.simulation.scheduler import FixedOrder
from pursuit_mesa.support.errors import PursuitError, require_type
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.seeds import Seed, resolve_seed


class Move(NamedTuple):
    board: Board  # before the move
    action: str


class PursuitModel(mesa.Model):
    """Two hunters and a prey on a torus, episode after episode.

    The hunters act on `policy`, a `QTable` or a `Policy`; at random if there is none. With `learn=True` they
    update that table (or a fresh one) by Q-learning. Episodes begin at `start`: "fig6" or a `Board`.
    Mesa's `run_model()` stops after `episodes`. `log_limit` caps the transitions kept of earlier episodes.
    """

    round: int  # from 1
    outcome: Outcome | None  # None while the episode is under way
    history: list[Move]  # of this episode

    def __init__(
        self,
        rules: Rules | None = None,
        policy: QTable | Policy | None = None,
        *,
        rng: Seed = None,
        start: Start = None,
        learn: bool = False,
        episodes: int | None = None,
        log_limit: int | None = None,
    ) -> None:
        seed = resolve_seed(rng)
        super().__init__(rng=seed)
        self.seed, self.learn = seed, learn
        self.episodes = None if episodes is None else whole_number("episodes", episodes, 1, MAX_EPISODES)
        self.log_limit = None if log_limit is None else whole_number("log_limit", log_limit, 0, 10**12)
        require_type("rules", rules, Rules, NoneType)
        require_type("policy", policy, QTable, Policy, NoneType)
        self.rules = rules = rules or (policy.rules if policy else Rules())
        self.start = start_board(rules, start)
        self.policy = policy or QTable(rules)
        self.policy.require_view(rules)
        self.q = self.policy if isinstance(self.policy, QTable) else None
        if learn and not self.q:
            raise PursuitError("learn = True is not allowed with a Policy: hunters learn in a QTable", "learn")

        self.grid = MultiGrid(rules.size, rules.size, torus=True)
        self.hunters = [Hunter(self, index, self.policy) for index in HUNTERS]
        self.prey = Prey(self)
        self.scheduler = FixedOrder([*self.hunters, self.prey])
        for agent, cell in zip(self.scheduler.agents, self.start.cells, strict=True):
            self.grid.place_agent(agent, cell)
        self.datacollector = Log()
        self.episode = self.rounds_played = 0
        self.tally: Counter[Outcome] = Counter()
        self._set_up(self.start)

    @property
    def board(self) -> Board:
        return Board(self.hunters[0].pos, self.hunters[1].pos, self.prey.pos, self.scheduler.turn)

    @property
    def boards(self) -> list[Board]:
        """Every board of this episode so far."""
        return [*(each.board for each in self.history), self.board]

    def step(self) -> None:
        """Play to the end of the round. After an episode's end, play the first round of the next."""
        self.step_agent()
        while self.outcome is None and self.scheduler.turn != HUNTER1:
            self.step_agent()

    def step_agent(self, action: str | None = None) -> None:
        """One agent's move: its own choice, or the action named."""
        chosen = None if action is None else action_number(action)
        if self.outcome is not None:
            self.new_episode()
        agent, before = self.scheduler.current, self.board
        chosen = agent.choose() if chosen is None else chosen
        agent.act(chosen)
        self.history.append(Move(before, ACTIONS[chosen]))
        self.scheduler.advance()

        self.outcome = judge(self.rules, self.board)
        if self.outcome is None and agent is self.prey and self.round == self.rules.max_rounds:
            self.outcome = Outcome.TIMEOUT
        if self.outcome is not None:
            self._end_episode(self.outcome)
        elif self.scheduler.turn != PREY:
            self.hunters[self.scheduler.turn].complete(None)
        if self.outcome is not None or agent is self.prey:
            self._end_round()

    def finish_episode(self) -> Outcome:
        """Play until the episode under way ends; if it has ended, play the next."""
        self.step()
        while self.outcome is None:
            self.step()
        return self.outcome

    def new_episode(self, start: Start = None) -> None:
        """Begin an episode, from `start` this once. An episode cut off by this is marked `partial` in the log."""
        board = self.start if start is None else start_board(self.rules, start)
        if self.history:
            if self.outcome is None:
                self.datacollector.mark_partial(self.episode)
            if self.log_limit is not None:
                self.datacollector.keep_latest(self.log_limit)
            self.episode += 1
        self._set_up(board)

    def rewind(self, moves: int) -> None:
        """Go back to when this episode was `moves` moves old. The log and the tally forget what came after."""
        if self.learn:
            raise PursuitError("a model that learns cannot rewind: its table has already changed")
        kept = self.history[: whole_number("moves", moves, 0, len(self.history))]
        if self.outcome is not None:
            self.tally[self.outcome] -= 1
        self.datacollector.forget_from(self.episode, self._rounds_before + 1)
        self.rounds_played = self._rounds_before
        self._set_up(self.first_board)
        for each in kept:
            self.step_agent(each.action)

    def _set_up(self, board: Board) -> None:
        for agent, cell in zip(self.scheduler.agents, board.cells, strict=True):
            self.grid.move_agent(agent, cell)
            agent.action, agent.reward = None, 0.0
        for hunter in self.hunters:
            hunter.open = None
        self.first_board, self.scheduler.turn = board, board.turn
        self.round, self._rounds_before = 1, self.rounds_played
        self.outcome, self.history = None, []
        self.running = self.episodes is None or self.episode < self.episodes
        if not self.rounds_played:  # step 0 is the board that the first round begins on
            self.datacollector.forget_from(self.episode, 0)
            self.datacollector.collect(self)

    def _end_episode(self, outcome: Outcome) -> None:
        self.tally[outcome] += 1
        self.running = self.episodes is None or self.episode + 1 < self.episodes
        moved_last = self.history[-1].board.turn
        for hunter in reversed(self.hunters) if moved_last == HUNTER1 else self.hunters:  # in the order they moved
            hunter.complete(outcome)

    def _end_round(self) -> None:
        self.rounds_played += 1
        self.datacollector.collect(self)
        if self.outcome is None:
            self.round += 1

    @property
    def status(self) -> str:
        state = f"{self.scheduler.current.name} to move" if self.outcome is None else self.outcome
        return f"episode {self.episode}, round {self.round}: {state}"

    def __repr__(self) -> str:
        hunter1, hunter2, prey = self.board.cells
        return f"PursuitModel({self.status}; hunters at {hunter1} and {hunter2}, prey at {prey})"

    def _repr_svg_(self) -> str:
        return board_svg(self.rules, self.board, self.outcome, width=320)
