"""The paper's fixed batch: classified episodes replayed in a chosen order."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import Any

from pursuit_mesa.data.episodes import EpisodeBatch
from pursuit_mesa.data.policy import require_a_learner
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.training.method import METHODS, Assignment, Snapshot, last
from pursuit_mesa.training.replay import replay_uses, replayer, require_made_under


class BatchTrainer:
    """Takes a `Learning`, or its settings by name: `BatchTrainer(rules, alpha=0.1, learner="backward")`.

    In its methods `rng` seeds the order and the learner, and `initial` is a table to go on from, which stays as it is.
    """

    def __init__(self, rules: Rules, learning: Learning | None = None, **settings: Any) -> None:
        self.rules, self.learning = rules, (learning or Learning()).replace(**settings)
        require_a_learner(rules, self.learning.random_hunters)
        self.learning.used_by(f"replay with learner {self.learning.learner}", {*replay_uses(self.learning), "tries"})

    def train(
        self, batch: EpisodeBatch, order: str, episodes: int, rng: Seed = 0, initial: QTable | None = None
    ) -> QTable:
        """Replay each class's first episodes into a fresh table."""
        seed = resolve_seed(rng)
        return self.replay(self.arrange(batch, order, episodes, seed, initial), seed, initial)

    def arrange(
        self, batch: EpisodeBatch, order: str, episodes: int, rng: Seed = 0, initial: QTable | None = None
    ) -> EpisodeBatch:
        """The episodes that `train` replays in each pass, in sequence."""
        require_made_under(self.rules, batch)
        self.learning.used_by(order, METHODS[order].uses(self.learning))
        return METHODS[order].arrange(
            self, Assignment(self.rules, self.learning, episodes, resolve_seed(rng), batch, initial)
        )

    def replay(self, sequence: EpisodeBatch, rng: Seed = 0, initial: QTable | None = None) -> QTable:
        """Replay all of a batch, as it stands, into a fresh table."""
        return last(self.snapshots(sequence, (), rng, initial)).table

    def snapshots(
        self, sequence: EpisodeBatch, stops: Sequence[int], rng: Seed = 0, initial: QTable | None = None
    ) -> Iterator[Snapshot]:
        """Replay a batch, yielding after these numbers of episodes and at the end of each pass."""
        require_made_under(self.rules, sequence)
        q = QTable.to_train(self.rules, self.learning, initial, sequence.seed)
        feed = replayer(q, resolve_seed(rng))
        for done in (each * len(sequence) for each in range(self.learning.passes)):
            inside = sorted({stop - done for stop in stops if done < stop < done + len(sequence)})
            for begin, end in pairwise([0, *inside, len(sequence)]):
                feed(latest := sequence[begin:end])
                yield Snapshot(done + end, q, latest)

    def __repr__(self) -> str:
        return f"BatchTrainer({self.rules!r}, {self.learning!r})"
