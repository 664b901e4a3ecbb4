"""The torus, the three agents on it, and the words for what they do."""

from enum import StrEnum
from functools import cache
from typing import NamedTuple

from pursuit_mesa.support.errors import unknown

Cell = tuple[int, int]

HUNTER1, HUNTER2, PREY = range(3)
HUNTERS = (HUNTER1, HUNTER2)
AGENT_NAMES = ("hunter 1", "hunter 2", "prey")

ACTIONS = ("up", "down", "left", "right", "stay")
DIRECTIONS: tuple[Cell, ...] = ((0, 1), (0, -1), (-1, 0), (1, 0), (0, 0))
NEIGHBOURS = DIRECTIONS[:4]


class Outcome(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    TIMEOUT = "timeout"

    @property
    def code(self) -> int:
        return OUTCOMES.index(self)


OUTCOMES = tuple(outcome.value for outcome in Outcome)
SUCCESS, FAILURE, TIMEOUT = range(3)  # their codes, which arrays hold


class Board(NamedTuple):
    """Where the agents stand (x to the right, y upward) and whose turn it is: 0, 1, or 2 for the prey."""

    hunter1: Cell
    hunter2: Cell
    prey: Cell
    turn: int = HUNTER1

    @property
    def cells(self) -> tuple[Cell, Cell, Cell]:
        return self.hunter1, self.hunter2, self.prey

    def placed(self, agent: int, cell: Cell) -> "Board":
        """This board with one agent put on another cell."""
        return self._replace(**{self._fields[agent]: cell})  # type: ignore[arg-type]


@cache
def shifted(cell: Cell, by: Cell, size: int) -> Cell:
    return (cell[0] + by[0]) % size, (cell[1] + by[1]) % size


@cache
def offset(origin: Cell, target: Cell, size: int) -> Cell:
    """`target` minus `origin`, the short way round."""
    half = size // 2
    return (target[0] - origin[0] + half) % size - half, (target[1] - origin[1] + half) % size - half


def action_number(name: str) -> int:
    if name not in ACTIONS:
        raise unknown("action", name, ACTIONS)
    return ACTIONS.index(name)
