"""The Q-table, and how it becomes a policy."""

from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from pursuit_mesa.data.action_table import ActionTable, table_shape
from pursuit_mesa.data.policy import Policy, require_a_learner
from pursuit_mesa.data.stamps import stated_learning
from pursuit_mesa.games.pursuit.board import ACTIONS, Action, action_number
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.views import View
from pursuit_mesa.learning.q_learning import TERMINAL, Exploration, Values, all_choices, annealed, choices, q_update
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.support.errors import PursuitError, require_type
from pursuit_mesa.support.limits import whole_number


class QTable(ActionTable):
    """Action values, all 0 at first, and the `learning` settings by which they change and are acted on."""

    column = "value"

    def __init__(
        self,
        rules: Rules,
        learning: Learning | None = None,
        array: Values | None = None,
        seed: int | None = None,
    ) -> None:
        learning = learning or Learning()
        require_a_learner(rules, learning.random_hunters)
        super().__init__(rules, np.zeros(table_shape(rules, learning.shared)) if array is None else array, seed)
        self.learning = learning if learning.shared == self.shared else learning.replace(shared=self.shared)

    @classmethod
    def to_train(cls, rules: Rules, learning: Learning, initial: "QTable | None", seed: int | None) -> Self:
        """A table of zeros, or a copy of `initial`, which stays as it is."""
        if initial is None:
            return cls(rules, learning, seed=seed)
        require_type("initial", initial, QTable)
        initial.require_view(rules)
        for name in ("shared", "random_hunters"):
            if (theirs := getattr(initial.learning, name)) != (ours := getattr(learning, name)):
                raise PursuitError(f"the initial table has {name} = {theirs}, not {ours}", name)
        return cls(rules, learning, initial.array.copy(), seed)

    @classmethod
    def from_frame(cls, table: pd.DataFrame, rules: Rules, learning: Learning | None = None) -> Self:
        """The settings are those in the table's columns (`alpha`, …), but for those named in `learning`.

        One of the two has to give `tau`.
        """
        array, _, columns = cls._read(table, rules)
        named = learning.given() if learning else {}
        return cls(
            rules, stated_learning(columns, None if "tau" in columns else named.get("tau")).replace(**named), array
        )

    def to_frame(self) -> pd.DataFrame:
        """With the settings without which the values would not give the same policy."""
        frame, count = super().to_frame().assign(tau=self.learning.tau), self.learning.random_hunters
        return frame.assign(random_hunters=count, format_version=2) if count else frame  # format 1 has no such hunters

    def copy(self) -> Self:
        return type(self)(self.rules, self.learning, self.array.copy(), self.seed)

    @property
    def learners(self) -> int:
        """How many hunters learn and act on the table: the first so many."""
        return self.rules.hunters - self.learning.random_hunters

    def learners_rows(self, rules: Rules) -> NDArray[np.int32]:
        return self.rows(rules)[: self.learners]

    def update(self, view: int, action: Action, reward: float, next_view: int) -> None:
        """One step of Q-learning; the views are rows of `array`, and the next one may be `TERMINAL`."""
        row, last = whole_number("view", view, 0, len(self.array) - 1), len(self.array) - 1
        next_row, learning = whole_number("next_view", next_view, TERMINAL, last), self.learning
        q_update(self.array, row, action_number(action), float(reward), next_row, learning.alpha, learning.gamma)

    @property
    def schedule(self) -> Exploration:
        """How the hunters explore while they learn online."""
        tau, epsilon, start_tau = self.learning.tau, self.learning.epsilon, self.learning.start_tau
        return Exploration(tau, -1.0 if epsilon is None else epsilon, (start_tau or tau) - tau, self.learning.anneal)

    def exploration(self, episode: int | None = None) -> Exploration:
        """How the hunters choose in this episode of online learning, or else when they are scored."""
        return Exploration(self.learning.tau) if episode is None else annealed(self.schedule, episode)

    def probabilities(self, view: View, hunter: int = 0, episode: int | None = None) -> Values:
        """Of a hunter's five actions; see `exploration` for `episode`."""
        probabilities = np.full(len(ACTIONS), 1 / len(ACTIONS))
        if hunter < self.learners:
            choices(self.array, self.row(view, hunter), self.exploration(episode), probabilities)
        return probabilities

    def policy(self, tau: float | None = None) -> Policy:
        """Boltzmann selection on these values, at the table's own τ unless another is given."""
        return self.policy_by(Exploration(self.learning.tau if tau is None else Learning(tau=tau).tau))

    def policy_by(self, exploration: Exploration) -> Policy:
        policy = Policy(self.rules, all_choices(self.array, exploration), self.seed)
        return policy.with_random_hunters(self.learning.random_hunters)

    def __repr__(self) -> str:
        values = f"values {self.array.min():.4g} to {self.array.max():.4g}"
        random_hunters = f", random_hunters={count}" if (count := self.learning.random_hunters) else ""
        return f"QTable({self._describe()}, {values}, tau={self.learning.tau:g}{random_hunters})"


def as_policy(behaviour: QTable | Policy) -> Policy:
    require_type("policy", behaviour, QTable, Policy)
    return behaviour.policy() if isinstance(behaviour, QTable) else behaviour
