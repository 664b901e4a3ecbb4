"""The tables and figures that can be downloaded as things stand."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import pandas as pd

from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.files.saved import stamp, stamped_frames
from pursuit_mesa.files.tables import write_table
from pursuit_mesa.game.rules import FIG6_MIN_SIZE


def tables(lab: Lab, side: int) -> dict[str, Callable[[], pd.DataFrame]]:
    """By file name. Transitions, Q-tables and policies carry their stamps, so they load again."""
    policy, lane = lab.stage.scene.policies[side], lab.stage.scene.playback.lanes[side]
    model, log = lane.model, lane.model.datacollector
    offered: dict[str, Callable[[], pd.DataFrame]] = {
        "transitions": lambda: stamp(lane.transitions(), model.rules, model.seed),
        "model": lambda: log.get_model_vars_dataframe().reset_index(),
        "agents": lambda: log.get_agent_vars_dataframe().reset_index(),
        "policy": lambda: next(stamped_frames(policy.policy)),
    }
    if model.q:
        offered["q-table"] = lambda: next(stamped_frames(policy.table))
    if results := lab.bench.results:
        offered["trials"] = lambda: results.trials
    return offered


def figures(lab: Lab) -> dict[str, Callable[[], Any]]:
    offered: dict[str, Callable[[], Any]] = {}
    if results := lab.bench.results:
        offered["curves"] = lambda: results.curves(single_trials=lab.bench.single_trials)
        if results.experiment.rules.size >= FIG6_MIN_SIZE:
            offered["fig6"] = results.fig6
    if lab.inspector.image and lab.inspector.subject:
        offered["q-values"] = lab.inspector.figure
    return offered


def table_bytes(frame: pd.DataFrame, format_: str) -> bytes:
    write_table([frame], file := BytesIO(), format_)
    return file.getvalue()
