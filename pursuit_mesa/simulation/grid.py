"""The model's grid."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import mesa
from mesa.space import MultiGrid

from pursuit_mesa.game.board import Cell, offset
from pursuit_mesa.game.mechanics import ending
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.views import View, view_from


class Layout(NamedTuple):
    """What follows from how the hunters stand round the prey."""

    offsets: tuple[Cell, ...]
    views: tuple[View, ...]
    is_cornered: bool  # two hunters are next to the prey


class Torus(MultiGrid):
    """Keeps the players' `cells` and `layout` up to date, whoever moves them. Other agents are in nobody's way."""

    cells: tuple[Cell, ...]
    layout: Layout

    def __init__(self, rules: Rules, players: Sequence[mesa.Agent]) -> None:
        super().__init__(rules.size, rules.size, torus=True)
        self.players, self.view = players, rules.view

    def place_agent(self, agent: mesa.Agent, pos: Cell) -> None:
        super().place_agent(agent, pos)
        cells = [each.pos for each in self.players]
        if None not in cells:
            self.cells, prey, size = tuple(cells), cells.pop(), self.width
            self.layout = _layout(size, self.view, *[offset(prey, each, size) for each in cells])


@lru_cache(maxsize=2**16)
def _layout(size: int, view: int, *offsets: Cell) -> Layout:
    views = tuple([view_from([*offsets, (0, 0)], hunter, size, view) for hunter in range(len(offsets))])
    return Layout(offsets, views, ending(offsets, "pincer")[0])
