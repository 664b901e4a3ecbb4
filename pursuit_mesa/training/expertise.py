"""Data of better quality: episodes played partly by a good policy."""

from numbers import Real

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.engine.play import collect
from pursuit_mesa.games.pursuit.board import ACTIONS
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.seeds import Seed, resolve_seed
from pursuit_mesa.support.settings import not_allowed
from pursuit_mesa.training.planner import plan, require_plannable

PLANNERS_EPISODES = 1000


def expert(rules: Rules, rng: Seed = 0, random_hunters: int = 0) -> Policy:
    """The planner's policy from a seed's first 1,000 random episodes."""
    require_plannable(rules, "expertise")
    seed = resolve_seed(rng)
    return plan(collect(rules, PLANNERS_EPISODES, seed), seed, random_hunters)


def collector(rules: Rules, policy: Policy | QTable | None, expertise: float | None, rng: Seed) -> Policy | None:
    """Who collects: a policy, in full unless diluted; else the expert, to the extent asked for; else random hunters."""
    if policy is None and not expertise:
        return None
    return diluted(policy or expert(rules, rng), 1 if expertise is None else expertise)


def diluted(policy: Policy | QTable, expertise: float) -> Policy:
    """expertise × this policy + (1 − expertise) × uniform."""
    if not isinstance(expertise, Real) or not 0 <= expertise <= 1:
        raise not_allowed("expertise", expertise, "it should be from 0 to 1")
    policy = as_policy(policy)
    return Policy(policy.rules, expertise * policy.array + (1 - expertise) / len(ACTIONS), policy.seed)
