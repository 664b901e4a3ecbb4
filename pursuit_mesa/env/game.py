"""What both environments are made of."""

from functools import cached_property
from typing import Any

import numpy as np
from gymnasium import spaces
from numpy.typing import NDArray

from pursuit_mesa.data.observations import PLANES, Observation, observation_of
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.figures.board import board_text
from pursuit_mesa.figures.board_axes import BoardCamera
from pursuit_mesa.games.pursuit.board import ACTIONS, Outcome
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.errors import unknown
from pursuit_mesa.support.limits import whole_number

RENDER_MODES = ["rgb_array", "ansi", "human"]  # human prints the ansi board after each step
METADATA = {"render_modes": RENDER_MODES, "render_fps": 4}


class Game:
    """A Mesa `model` in which some hunters are moved from outside."""

    def __init__(self, rules: Rules | None, policy: Policy | QTable | None, render_mode: str | None) -> None:
        super().__init__()
        if render_mode not in (None, *RENDER_MODES):
            raise unknown("render_mode", render_mode, RENDER_MODES)
        self.model = PursuitModel(rules, policy, log_limit=0)
        self.rules, self.render_mode = self.model.rules, render_mode
        self.hunter_names = [f"hunter_{hunter + 1}" for hunter in range(self.rules.hunters)]
        self.state_space = spaces.Box(0, 1, (self.rules.size, self.rules.size, self.rules.hunters + 2), np.int8)

    def state(self) -> NDArray[np.int8]:
        """[x, y, plane]: a plane for each hunter, one for the prey, and one that marks the agent to move."""
        planes, board = np.zeros(self.state_space.shape, np.int8), self.model.board
        for plane, (x, y) in enumerate([*board.cells, board.cells[board.turn]]):
            planes[x, y, plane] = 1
        return planes

    def render(self) -> Any:
        if self.render_mode == "rgb_array":
            return self._camera.pixels(self.model.board, self.model.status)
        text = board_text(self.rules, self.model.board)
        if self.render_mode == "human":
            print(text, end="\n\n")
        return text if self.render_mode == "ansi" else None

    def close(self) -> None:
        vars(self).pop("_camera", None)

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_camera"}

    def _new_spaces(self) -> tuple[spaces.Space, spaces.Space]:
        """Of one hunter's observations and actions."""
        return spaces.Box(0, 1, (self.rules.view, self.rules.view, len(PLANES)), np.int8), spaces.Discrete(len(ACTIONS))

    def _observe(self, hunter: int) -> Observation:
        return observation_of(self.model.hunters[hunter].view, self.rules)

    def _begin(self, seed: int | None, options: dict[str, Any] | None) -> None:
        """The first episode of a seed, or else the next one."""
        options = options or {}
        for name in options.keys() - {"start", "options"}:  # PettingZoo's own test passes the second
            raise unknown("option", name, ["start"])
        model = self.model
        if seed is not None:
            model = PursuitModel(self.rules, model.policy, rng=seed, log_limit=0)
        elif model.start is None and not model.history:  # or it would draw the same start again
            model.episode += 1
        model.new_episode(options.get("start"))
        self.model = model

    def _act(self, action: Any) -> None:
        self.model.step_agent(whole_number("action", np.asarray(action).item(), 0, len(ACTIONS) - 1))

    def _play_until(self, hunters: range) -> None:
        """The model's agents move until it is the turn of one of these hunters, or the episode is over."""
        while self.model.outcome is None and self.model.turn not in hunters:
            self.model.step_agent()

    def _ending(self) -> tuple[bool, bool, dict[str, Any]]:
        """Terminated, truncated, and the info."""
        outcome = self.model.outcome
        info = {} if outcome is None else {"outcome": outcome.value}
        return outcome in (Outcome.SUCCESS, Outcome.FAILURE), outcome is Outcome.TIMEOUT, info

    def _show(self) -> None:
        if self.render_mode == "human":
            self.render()

    @cached_property
    def _camera(self) -> BoardCamera:
        return BoardCamera(self.rules)
