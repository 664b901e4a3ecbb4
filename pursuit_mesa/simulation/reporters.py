"""The columns of the model's and the agents' tables. Unlike lambdas and Mesa's own readers of names, they pickle."""

from collections.abc import Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa

from pursuit_mesa.game import turn
from pursuit_mesa.game.board import Outcome
from pursuit_mesa.support.settings import not_allowed

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel

Reporters = Mapping[str, Any]  # as a DataCollector takes them


def of_model(added: Reporters | None) -> Reporters:
    ours = {"Step": "rounds_played", "episode": "episode", "round": _round, "outcome": _outcome}
    tally = dict(zip(("successes", "failures", "timeouts"), (partial(_count, each) for each in Outcome), strict=True))
    return _joined("model_reporters", ours | tally, added)


def of_agents(added: Reporters | None) -> Reporters:
    """An agent that lacks an attribute, as a marker may, reports None."""
    ours = {"episode": _episode, "agent": "name", "x": _x, "y": _y, "action": "action", "reward": "reward"}
    joined = _joined("agent_reporters", ours, added)
    return {name: partial(_attribute, each) if isinstance(each, str) else each for name, each in joined.items()}


def _joined(setting: str, ours: Reporters, added: Reporters | None) -> Reporters:
    if taken := [name for name in added or () if name in ours]:
        raise not_allowed(setting, taken[0], f"the log already has {', '.join(ours)}")
    return {**ours, **(added or {})}


def _round(model: "PursuitModel") -> int:
    """That of the last move."""
    return turn.round_of(model.scheduler.clock - 1, model.rules.hunters) if model.history else 0


def _outcome(model: "PursuitModel") -> str | None:
    return model.outcome and model.outcome.value


def _count(outcome: Outcome, model: "PursuitModel") -> int:
    return model.tally.get(outcome, 0)


def _episode(agent: mesa.Agent) -> int:
    return agent.model.episode


def _x(agent: mesa.Agent) -> int | None:
    return agent.pos and agent.pos[0]


def _y(agent: mesa.Agent) -> int | None:
    return agent.pos and agent.pos[1]


def _attribute(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, name, None)
