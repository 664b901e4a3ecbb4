"""Methods: the ways to get a policy. Each order is one, beside QL, the growing batch and the planner."""

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.training.orders import STANDARD_ORDERS, added_orders
from pursuit_mesa.training.planner import plan
from pursuit_mesa.training.trainer import BatchTrainer
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_EPISODES, whole_number

QL, GROWING, PLANNER = "QL", "growing", "planner"


def method_names() -> list[str]:
    return [QL, *STANDARD_ORDERS, *added_orders, GROWING, PLANNER]


def method_label(method: str) -> str:
    return "planner (centralised training)" if method == PLANNER else method


def sequence_of(batch: EpisodeBatch, method: str, episodes: int, learning: Learning, seed: int) -> EpisodeBatch:
    """The episodes of a batch that an order or the planner learns from."""
    if method != PLANNER:
        return BatchTrainer(batch.rules, learning).arrange(batch, method, episodes, seed)
    if whole_number("episodes", episodes, 1, MAX_EPISODES) > len(batch):
        raise PursuitError(f"the planner was to use {episodes:,} episodes; the batch has {len(batch):,}", "episodes")
    return batch[:episodes]


def train_on(batch: EpisodeBatch, method: str, episodes: int, learning: Learning, seed: int) -> QTable | Policy:
    sequence = sequence_of(batch, method, episodes, learning, seed)
    return plan(sequence, seed) if method == PLANNER else BatchTrainer(batch.rules, learning).replay(sequence)
