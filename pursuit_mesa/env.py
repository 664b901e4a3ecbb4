"""The game as a PettingZoo environment, for learners of your own."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from pursuit_mesa.data.policy import Chooser, Policy
from pursuit_mesa.figures.board import board_text
from pursuit_mesa.figures.board_axes import BoardCamera
from pursuit_mesa.game.board import ACTIONS, PREY, Outcome
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.game.views import View
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.errors import needs_extra, unknown
from pursuit_mesa.support.limits import whole_number
from pursuit_mesa.support.mesa_models import release

with needs_extra("pettingzoo"):
    from gymnasium import spaces
    from pettingzoo import AECEnv
    from pettingzoo.utils.wrappers import OrderEnforcingWrapper

RENDER_MODES = ["rgb_array", "ansi", "human"]  # human prints the ansi board after each step

Observation = NDArray[np.int8]
Actor = Callable[[Observation], Sequence[float]]


def env(rules: Rules | None = None, render_mode: str | None = None) -> AECEnv:
    return OrderEnforcingWrapper(PursuitEnv(rules, render_mode))


def observation_of(view: View, rules: Rules) -> Observation:
    """[x, y, plane] with the hunter in the centre: a 1 for the prey in plane 0, the partner in 1, itself in 2."""
    planes, reach = np.zeros((rules.view, rules.view, 3), np.int8), rules.view // 2
    for plane, place in enumerate((view.prey, view.partner, (0, 0))):
        if place:
            planes[reach + place[0], reach + place[1], plane] = 1
    return planes


def to_policy(rules: Rules, actor: Actor, second: Actor | None = None) -> Policy:
    """Tabulate a function from an observation to five action probabilities; `second` is hunter 2's, if it differs."""

    def on_views(function: Actor) -> Chooser:
        return lambda view: function(observation_of(view, rules))

    return Policy.from_function(rules, *map(on_views, [actor, second] if second else [actor]))


class PursuitEnv(AECEnv):
    """`hunter_1` and `hunter_2` move in turn, and the prey moves after them.

    Actions 0 to 4 are up, down, left, right and stay. Success and failure terminate an episode and pay both
    hunters; reaching `max_rounds` truncates it. `reset(seed)` starts a seed's first episode, `reset()` the next.
    """

    metadata = {  # noqa: RUF012
        "name": "pursuit_mesa_v0",
        "render_modes": RENDER_MODES,
        "render_fps": 4,
        "is_parallelizable": False,  # hunter 2 sees hunter 1's move
    }

    def __init__(self, rules: Rules | None = None, render_mode: str | None = None) -> None:
        super().__init__()
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.rules, self.render_mode = rules or Rules(), render_mode
        self.possible_agents = ["hunter_1", "hunter_2"]
        shape = self.rules.view, self.rules.view, 3
        self.observation_spaces = {agent: spaces.Box(0, 1, shape, np.int8) for agent in self.possible_agents}
        self.action_spaces = {agent: spaces.Discrete(len(ACTIONS)) for agent in self.possible_agents}
        self.model = PursuitModel(self.rules, log_limit=0)

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def observe(self, agent: str) -> Observation:
        return observation_of(self.model.hunters[self.possible_agents.index(agent)].view, self.rules)

    def reset(self, seed: int | None = None, options: dict[str, Any] | None = None) -> None:
        if seed is not None:
            release(self.model)
            self.model = PursuitModel(self.rules, rng=seed, log_limit=0)
        self.model.new_episode()
        self.agents = list(self.possible_agents)
        self._cumulative_rewards = dict.fromkeys(self.agents, 0.0)
        self._publish()

    def step(self, action: Any) -> None:
        if self.model.outcome is not None:
            self._was_dead_step(action)
            return
        self.model.step_agent(ACTIONS[whole_number("action", np.asarray(action).item(), 0, len(ACTIONS) - 1)])
        if self.model.outcome is None and self.model.board.turn == PREY:
            self.model.step_agent()
        self._publish()
        self._accumulate_rewards()  # nothing is paid before the end, so there is nothing to clear
        if self.render_mode == "human":
            self.render()

    def render(self) -> NDArray[np.uint8] | str | None:
        if self.render_mode == "rgb_array":
            return self._camera.pixels(self.model.board, self.model.status)
        text = board_text(self.rules, self.model.board)
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        release(self.model)

    def _publish(self) -> None:
        outcome = self.model.outcome
        self.rewards = dict.fromkeys(self.agents, 0.0 if outcome is None else self.rules.rewards[outcome.code])
        self.terminations = dict.fromkeys(self.agents, outcome in (Outcome.SUCCESS, Outcome.FAILURE))
        self.truncations = dict.fromkeys(self.agents, outcome == Outcome.TIMEOUT)
        self.infos = {agent: {} if outcome is None else {"outcome": outcome.value} for agent in self.agents}
        self.agent_selection = self.agents[self.model.board.turn % 2]

    @cached_property
    def _camera(self) -> BoardCamera:
        return BoardCamera(self.rules)
