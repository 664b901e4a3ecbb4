"""Replaying episodes into a Q-table with the learner that its settings name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.core.errors import NumbaError
from numba.types import CompileResultWAP
from numpy.typing import NDArray

from pursuit_mesa.game.episodes import EpisodeBatch
from pursuit_mesa.game.moves import Moves, split
from pursuit_mesa.game.qtable import QTable, Values
from pursuit_mesa.learning.fitted import FittedQ
from pursuit_mesa.learning.learners import (
    BUILT_IN_LEARNERS,
    FITTED,
    STEP,
    RuleSettings,
    Steps,
    added_learners,
    require_learner,
)
from pursuit_mesa.learning.steps import Rewards, unpack
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import PursuitError


def replayer(q: QTable) -> Callable[[EpisodeBatch], None]:
    """A function that feeds one batch after another into `q`."""
    require_learner(q.learning.learner)
    return FittedQ(q).feed if q.learning.learner == FITTED else partial(_feed, q)


def _feed(q: QTable, batch: EpisodeBatch) -> None:
    name = q.learning.learner
    settings = RuleSettings(*(getattr(q.learning, field) for field in RuleSettings._fields))
    steps = np.empty(2 * q.rules.max_rounds, STEP)
    rule = _as_pointer(name, q.array, steps, settings)
    for piece in split(batch.moves):
        _replay(rule, q.array, piece, q.rows(q.rules), q.rules.rewards, settings, steps)
    if not np.isfinite(q.array).all():
        raise PursuitError(f"learner {name!r} left values that are not finite", "learner")


def _as_pointer(name: str, *arguments: Any) -> Any:
    """The rule as a function pointer, so that one cached `_replay` serves every rule."""
    rule = (BUILT_IN_LEARNERS | added_learners)[name]
    signature = tuple(map(numba.typeof, arguments))
    try:
        rule.compile(signature)
    except NumbaError as error:
        raise PursuitError(f"numba cannot compile learner {name!r}: {error}", "learner") from None
    return CompileResultWAP(rule.overloads[signature])


@compiled
def _replay(
    rule: Any, q: Values, moves: Moves, rows: NDArray[np.int32], rewards: Rewards, settings: Any, room: Steps
) -> None:
    for episode in moves.episodes:
        steps = room[: episode.length]
        unpack(moves, episode, rows, rewards, steps)
        rule(q, steps, settings)
