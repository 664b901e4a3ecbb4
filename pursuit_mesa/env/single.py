"""One hunter, as a Gymnasium environment."""

from typing import Any

import gymnasium
from gymnasium.envs.registration import EnvSpec

from pursuit_mesa.data.observations import Observation
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.env.game import METADATA, Game
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.support.errors import PursuitError, unknown

NAME, ENTRY_POINT = "pursuit_mesa/Hunter-v0", f"{__name__}:HunterEnv"
TRIES = 1000  # episodes in a row that may end before the hunter's first move

gymnasium.register(NAME, ENTRY_POINT)


def gym_env(
    rules: Rules | None = None,
    policy: Policy | QTable | None = None,
    agent: str = "hunter_1",
    render_mode: str | None = None,
) -> gymnasium.Env:
    """Without Gymnasium's wrappers, and with the `spec` that its `check_env` asks for."""
    arguments: dict[str, Any] = {"rules": rules, "policy": policy, "agent": agent, "render_mode": render_mode}
    game = HunterEnv(**arguments)
    game.spec = EnvSpec(NAME, ENTRY_POINT, kwargs=arguments)
    return game


class HunterEnv(Game, gymnasium.Env):
    """A step is one move of `agent`, and then all others up to its next turn. The other hunters act on `policy`.

    An episode that ends before its first move is passed over.
    """

    metadata = METADATA

    def __init__(
        self,
        rules: Rules | None = None,
        policy: Policy | QTable | None = None,
        agent: str = "hunter_1",
        render_mode: str | None = None,
    ) -> None:
        super().__init__(rules, policy, render_mode)
        if agent not in self.hunter_names:
            raise unknown("agent", agent, self.hunter_names)
        self.hunter, self.is_under_way = self.hunter_names.index(agent), False
        self.observation_space, self.action_space = self._new_spaces()

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        for tried in range(TRIES):
            self._begin(None if tried else seed, options)
            self._play_on()
            if self.is_under_way:
                return self._observe(self.hunter), {}
        raise PursuitError(f"{TRIES:,} episodes in a row ended before {self.hunter_names[self.hunter]} moved", "start")

    def step(self, action: Any) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        if not self.is_under_way:
            raise PursuitError("no episode is under way: call reset first")
        self._act(action)
        self._play_on()
        self._show()
        return self._observe(self.hunter), self.model.hunters[self.hunter].reward, *self._ending()

    def _play_on(self) -> None:
        self._play_until(range(self.hunter, self.hunter + 1))
        self.is_under_way = self.model.outcome is None
