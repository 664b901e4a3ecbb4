"""An outside learner's choices as a `Policy`."""

from collections.abc import Callable, Sequence

from pursuit_mesa.data.observations import Observation, observation_of
from pursuit_mesa.data.policy import Chooser, Policy
from pursuit_mesa.games.pursuit.rules import Rules

Actor = Callable[[Observation], Sequence[float]]


def to_policy(rules: Rules, actor: Actor, second: Actor | None = None, *further: Actor) -> Policy:
    """Tabulate a function from an observation to five action probabilities: one for all hunters, or one each."""

    def on_views(function: Actor) -> Chooser:
        return lambda view: function(observation_of(view, rules))

    return Policy.from_function(rules, *map(on_views, filter(None, [actor, second, *further])))
