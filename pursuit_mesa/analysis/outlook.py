"""Exact chances from every board at once, by working backward from the last round."""

import math
from functools import lru_cache

import numpy as np

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.chain import Vector, chain_of, pull
from pursuit_mesa.games.pursuit.board import Action, Board
from pursuit_mesa.games.pursuit.mechanics import judge, move
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import start_board
from pursuit_mesa.games.pursuit.states import state_of
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.limits import require_memory, whole_number


class Outlook:
    """The chances of success, failure and timeout under a policy, for any board, action and round."""

    def __init__(self, rules: Rules, policy: Policy | QTable | None = None) -> None:
        self.rules, self._chain = rules, chain_of(rules, policy)
        self._stride = math.isqrt(rules.max_rounds)
        worth = np.zeros((2, rules.states + 2))  # [success or failure, state]
        worth[:, -2:] = np.eye(2)
        require_memory(worth.nbytes * (self._stride + 10), f"an outlook over {rules.states:,} states")
        self._kept = [worth]  # with 0, 1, 2, ... strides of rounds left
        for _ in range((rules.max_rounds - 1) // self._stride):
            self._kept.append(self._rounds_earlier(self._kept[-1], self._stride))
        self._after_move = lru_cache(maxsize=1)(self._worth_after_move)

    def of_action(self, board: Board, action: Action, round_: int = 1) -> tuple[float, float, float]:
        """If the agent to move takes this action, and the policy is followed from then on."""
        board, round_ = start_board(self.rules, board), whole_number("round", round_, 1, self.rules.max_rounds)
        after = move(self.rules, board, action)
        outcome = judge(self.rules, after)
        place = state_of(self.rules, after) if outcome is None else outcome.code - 2  # the last two entries
        success, failure = self._after_move(round_)[board.turn][:, place].clip(0, 1).tolist()
        return success, failure, max(0.0, 1 - success - failure)

    def _worth_after_move(self, round_: int) -> list[Vector]:
        """For each agent."""
        strides, rounds = divmod(self.rules.max_rounds - round_, self._stride)
        after = [self._rounds_earlier(self._kept[strides], rounds)]
        for agent in range(self.rules.hunters, 0, -1):
            after.insert(0, np.array([pull(self._chain, agent, each) for each in after[0]]))
        return after

    def _rounds_earlier(self, worth: Vector, rounds: int) -> Vector:
        vectors = list(worth)
        for _ in range(rounds):
            checkpoint()
            for agent in range(self.rules.hunters, -1, -1):
                vectors = [pull(self._chain, agent, each) for each in vectors]
        return np.array(vectors)
