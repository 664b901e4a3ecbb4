"""Replaying episodes into a Q-table with the learner that its settings name."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numba
import numpy as np
from numba.core.types.function_type import CompileResultWAP
from numpy.typing import NDArray

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.moves import Moves, split
from pursuit_mesa.data.qtable import QTable, Values
from pursuit_mesa.training.fitted import FittedQ
from pursuit_mesa.learning.learners import (
    BUILT_IN_LEARNERS,
    FITTED,
    STEP,
    RuleSettings,
    Steps,
    added_learners,
    require_learner,
)
from pursuit_mesa.training.steps import Rewards, unpack
from pursuit_mesa.support.compiled import compiled
from pursuit_mesa.support.errors import PursuitError


def replayer(q: QTable) -> Callable[[EpisodeBatch], None]:
    """A function that feeds one batch after another into `q`."""
    require_learner(q.learning.learner)
    return FittedQ(q).feed if q.learning.learner == FITTED else partial(_feed, q)


def _feed(q: QTable, batch: EpisodeBatch) -> None:
    name = q.learning.learner
    settings = RuleSettings(*(getattr(q.learning, field) for field in RuleSettings._fields))
    steps, rows = np.empty(2 * q.rules.max_rounds, STEP), q.rows(q.rules)
    if name in BUILT_IN_LEARNERS:
        replay = partial(_replay, _as_pointer(BUILT_IN_LEARNERS[name], q.array, steps, settings))
    else:
        replay = partial(_replay_added, name)
    for piece in split(batch.moves):
        replay(q.array, piece, rows, q.rules.rewards, settings, steps)


def _as_pointer(rule: Any, *arguments: Any) -> Any:
    """The rule as a function pointer, so that one cached `_replay` serves every built-in rule."""
    signature = tuple(map(numba.typeof, arguments))
    rule.compile(signature)
    return CompileResultWAP(rule.overloads[signature])


def _replay_added(name: str, q: Values, *arguments: Any) -> None:
    """A user's rule is compiled into a loop of its own: through a pointer its exceptions would be lost."""
    try:
        _replay_uncached(added_learners[name], q, *arguments)
    except Exception as error:
        raise PursuitError(f"learner {name!r} failed: {type(error).__name__}: {error}", "learner") from None
    if not np.isfinite(q).all():
        raise PursuitError(f"learner {name!r} left values that are not finite", "learner")


@compiled
def _replay(
    rule: Any, q: Values, moves: Moves, rows: NDArray[np.int32], rewards: Rewards, settings: Any, room: Steps
) -> None:
    for episode in moves.episodes:
        steps = room[: episode.length]
        unpack(moves, episode, rows, rewards, steps)
        rule(q, steps, settings)


_replay_uncached = numba.njit(nogil=True)(_replay.__wrapped__)
