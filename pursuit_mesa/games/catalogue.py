"""Games by name."""

import re

from pursuit_mesa.games import matrix, maze  # noqa: F401  (each adds its games)
from pursuit_mesa.games.gymnasium import gymnasium_game
from pursuit_mesa.games.pursuit import rules  # noqa: F401
from pursuit_mesa.tables.game import GAMES as GAMES
from pursuit_mesa.tables.game import Game

GYMNASIUM_ID = re.compile(r"[\w/.-]+-v\d+")


def game_named(name: str) -> type[Game]:
    """A game's class, which takes its settings as keywords: `game_named("penalty")(k=-10)`.

    Args:
        name: "pursuit", "maze", "climbing", "penalty", a game added with `add_game`, or a Gymnasium id.

    Returns:
        A subclass of `Game`.
    """
    return (
        gymnasium_game(name) if name not in GAMES and GYMNASIUM_ID.fullmatch(str(name)) else GAMES[name].code.function
    )
