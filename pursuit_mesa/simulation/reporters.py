"""The columns of the model's and the agents' tables."""

from collections.abc import Collection, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any

import mesa

from pursuit_mesa.games.pursuit import turn
from pursuit_mesa.games.pursuit.board import Outcome
from pursuit_mesa.simulation.agents import Player
from pursuit_mesa.support.settings import not_allowed

if TYPE_CHECKING:
    from pursuit_mesa.simulation.model import PursuitModel

Reporters = Mapping[str, Any]  # as a DataCollector takes them

MODEL_COLUMNS = ("Step", "episode", "round", "outcome", "successes", "failures", "timeouts")
COUNTED = tuple(Outcome)
AGENT_COLUMNS = ("episode", "agent", "x", "y", "action", "reward")


def model_row(model: "PursuitModel") -> tuple[Any, ...]:
    outcome, tally = model.outcome and model.outcome.value, [model.tally.get(each, 0) for each in COUNTED]
    last_round = turn.round_of(model.scheduler.clock - 1, model.scheduler.hunters) if model.history else 0
    return model.rounds_played, model.episode, last_round, outcome, *tally


def agent_row(agent: mesa.Agent) -> tuple[Any, ...]:
    """Of another agent, such as a marker, its class and its place."""
    x, y = agent.pos or (None, None)
    if isinstance(agent, Player):
        return agent.model.episode, agent.name, x, y, agent.action, agent.reward
    return agent.model.episode, type(agent).__name__, x, y, None, None


def of_agents(added: Reporters | None) -> Reporters:
    """These pickle, unlike Mesa's own readers of names. An agent that lacks an attribute reports None."""
    ours = {name: partial(_column, place) for place, name in enumerate(AGENT_COLUMNS)}
    theirs = require_new("agent_reporters", added, AGENT_COLUMNS)
    return ours | {name: partial(_named, each) if isinstance(each, str) else each for name, each in theirs.items()}


def require_new(setting: str, added: Reporters | None, ours: Collection[str]) -> Reporters:
    if taken := [name for name in added or () if name in ours]:
        raise not_allowed(setting, taken[0], f"the log already has {', '.join(ours)}")
    return added or {}


def _column(place: int, agent: mesa.Agent) -> Any:
    return agent_row(agent)[place]


def _named(name: str, agent: mesa.Agent) -> Any:
    return getattr(agent, name, None)
