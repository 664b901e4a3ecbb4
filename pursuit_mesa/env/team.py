"""All hunters, as a PettingZoo environment."""

from typing import Any

from gymnasium import spaces
from pettingzoo import AECEnv
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from pursuit_mesa.data.observations import Observation
from pursuit_mesa.env.game import METADATA, Game
from pursuit_mesa.games.pursuit.rules import Rules


def env(rules: Rules | None = None, render_mode: str | None = None) -> AECEnv:
    return OrderEnforcingWrapper(PursuitEnv(rules, render_mode))


class PursuitEnv(Game, AECEnv):
    """`hunter_1`, `hunter_2`, … move in turn, and the prey moves after them.

    Actions 0 to 4 are up, down, left, right and stay. Success and failure terminate an episode and pay all
    hunters; reaching `max_rounds` truncates it. Any other move pays `step_reward`, at that hunter's next turn.
    `reset(seed)` starts a seed's first episode, `reset()` the next, and `options={"start": …}` says where.
    """

    metadata = METADATA | {"name": "pursuit_mesa_v0", "is_parallelizable": False}  # hunter 2 sees hunter 1's move

    def __init__(self, rules: Rules | None = None, render_mode: str | None = None) -> None:
        super().__init__(rules, None, render_mode)
        self.possible_agents = list(self.hunter_names)
        self.observation_spaces, self.action_spaces = {}, {}
        for agent in self.possible_agents:
            self.observation_spaces[agent], self.action_spaces[agent] = self._new_spaces()

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        return self._observe(self.possible_agents.index(agent))

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        self._begin(seed, options)
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._pass_turn()

    def step(self, action: Any) -> None:
        if self.model.outcome is not None:
            self._was_dead_step(action)
            return
        self._act(action)
        self._cumulative_rewards[self.agent_selection] = 0.0
        self._pass_turn()
        self._show()

    def _pass_turn(self) -> None:
        self._play_until(range(self.rules.hunters))
        model, (terminated, truncated, info) = self.model, self._ending()
        self.agent_selection: str = self.agents[model.turn % len(self.agents)]
        self.rewards = {
            agent: hunter.reward if model.outcome or agent == self.agent_selection else 0.0
            for agent, hunter in zip(self.agents, model.hunters, strict=True)
        }
        self.terminations = dict.fromkeys(self.agents, terminated)
        self.truncations = dict.fromkeys(self.agents, truncated)
        self.infos = {agent: dict(info) for agent in self.agents}
        self._accumulate_rewards()
