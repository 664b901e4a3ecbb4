"""Maze: one Q-learning agent, with its values live."""

from functools import partial

import solara

from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.maze import LOG_LIMIT, MazePlayer
from pursuit_mesa.dashboard.widgets import (
    FormFields,
    Frame,
    Player,
    box,
    figure_downloads,
    image,
    table_download,
    text,
)
from pursuit_mesa.games.pursuit.board import ACTIONS, NEIGHBOURS
from pursuit_mesa.simulation.maze.model import MazeModel
from pursuit_mesa.simulation.maze.pictures import maze_svg

BUTTONS = [
    ["Step", "agent", "arrowright", "→"],
    ["Step episode", "round", "arrowdown", "↓"],
    ["Reset", "reset", "r", "R"],
]


@solara.component
def Maze(lab: Lab) -> None:
    maze = lab.maze
    text(
        "Q-learning at its simplest: one agent learns the way from START to GOAL. "
        "Press Play and watch the values spread back from the goal.",
        "intro",
    )
    with box("split", "inspect"):
        Board(maze)
        with box("panel"):
            text(
                "The darker a quarter of a cell, the higher the value of leaving that way; the arrow marks the best. "
                "Changing a setting starts again."
            )
            FormFields(maze.form, partial(maze.command, "settings"))
            Curve(maze)
            table_download(lab, "episodes", "csv", lambda: maze.model.episodes_frame())
            table_download(lab, "maze-q", "csv", lambda: maze.model.q_frame())
            table_download(lab, "maze-steps", "csv", lambda: maze.model.datacollector.get_model_vars_dataframe())
            with box("line"):
                figure_downloads(lab, "maze-curve", maze.figure)
                text(f"The log keeps the last {LOG_LIMIT:,} steps.", "muted")


@solara.component
def Board(maze: MazePlayer) -> None:
    number, model = maze.moved.watch(), maze.model
    solara.use_effect(maze.draw, [id(model), model.episode])
    exits = {} if model.episode_over else model.maze.exits[model.cell]
    frame = Frame(
        number=number,
        boards=[{"svg": maze_svg(model.maze, model.learner.q, model.path[-1]), "captions": _captions(model)}],
        moves={name: number in exits for number, name in enumerate(ACTIONS[: len(NEIGHBOURS)])},
        position=None,
        length=0,
        ended=model.episode_over,
        speed=maze.speed,
        halts=maze.halts,
        starts=0,
        alert=maze.alert.value,
        busy=False,
    )
    Player(frame=frame, buttons=BUTTONS, event_command=lambda sent: maze.command(*sent))


@solara.component
def Curve(maze: MazePlayer) -> None:
    with box("maze-curve"):
        if maze.curve.value:
            image(maze.curve.value, "Steps in each episode")


def _captions(model: MazeModel) -> dict[str, str]:
    state = f"ε = {model.epsilon:.3g}"
    if model.episode_over:
        state = "reached GOAL" if model.path[-1] == model.maze.goal else "given up"
    ended = f"Training has ended after {model.settings.episodes:,} episodes. Play goes on learning; Reset starts again."
    return {
        "status": f"episode {model.episode - model.episode_over}, step {len(model.path) - 1}: {state}",
        "previous": "Step returns to START." * model.episode_over,
        "trained": "" if model.running else ended,
    }
