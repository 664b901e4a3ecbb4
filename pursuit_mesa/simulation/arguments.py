"""Reading the model's arguments, and refusing those that could not be honoured."""

from collections.abc import Sequence
from types import NoneType
from typing import Any, TypeVar

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.games.pursuit.board import ACTIONS, Action, action_number
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.simulation.agents import Player, Prey
from pursuit_mesa.support.errors import PursuitError, require_type
from pursuit_mesa.support.settings import not_allowed

Kind = TypeVar("Kind", bound=Player)


def rules_and_policy(
    rules: Rules | None, changes: dict[str, Any], policy: QTable | Policy | None, learn: bool | Learning
) -> tuple[Rules, QTable | Policy | None]:
    """Without rules, the policy's. To learn without a table, a fresh one."""
    require_type("rules", rules, Rules, NoneType)
    require_type("policy", policy, QTable, Policy, NoneType)
    rules = rules or (policy.rules if policy else Rules())
    rules = rules.replace(**changes) if changes else rules
    if isinstance(learn, Learning):
        if policy:
            raise PursuitError("a table learns by its own settings: give learn=True with it, not a Learning", "learn")
        policy = QTable(rules, learn)
    if policy:
        policy.require_view(rules)
    return rules, _learnable(policy or QTable(rules)) if learn else policy


def _learnable(q: QTable | Policy) -> QTable:
    """The `learner` of a trained table says how it was made. That of a blank one would be a wish not granted."""
    if not isinstance(q, QTable):
        raise PursuitError("learn = True is not allowed with a Policy: hunters learn in a QTable", "learn")
    if q.learning.learner != Learning().learner and not q.array.any():
        reason = "the model learns by Q-learning, move by move; train_growing with m = 1 takes any learner"
        raise not_allowed("learner", q.learning.learner, reason)
    return q


def classes(setting: str, given: type[Kind] | Sequence[type[Kind]], base: type[Kind], count: int) -> list[type[Kind]]:
    """A class for each agent, from one for all or one each."""
    found = list(given) if isinstance(given, Sequence) else [given] * count
    if len(found) != count or not all(isinstance(each, type) and issubclass(each, base) for each in found):
        raise not_allowed(setting, given, f"it should be a subclass of {base.__name__}, or a list of {count}")
    return found


def require_possible(agent: Player, action: Action) -> None:
    """A move by hand has to be one that the agent could have made."""
    if isinstance(agent, Prey) and action_number(action) not in agent.options:
        allowed = " or ".join(ACTIONS[each] for each in agent.options)
        raise not_allowed("action", ACTIONS[action_number(action)], f"the prey has to flee {allowed}")
