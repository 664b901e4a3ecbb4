"""The rules of the game. The Mesa model calls these functions; the engine plays tables made from them."""

from numbers import Integral
from typing import Literal, Self

from pydantic import Field, model_validator

from pursuit_mesa.game.board import (
    AGENT_NAMES,
    DIRECTIONS,
    HUNTER1,
    NEIGHBOURS,
    PREY,
    Board,
    Outcome,
    offset,
    shifted,
)
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.limits import MAX_REWARD, MAX_ROUNDS, MAX_SIZE
from pursuit_mesa.support.settings import Settings, not_allowed

Start = Board | str | None

FIG6_MIN_SIZE = 5


class Rules(Settings):
    """Two hunters and a prey move in turn on a torus, until both hunters are next to the prey."""

    size: int = Field(7, ge=3, le=MAX_SIZE)
    """Cells along each side of the torus."""
    view: int = Field(5, ge=1)
    """Side of the square that a hunter sees: odd, and at most the size."""
    success: Literal["pincer", "corner"] = "pincer"
    """Which ending succeeds: hunters on opposite sides of the prey (pincer) or at a right angle (corner)."""
    flee: Literal["straight", "any"] = "straight"
    """The prey flees straight away from an adjacent hunter, or to any free neighbouring cell."""
    judge: Literal["always", "hunters"] = "always"
    """Check for the end after every move (always) or only after the hunters' moves."""
    max_rounds: int = Field(2000, ge=1, le=MAX_ROUNDS)
    """Rounds after which an episode times out."""
    success_reward: float = Field(100.0, ge=-MAX_REWARD, le=MAX_REWARD)
    """What a success pays each hunter."""
    failure_reward: float = Field(-1.0, ge=-MAX_REWARD, le=MAX_REWARD)
    """What a failure pays each hunter."""

    @model_validator(mode="after")
    def _view_fits(self) -> Self:
        if self.view % 2 == 0 or self.view > self.size:
            raise not_allowed("view", self.view, f"it should be odd and at most the size ({self.size})")
        return self

    @property
    def rewards(self) -> tuple[float, float, float]:
        """What each outcome pays, by its code."""
        return self.success_reward, self.failure_reward, 0.0

    @property
    def dynamics(self) -> Self:
        """These rules without what random hunters ignore: equal dynamics give equal random episodes."""
        return self.replace(view=1, success_reward=0, failure_reward=0)


def move(rules: Rules, board: Board, action: int) -> Board:
    """The agent whose turn it is acts. A move into an occupied cell leaves it where it is."""
    cells = list(board.cells)
    target = shifted(cells[board.turn], DIRECTIONS[action], rules.size)
    if target not in cells:
        cells[board.turn] = target
    return Board(cells[0], cells[1], cells[2], (board.turn + 1) % 3)


def prey_options(rules: Rules, board: Board) -> list[int]:
    """The actions among which the prey picks uniformly."""
    hunters = [offset(board.prey, hunter, rules.size) for hunter in board.cells[:PREY]]
    adjacent = [hunter for hunter in hunters if hunter in NEIGHBOURS]
    if not adjacent:
        return list(range(len(DIRECTIONS)))
    if rules.flee == "straight":
        dx, dy = adjacent[0]
        return [DIRECTIONS.index((-dx, -dy))]
    return [action for action, direction in enumerate(NEIGHBOURS) if direction not in adjacent]


def judge(rules: Rules, board: Board) -> Outcome | None:
    """How the move that led to `board` ended the episode, if it did."""
    if rules.judge == "hunters" and board.turn == HUNTER1:
        return None
    first, second = (
        offset(board.prey, board.hunter1, rules.size),
        offset(board.prey, board.hunter2, rules.size),
    )
    if first not in NEIGHBOURS or second not in NEIGHBOURS:
        return None
    shape = "pincer" if first == (-second[0], -second[1]) else "corner"
    return Outcome.SUCCESS if shape == rules.success else Outcome.FAILURE


def start_board(rules: Rules, start: Start = None) -> Board:
    """The paper's start ("default" or None), its Fig. 6 state ("fig6"), or any board if it is legal."""
    last, centre = rules.size - 1, rules.size // 2
    if start is None or start == "default":
        return Board((0, last), (last, 0), (centre, centre))
    if start == "fig6":
        if rules.size < FIG6_MIN_SIZE:
            raise not_allowed("start", start, f"it needs a size of at least {FIG6_MIN_SIZE}")
        return Board((centre, centre - 2), (centre - 1, centre + 1), (centre, centre))
    if isinstance(start, str):
        raise unknown("start", start, ("default", "fig6"), ", or a Board")
    return _legal(rules, Board(*start))


def _legal(rules: Rules, board: Board) -> Board:
    for name, cell in zip(AGENT_NAMES, board.cells, strict=True):
        if len(cell) != 2 or not all(isinstance(each, Integral) and 0 <= each < rules.size for each in cell):
            raise not_allowed("start", board, f"{name} should have whole x and y from 0 to {rules.size - 1}")
    if board.turn not in range(3):
        raise not_allowed("start", board, "turn should be 0 or 1 for a hunter, or 2 for the prey")
    hunter1, hunter2, prey = ((int(x), int(y)) for x, y in board.cells)
    board = Board(hunter1, hunter2, prey, int(board.turn))
    if len(set(board.cells)) < 3:
        raise PursuitError("that start is not allowed: each agent should have a cell of its own", "start")
    if judge(rules, board) is not None:
        raise PursuitError("that start is not allowed: with both hunters next to the prey it is already over", "start")
    return board
