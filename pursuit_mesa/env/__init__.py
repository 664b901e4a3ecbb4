"""The game as PettingZoo and Gymnasium environments, for learners of your own."""

from pursuit_mesa.data.observations import observation_of
from pursuit_mesa.env.actors import to_policy
from pursuit_mesa.support.errors import needs_extra

with needs_extra("pettingzoo"):
    from pursuit_mesa.env.single import HunterEnv, gym_env
    from pursuit_mesa.env.team import PursuitEnv, env

__all__ = ["HunterEnv", "PursuitEnv", "env", "gym_env", "observation_of", "to_policy"]
