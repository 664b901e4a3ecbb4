"""Any game as a Gymnasium or PettingZoo environment, for learners of your own."""

from pursuit_mesa.env.actors import observation_of, to_policy
from pursuit_mesa.support.errors import needs_extra

with needs_extra("pettingzoo"):
    from pursuit_mesa.env.single import HunterEnv, gym_env
    from pursuit_mesa.env.team import ParallelPursuitEnv, PursuitEnv, env, parallel_env
    from pursuit_mesa.env.vector import HunterVectorEnv

__all__ = [
    "HunterEnv",
    "HunterVectorEnv",
    "ParallelPursuitEnv",
    "PursuitEnv",
    "env",
    "gym_env",
    "observation_of",
    "parallel_env",
    "to_policy",
]
