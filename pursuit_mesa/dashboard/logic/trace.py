"""How a table's values came about."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.training.method import METHODS, class_switches
from pursuit_mesa.training.steps import steps_of

SNAPSHOTS, SNAPSHOT_BYTES = 40, 8_000_000  # at most, of one table's history


class Trace(NamedTuple):
    visits: NDArray[np.int64]  # how often the episodes learned from selected each row of the table
    episodes: list[int]  # how many had been learned from at each snapshot
    values: list[NDArray[np.float32]]
    switches: dict[int, str]  # where the order changes class, and to which


def trace_of(recipe: Recipe, table: QTable | Policy) -> Trace:
    """Found by training again with stops on the way."""
    run, zeros = recipe.run.effective(), np.zeros(table.array.shape, np.float32)
    trace = Trace(
        np.zeros(len(zeros), np.int64), [0], [zeros], class_switches(METHODS[run.method], run.episodes, run.learning)
    )
    evenly = np.linspace(0, run.episodes * run.learning.passes, min(SNAPSHOTS, 2 + SNAPSHOT_BYTES // zeros.nbytes) + 1)
    stops = sorted({*evenly.round().astype(int).tolist(), *trace.switches} - {0})
    like = QTable(run.rules, run.learning.replace(shared=table.shared))  # a table with the same rows
    for snapshot in recipe.new_trial().snapshots(run, stops):
        for steps in steps_of(snapshot.latest, like):
            trace.visits[:] += np.bincount(steps["row"], minlength=len(zeros))
        if isinstance(snapshot.table, QTable) and any(trace.episodes[-1] < each <= snapshot.episodes for each in stops):
            trace.episodes.append(snapshot.episodes)
            trace.values.append(snapshot.table.array.astype(np.float32))
    if isinstance(table, QTable) and trace.episodes[-1] < snapshot.episodes:  # it ended between two stops
        trace.episodes.append(snapshot.episodes)
        trace.values.append(table.array.astype(np.float32))
    return trace
