"""The stated limits, and the checks that enforce them."""

from numbers import Integral

import psutil

from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.settings import not_allowed

MAX_SIZE = 15  # every state of a 15×15 board has a 16-bit number
MAX_ROUNDS = 100_000
MAX_EPISODES = 10_000_000
MAX_REWARD = 1e9
MAX_TRIALS = 10_000
MAX_RUNS = 200_000  # in one experiment or sweep, trials included
MAX_SEED = 2**63 - 1
MAX_UPLOAD_BYTES = 50_000_000
MAX_GIF_FRAMES = 600


def whole_number(setting: str, value: object, lowest: int, highest: int) -> int:
    if not isinstance(value, Integral) or not lowest <= int(value) <= highest:
        raise not_allowed(setting, value, f"it should be a whole number from {lowest:,} to {highest:,}")
    return int(value)


def require_memory(needed: float, job: str) -> None:
    available = psutil.virtual_memory().available
    if needed > available:
        raise PursuitError(f"{job} needs about {needed / 1e9:,.1f} GB of memory; {available / 1e9:.1f} GB is free")
