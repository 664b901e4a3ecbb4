"""What policies make of one board, for the hunter whose turn it is."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.dashboard.logic.value_curves import ValueHistory, value_curves
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.figures.board import Chances, Patch
from pursuit_mesa.games.pursuit.board import ACTIONS, Board, Cell, Outcome
from pursuit_mesa.games.pursuit.mechanics import judge, move, prey_options
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import View, cells_in_sight, see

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
    chances: list[Chances] | None


def comparisons(recipe: Recipe, experiment: Experiment, episodes: int) -> list[Recipe]:
    """The paper's methods on the same episodes and settings, and this recipe if it is another.

    A ready-made table has neither, so beside it they are trained as `experiment` says.
    """
    like = recipe.under(experiment, episodes) if recipe.is_ready_made else recipe
    return list(dict.fromkeys([*(replace(like, method=method) for method in COMPARED), recipe]))


def read(trained: Trained, board: Board, round_: int, with_chances: bool = True) -> Reading:
    view, hunter, table = see(trained.rules, board, board.turn), board.turn, trained.table
    learns, actions = not trained.is_random(hunter), range(len(ACTIONS))
    return Reading(
        trained.recipe.name,
        int(trained.trace.visits[table.row(view, hunter)]) if learns and trained.trace else None,
        table.at(view, hunter).tolist() if learns and isinstance(table, QTable) else None,
        trained.policy.at(view, hunter).tolist(),
        [trained.outlook().of_action(board, action, round_) for action in actions] if with_chances else None,
    )


def unseen_partner(rules: Rules, board: Board) -> int | None:
    """The first that the hunter to move cannot see."""
    seen = set(cells_in_sight(rules, board, board.turn))
    return next((each for each, cell in enumerate(board.hunters) if each != board.turn and cell not in seen), None)


def hiding_places(rules: Rules, board: Board) -> dict[Cell, Board]:
    """Incomplete perception: the boards that look the same to the hunter to move, by where that partner is."""
    if (partner := unseen_partner(rules, board)) is None:
        return {}
    ruled_out = {*cells_in_sight(rules, board, board.turn), *board.cells} - {board.cells[partner]}
    cells = [(x, y) for x, y in product(range(rules.size), repeat=2) if (x, y) not in ruled_out]
    return {cell: each for cell in cells if judge(rules, each := board.placed(partner, cell)) is None}


def endings(rules: Rules, board: Board, action: int) -> set[Outcome]:
    """How the episode can end after this action, by the time that each partner has moved."""
    boards, found, last = {move(rules, board, action)}, set[Outcome](), (board.turn - 1) % rules.hunters
    for replies_left in range((last - board.turn) % (rules.hunters + 1), -1, -1):
        outcomes = {each: judge(rules, each) for each in boards}
        found.update(filter(None, outcomes.values()))
        boards = {
            move(rules, each, reply)
            for each, outcome in outcomes.items()
            if replies_left and outcome is None
            for reply in (prey_options(rules, each) if each.is_preys_turn else range(len(ACTIONS)))
        }
    return found


def partner_map(trained: Trained, board: Board, action: int, round_: int, to_the_end: bool) -> dict[Cell, Patch]:
    """What an action leads to for each hiding place: at once by the rules, or in the end under a policy."""
    patches: dict[Cell, Patch] = {}
    for cell, each in hiding_places(trained.rules, board).items():
        if to_the_end:
            chances = trained.outlook().of_action(each, action, round_)
            patches[cell] = chances, f"{chances[Outcome.SUCCESS.code]:.0%}"
        else:
            patches[cell] = AT_ONCE[tuple(sorted(endings(trained.rules, each, action)))]
    return patches


def describe(view: View) -> str:
    """Offsets are put in words, as a pair of numbers would be read as a cell."""

    def way(dx: int, dy: int) -> str:
        legs = ((dx, "right" if dx > 0 else "left"), (dy, "up" if dy > 0 else "down"))
        return ", ".join(f"{abs(length)} {direction}" for length, direction in legs if length)

    partner = "the partner" if len(view.partners) == 1 else "a partner"
    partners = [f"{partner} {way(*each)}" for each in view.partners if each] or ["no partner"]
    return " and ".join([f"the prey {way(*view.prey)}" if view.prey else "no prey", *partners])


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
        if (trace := each.trace) and len(trace.values) > 1 and not each.is_random(hunter)
    ]
    return value_curves(histories, f"Q-values when hunter {hunter + 1} sees {describe(view)}") if histories else None
