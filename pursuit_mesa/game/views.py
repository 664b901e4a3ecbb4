"""What a hunter sees, and the numbering of all views that Q-tables and policies share."""

from functools import cache
from itertools import product
from typing import NamedTuple

from pursuit_mesa.game.board import Board, Cell, offset, shifted
from pursuit_mesa.game.rules import Rules

VIEW_COLUMNS = ("prey_dx", "prey_dy", "partner_dx", "partner_dy")


class View(NamedTuple):
    """The others' offsets from a hunter; None for one that is out of sight."""

    prey: Cell | None
    partner: Cell | None

    @property
    def columns(self) -> tuple[int | None, ...]:
        """The values of `VIEW_COLUMNS`."""
        return *(self.prey or (None, None)), *(self.partner or (None, None))


def see(rules: Rules, board: Board, hunter: int) -> View:
    def in_sight(cell: Cell) -> Cell | None:
        dx, dy = offset(board.cells[hunter], cell, rules.size)
        return (dx, dy) if max(abs(dx), abs(dy)) <= rules.view // 2 else None

    return View(in_sight(board.prey), in_sight(board.cells[1 - hunter]))


def window(width: int) -> list[Cell]:
    """The offsets that a view of this width covers."""
    span = range(-(width // 2), width // 2 + 1)
    return [(dx, dy) for dx in span for dy in span]


def cells_in_sight(rules: Rules, board: Board, hunter: int) -> list[Cell]:
    return [shifted(board.cells[hunter], each, rules.size) for each in window(rules.view)]


@cache
def view_numbers(width: int) -> dict[View, int]:
    """Every possible view, numbered in order."""
    places = [None, *(each for each in window(width) if each != (0, 0))]
    views = (View(prey, partner) for prey, partner in product(places, places) if not prey or prey != partner)
    return {view: number for number, view in enumerate(views)}
