"""Episodes as the arrays that offline learners take."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.moves import Moves
from pursuit_mesa.data.observations import PLANES, observations_of
from pursuit_mesa.data.transitions import Transitions, transitions_of
from pursuit_mesa.games.pursuit.board import FAILURE, SUCCESS, TIMEOUT
from pursuit_mesa.support.limits import require_memory


def to_arrays(rules: Any, moves: Moves) -> dict[str, NDArray[Any]]:
    lengths = moves.episodes["length"]
    count = int(lengths.sum())
    require_memory(count * (2 * rules.view**2 * len(PLANES) + 100), f"making arrays of {count:,} transitions")
    found = transitions_of(rules.tables, moves)
    order = np.lexsort((found.player, np.repeat(np.arange(len(lengths)), lengths)))
    found = Transitions._make(each[order] for each in found)
    return {
        "observations": observations_of(found.view, rules),
        "actions": found.action.astype(np.int64),
        "rewards": found.reward,
        "next_observations": observations_of(found.next_view, rules),
        "terminals": np.isin(found.outcome, (SUCCESS, FAILURE)),
        "timeouts": found.outcome == TIMEOUT,
        "episode": np.repeat(moves.episodes["number"].astype(np.int64), lengths),
        "hunter": found.player + 1,
    }
