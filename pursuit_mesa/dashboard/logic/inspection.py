"""What policies make of one board, for the hunter whose turn it is."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.figures.board import Chances, Patch
from pursuit_mesa.figures.values import ValueHistory, value_curves
from pursuit_mesa.game.board import ACTIONS, PREY, Board, Cell, Outcome
from pursuit_mesa.game.qtable import QTable
from pursuit_mesa.game.rules import Rules, judge, move, prey_options
from pursuit_mesa.game.views import View, cells_in_sight, see

COMPARED = ("P", "PN", "NP", "QL")
AT_ONCE: dict[tuple[Outcome, ...], Patch] = {
    (): ((0, 0, 1), ""),
    (Outcome.SUCCESS,): ((1, 0, 0), "✓"),
    (Outcome.FAILURE,): ((0, 1, 0), "✗"),
    (Outcome.FAILURE, Outcome.SUCCESS): ((0.5, 0.5, 0), "✓ ✗"),
}


class Reading(NamedTuple):
    """One policy on one board. The lists have an entry for each action."""

    name: str
    visits: int | None
    values: list[float] | None
    probabilities: list[float]
    chances: list[Chances]


def comparisons(recipe: Recipe, experiment: Experiment, episodes: int) -> list[Recipe]:
    """The paper's methods on the same episodes and settings, and this recipe if it is another.

    A ready-made table has neither, so beside it they are trained as `experiment` says.
    """
    like = recipe.under(experiment, episodes) if recipe.is_ready_made else recipe
    return list(dict.fromkeys([*(replace(like, method=method) for method in COMPARED), recipe]))


def read(trained: Trained, board: Board, round_: int) -> Reading:
    row = trained.table.row(see(trained.rules, board, board.turn), board.turn)
    return Reading(
        trained.recipe.name,
        int(trained.trace.visits[row]) if trained.trace else None,
        trained.table.array[row].tolist() if isinstance(trained.table, QTable) else None,
        trained.policy.array[row].tolist(),
        [trained.outlook.of_action(board, action, round_) for action in range(len(ACTIONS))],
    )


def hiding_places(rules: Rules, board: Board) -> dict[Cell, Board]:
    """Incomplete perception: the boards that look the same to the hunter to move, by where its partner is."""
    partner, seen = 1 - board.turn, set(cells_in_sight(rules, board, board.turn))
    if board.cells[partner] in seen:
        return {}
    cells = [(x, y) for x, y in product(range(rules.size), repeat=2) if (x, y) not in {*seen, board.prey}]
    return {cell: each for cell in cells if judge(rules, each := board.placed(partner, cell)) is None}


def endings(rules: Rules, board: Board, action: int) -> set[Outcome]:
    """How the episode can end after this action, up to and including the partner's next move."""

    def after(before: Board, chosen: int) -> set[Outcome]:
        moved = move(rules, before, chosen)
        if (outcome := judge(rules, moved)) is not None:
            return {outcome}
        if before.turn == 1 - board.turn:
            return set()
        replies = prey_options(rules, moved) if moved.turn == PREY else range(len(ACTIONS))
        return set().union(*(after(moved, reply) for reply in replies))

    return after(board, action)


def partner_map(trained: Trained, board: Board, action: int, round_: int, to_the_end: bool) -> dict[Cell, Patch]:
    """What an action leads to for each hiding place: at once by the rules, or in the end under a policy."""
    patches: dict[Cell, Patch] = {}
    for cell, each in hiding_places(trained.rules, board).items():
        if to_the_end:
            chances = trained.outlook.of_action(each, action, round_)
            patches[cell] = chances, f"{chances[Outcome.SUCCESS.code]:.0%}"
        else:
            patches[cell] = AT_ONCE[tuple(sorted(endings(trained.rules, each, action)))]
    return patches


def describe(view: View) -> str:
    """Offsets are put in words, as a pair of numbers would be read as a cell."""

    def way(dx: int, dy: int) -> str:
        legs = ((dx, "right" if dx > 0 else "left"), (dy, "up" if dy > 0 else "down"))
        return ", ".join(f"{abs(length)} {direction}" for length, direction in legs if length)

    return " and ".join(f"the {name} {way(*at)}" if at else f"no {name}" for name, at in view._asdict().items())


def value_history(policies: Sequence[Trained], view: View, hunter: int) -> Figure | None:
    """One view's Q-values against the episodes learned from, for each policy that has such a history."""
    histories = [
        ValueHistory(
            each.recipe.name,
            trace.episodes,
            np.array([snapshot[each.table.row(view, hunter)] for snapshot in trace.values]),
            trace.switches,
        )
        for each in policies
        if (trace := each.trace) and len(trace.values) > 1
    ]
    return value_curves(histories, f"Q-values when hunter {hunter + 1} sees {describe(view)}") if histories else None
