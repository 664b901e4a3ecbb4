"""Exact chances from every board at once, by working backward from the last round."""

import math
from functools import lru_cache

import numpy as np

from pursuit_mesa.engine.chain import Chain, Vector, chain_of, pull
from pursuit_mesa.game.board import HUNTER1, HUNTER2, PREY, Board
from pursuit_mesa.game.policy import Policy
from pursuit_mesa.game.rules import Rules, judge, move
from pursuit_mesa.game.tables import state_of, tables
from pursuit_mesa.support.cancel import checkpoint
from pursuit_mesa.support.compiled import compiled


class Outlook:
    """The chances of success, failure and timeout under a policy, for any board, action and round."""

    def __init__(self, rules: Rules, policy: Policy) -> None:
        self.rules, self._chain = rules, chain_of(rules, policy)
        self._stride = math.isqrt(rules.max_rounds)
        worth = np.zeros((2, tables(rules).states + 2))  # [success or failure, state]
        worth[:, -2:] = np.eye(2)
        self._kept = [worth]  # with 0, 1, 2, ... strides of rounds left
        for _ in range((rules.max_rounds - 1) // self._stride):
            checkpoint()
            self._kept.append(self._earlier(self._kept[-1], self._stride))
        self._after_move = lru_cache(maxsize=1)(self._worth_after_move)

    def of_action(self, board: Board, action: int, round_: int = 1) -> tuple[float, float, float]:
        """If the agent to move takes this action, and the policy is followed from then on."""
        after = move(self.rules, board, action)
        outcome = judge(self.rules, after)
        place = state_of(after, self.rules.size) if outcome is None else outcome.code - 2  # the last two entries
        success, failure = self._after_move(round_)[board.turn][:, place].clip(0, 1).tolist()
        return success, failure, max(0.0, 1 - success - failure)

    def _worth_after_move(self, round_: int) -> dict[int, Vector]:
        strides, rounds = divmod(self.rules.max_rounds - round_, self._stride)
        after = {PREY: self._earlier(self._kept[strides], rounds)}
        for agent in (HUNTER2, HUNTER1):
            after[agent] = np.array([pull(self._chain[agent + 1], each) for each in after[agent + 1]])
        return after

    def _earlier(self, worth: Vector, rounds: int) -> Vector:
        return np.array([_pull_rounds(self._chain, each, rounds) for each in worth])


@compiled
def _pull_rounds(chain: Chain, worth: Vector, rounds: int) -> Vector:
    for _ in range(rounds):
        worth = pull(chain[0], pull(chain[1], pull(chain[2], worth)))
    return worth
