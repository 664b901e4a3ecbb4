"""The tables and figures that can be downloaded as things stand."""

from collections.abc import Callable
from io import BytesIO
from typing import Any

import pandas as pd

from pursuit_mesa.dashboard.logic.game import RecordedGame
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.data.stamps import stamp
from pursuit_mesa.files.formats import write_table
from pursuit_mesa.files.saved import stamped_frames
from pursuit_mesa.games.pursuit.starts import has_fig6


def games(lab: Lab) -> dict[str, RecordedGame]:
    """Those on the boards and those that they replaced, by their names in a menu."""
    current, earlier = lab.player.playback.games, list(lab.player.earlier_games)
    places = [
        *(f"board {side + 1}" for side in range(len(current))),
        *(f"earlier {n + 1}" for n in range(len(earlier))),
    ]
    return {
        f"{place}: {game.policy.recipe.name}": game for place, game in zip(places, [*current, *earlier], strict=True)
    }


def picked_game(lab: Lab) -> RecordedGame:
    offered = games(lab)
    return offered[lab.picked("log", list(offered))]


def tables(lab: Lab, game: RecordedGame) -> dict[str, Callable[[], pd.DataFrame]]:
    """By file name. Transitions, Q-tables and policies carry their stamps, so they load again."""
    model, log = game.model, game.model.datacollector
    offered: dict[str, Callable[[], pd.DataFrame]] = {
        "transitions": lambda: stamp(game.transitions(), model.rules, model.seed),
        "model": lambda: log.get_model_vars_dataframe().reset_index(),
        "agents": lambda: log.get_agent_vars_dataframe().reset_index(),
        "policy": lambda: next(stamped_frames(game.policy.policy)),
    }
    if isinstance(game.policy.table, QTable):
        offered["q-table"] = lambda: next(stamped_frames(game.policy.table))
    if results := lab.runner.results:
        offered["trials"] = lambda: results.trials
    return offered


def figures(lab: Lab) -> dict[str, Callable[[], Any]]:
    offered: dict[str, Callable[[], Any]] = {}
    if results := lab.runner.results:
        offered["curves"] = lambda: results.curves(single_trials=lab.runner.single_trials)
        if has_fig6(results.experiment.rules):
            offered["fig6"] = results.fig6
        if results.distance:  # with the latest run of the other preset, if there is one
            latest = {
                run.asked.is_fit: run.results for run in list(lab.runner.history.values()) if run.results.distance
            }
            first, *others = (each for _, each in sorted((latest | {results.experiment.is_fit: results}).items()))
            offered["beside-the-paper"] = lambda: first.beside(*others)
    if lab.inspector.plots and lab.inspector.subject:
        offered["q-values"] = lab.inspector.figure
    explanations = lab.explainer.of(lab.player.playback.policies[0])
    return offered | {topic.replace(" ", "-"): each.figure for topic, each in explanations.items()}


def table_bytes(frame: pd.DataFrame, format_: str) -> bytes:
    write_table([frame], file := BytesIO(), format_)
    return file.getvalue()
