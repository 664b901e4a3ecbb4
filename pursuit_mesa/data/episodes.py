"""A batch of finished episodes, stored in a few bytes a move."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data import arrays, transitions, transitions_reader
from pursuit_mesa.data.moves import Moves, split
from pursuit_mesa.games.pursuit.board import FAILURE, OUTCOMES, SUCCESS, TIMEOUT
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import require_memory


@dataclass(frozen=True, eq=False)
class EpisodeBatch:
    """A sequence of episodes. Slicing, indexing by an array and `+` give batches that share their moves."""

    rules: Rules
    moves: Moves
    seed: int | None = None

    @classmethod
    def from_frame(cls, frame: pd.DataFrame, rules: Rules) -> Self:
        """The finished episodes of a transitions frame. Every move is checked against the rules."""
        return cls(rules, *transitions_reader.read(rules, [frame]))

    def to_frame(self) -> pd.DataFrame:
        require_memory(self.transitions * 100, f"a frame of {self.transitions:,} transitions")
        return pd.concat(self.frames(), ignore_index=True)

    def frames(self) -> Iterator[pd.DataFrame]:
        """The transitions frame in pieces of whole episodes."""
        for piece in split(self._numbered_apart(), 250_000):
            yield transitions.to_frame(self.rules, piece)

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """For offline learners: `observations`, `actions`, `rewards`, `next_observations`, `terminals`, `timeouts`,
        `episode` and `hunter`. Each hunter's moves of an episode are one trajectory, in consecutive rows."""
        return arrays.to_arrays(self.rules, self._numbered_apart())

    def _numbered_apart(self) -> Moves:
        """The moves, with the episodes numbered afresh if any share a number."""
        episodes = self.moves.episodes.copy()
        if not pd.Index(episodes["number"]).is_unique:
            episodes["number"] = np.arange(len(episodes))
        return self.moves._replace(episodes=episodes)

    @property
    def outcomes(self) -> NDArray[np.str_]:
        """Each episode's: "success", "failure" or "timeout"."""
        return np.array(OUTCOMES)[self.moves.episodes["outcome"]]

    @property
    def rounds(self) -> NDArray[np.int32]:
        """Each episode's length in rounds."""
        return self.moves.episodes["rounds"]

    @property
    def transitions(self) -> int:
        return int(self.moves.episodes["length"].sum())

    @property
    def nbytes(self) -> int:
        return sum(array.nbytes for array in self.moves)

    @cached_property
    def positive(self) -> Self:
        return self[self.moves.episodes["outcome"] == SUCCESS]

    @cached_property
    def negative(self) -> Self:
        return self[self.moves.episodes["outcome"] == FAILURE]

    @property
    def timeouts(self) -> Self:
        return self[self.moves.episodes["outcome"] == TIMEOUT]

    def __len__(self) -> int:
        return len(self.moves.episodes)

    def __iter__(self) -> Iterator[Self]:
        """Each episode as a batch of one."""
        return (replace(self, moves=self.moves._replace(episodes=each)) for each in self.moves.episodes[:, None])

    def __getitem__(self, which: Any) -> Self:
        episodes = self.moves.episodes.take(np.atleast_1d(np.arange(len(self))[which]))
        return replace(self, moves=self.moves._replace(episodes=episodes))

    def __add__(self, other: Self) -> Self:
        if other.rules != self.rules:
            raise PursuitError(f"the batches have different rules: {other.rules.differences(self.rules)}")
        ours, theirs = self.moves, other.moves
        episodes = np.concatenate([ours.episodes, theirs.episodes])
        if ours.states is theirs.states:
            return replace(self, moves=ours._replace(episodes=episodes))
        episodes["begin"][len(self) :] += len(ours.states)
        states, actions = np.append(ours.states, theirs.states), np.append(ours.actions, theirs.actions)
        return type(self)(self.rules, Moves(episodes, states, actions))

    def __repr__(self) -> str:
        success, failure, timeout = np.bincount(self.moves.episodes["outcome"], minlength=len(OUTCOMES))
        classes = f"{success:,} positive, {failure:,} negative, {timeout:,} timed out"
        return f"EpisodeBatch({len(self):,} episodes: {classes}; {self.transitions:,} transitions)"
