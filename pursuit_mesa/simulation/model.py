"""The pursuit game as a Mesa model."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import Action, Board, Outcome, action_number
from pursuit_mesa.games.pursuit.mechanics import judge
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start, episode_start, is_drawn, start_board
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.simulation import arguments, display
from pursuit_mesa.simulation.agents import Hunter, Prey
from pursuit_mesa.simulation.grid import Torus
from pursuit_mesa.simulation.history import Move, boards, rewind
from pursuit_mesa.simulation.log import Log, Reporters
from pursuit_mesa.simulation.scheduler import FixedOrder
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number
from pursuit_mesa.support.mesa_models import Model, clocks_at, with_scenario
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.tables.chance import episode_stream


class PursuitModel(Model):
    """Hunters and a prey on a torus, episode after episode. Further keywords change the rules: `size=9`.

    The hunters act on `policy`, a `QTable` or a `Policy`; at random if there is none. With `learn=True` they
    update that table (or a fresh one, whose `Learning` can stand for True) by Q-learning.
    Episodes begin at `start`: "fig6" or a `Board`. Mesa's `run_model()` stops after `episodes`.
    `log_limit` caps the transitions kept of earlier episodes.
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
        learn: bool | Learning = False,
        episodes: int | None = None,
        hunter_class: type[Hunter] | Sequence[type[Hunter]] = Hunter,
        prey_class: type[Prey] = Prey,
        model_reporters: Reporters | None = None,
        agent_reporters: Reporters | None = None,
        log_limit: int | None = None,
        **kwargs: Any,  # the name that SolaraViz looks for
    ) -> None:
        rng, changes = with_scenario(rng, kwargs)
        seed = resolve_seed(rng)
        super().__init__(rng=seed)
        rules, policy = arguments.rules_and_policy(rules, changes, policy, learn)
        self.rules, self.policy, self.seed, self.learn = rules, policy, seed, bool(learn)
        self.start = None if is_drawn(rules, start) else start_board(rules, start)
        self.episodes = None if episodes is None else whole_number("episodes", episodes, 1, MAX_EPISODES)
        self.deadline = turn.deadline(rules.max_rounds, rules.hunters)
        self.episode = self.rounds_played = 0
        self.tally: Counter[Outcome] = Counter()

        hunter_classes = arguments.classes("hunter_class", hunter_class, Hunter, rules.hunters)
        self.hunters = [kind(self, index) for index, kind in enumerate(hunter_classes)]
        self.prey = arguments.classes("prey_class", prey_class, Prey, 1)[0](self, rules.hunters)
        self.scheduler = FixedOrder([*self.hunters, self.prey])
        self.grid = Torus(rules, self.scheduler.agents)
        self.datacollector = self.log = Log(rules, model_reporters, agent_reporters, log_limit)
        self.set_up(episode_start(rules, self.start, seed, 0))
        if self.learn and self.q:
            self.q.rules = rules  # those that its values now come from

    @property
    def q(self) -> QTable | None:
        return self.policy if isinstance(self.policy, QTable) else None

    @property
    def board(self) -> Board:
        return Board.of(self.grid.cells, self.scheduler.turn)

    def step(self) -> None:
        """Play to the end of the round. After an episode's end, play the first round of the next."""
        self.step_agent()
        while self.outcome is None and self.scheduler.turn > 0:
            self.scheduler.step()
        if not self.running:
            self.expose_last_row()

    def step_agent(self, action: Action | None = None) -> None:
        """One agent's move: its own choice, or the action named."""
        chosen = None if action is None else action_number(action)
        if self.outcome is not None:
            self.new_episode()
        if chosen is None:
            self.scheduler.step()
        else:
            arguments.require_possible(self.scheduler.current, chosen)
            self.scheduler.current.act(chosen)

    def finish_episode(self) -> Outcome:
        """Play until the episode under way ends; if it has ended, play the next."""
        self.step()
        while self.outcome is None:
            self.step()
        return self.outcome

    def new_episode(self, start: Start = None) -> None:
        """Begin an episode, from `start` this once. An episode cut off by this is marked `partial` in the log."""
        episode = self.episode + bool(self.history)
        board = episode_start(self.rules, self.start if start is None else start, self.seed, episode)
        if self.history:
            self.log.close_episode(self)
        self.episode = episode
        self.set_up(board)

    def set_up(self, board: Board) -> None:
        """Put the agents on this episode's first board."""
        for agent, cell in zip(self.scheduler.agents, board.cells, strict=True):
            (self.grid.move_agent if agent.pos else self.grid.place_agent)(agent, cell)
            agent.action, agent.reward = None, 0.0
        for hunter in self.hunters:
            hunter.open = None
        self.scheduler.set_clock(board.turn)
        self.stream = episode_stream(self.seed, self.episode)  # of this episode's draws
        self.first_board, self.round, self.outcome, self.history = board, 1, None, []
        self.running = self.episodes is None or self.episode < self.episodes
        self.log.open_episode(self)

    def after_move(self, move: Move) -> None:
        """An agent has acted: pass the turn on, and judge."""
        rules, scheduler = self.rules, self.scheduler
        self.history.append(move)
        scheduler.set_clock(scheduler.clock + 1)
        self.outcome = judge(rules, self.board) if self.grid.layout.is_cornered else None
        if self.outcome is None and scheduler.clock == self.deadline:
            self.outcome = Outcome.TIMEOUT

        if self.outcome is not None:
            self._end_episode(self.outcome, move.board.turn)
        elif scheduler.current is not self.prey:
            self.hunters[scheduler.turn].complete(None)
        if self.outcome is not None or scheduler.turn == 0:
            self._end_round()

    def _end_episode(self, outcome: Outcome, moved_last: int) -> None:
        self.tally[outcome] += 1
        self.running = self.episodes is None or self.episode + 1 < self.episodes
        for agent in self.scheduler.agents[moved_last + 1 :]:
            agent.action = None
        for hunter in self.hunters[moved_last + 1 :] + self.hunters[: moved_last + 1]:  # in the order they moved
            hunter.complete(outcome)

    def _end_round(self) -> None:
        self.rounds_played += 1
        self.log.collect(self)
        if self.datacollector is not self.log:  # a user's own
            with clocks_at(self, self.rounds_played):
                self.datacollector.collect(self)
        if self.outcome is None:
            self.round = turn.round_of(self.scheduler.clock, self.scheduler.hunters)

    # Defined in history.py and display.py
    boards = property(boards)
    rewind = rewind
    status = property(display.status)
    __repr__ = display.text
    _repr_svg_ = display.svg
