"""The paper's fixed batch: classified episodes replayed in a chosen order."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.learning.learners import require_learner
from pursuit_mesa.training.orders import arrange
from pursuit_mesa.training.replay import replayer
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.seeds import Seed, resolve_seed


class BatchTrainer:
    """Takes a `Learning`, or its fields by name: `BatchTrainer(rules, alpha=0.1, learner="backward")`."""

    def __init__(self, rules: Rules, learning: Learning | None = None, **settings: Any) -> None:
        self.rules = rules
        self.learning = (learning or Learning()).replace(**settings)
        require_learner(self.learning.learner)

    def train(self, batch: EpisodeBatch, order: str, episodes: int, rng: Seed = 0) -> QTable:
        """Replay each class's first episodes into a fresh table. `rng` seeds the orders that shuffle."""
        return self.replay(self.arrange(batch, order, episodes, rng))

    def arrange(self, batch: EpisodeBatch, order: str, episodes: int, rng: Seed = 0) -> EpisodeBatch:
        """The episodes that `train` replays in each pass, in sequence."""
        return arrange(batch, order, episodes, self.learning.ratio, resolve_seed(rng))

    def replay(self, sequence: EpisodeBatch) -> QTable:
        """Replay all of a batch, as it stands, into a fresh table."""
        *_, (_, q) = self.stages(sequence, [])
        return q

    def stages(self, sequence: EpisodeBatch, stops: list[int]) -> Iterator[tuple[int, QTable]]:
        """Replay a batch, yielding (episodes replayed, the table) at these places in each pass and at its end.

        It is the same table each time: copy what you keep.
        """
        if sequence.rules != self.rules:
            raise PursuitError(f"the batch was made under other rules: {sequence.rules.differences(self.rules)}")
        q = QTable(self.rules, self.learning, seed=sequence.seed)
        feed, bounds = replayer(q), np.unique([0, *stops, len(sequence)]).tolist()
        for done in range(self.learning.passes):
            for begin, end in zip(bounds, bounds[1:] or [0], strict=False):
                feed(sequence[begin:end])
                yield done * len(sequence) + end, q

    def __repr__(self) -> str:
        return f"BatchTrainer({self.rules!r}, {self.learning!r})"
