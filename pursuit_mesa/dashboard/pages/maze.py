"""Maze: one Q-learning agent, with its values live."""

from functools import partial

import solara

from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.maze import LOG_LIMIT, MazeStage
from pursuit_mesa.dashboard.widgets import (
    FormField,
    Frame,
    Player,
    box,
    button,
    figure_download,
    image,
    table_download,
    text,
)
from pursuit_mesa.game.board import ACTIONS, NEIGHBOURS
from pursuit_mesa.maze.pictures import maze_svg, steps_curve

BUTTONS = [
    ["Step", "agent", "arrowright", "→"],
    ["Step episode", "round", "arrowdown", "↓"],
    ["Reset", "reset", "r", "R"],
]


@solara.component
def Maze(lab: Lab) -> None:
    with box("split", "inspect"):
        Board(lab.maze)
        with box("panel"):
            Settings(lab.maze)
            ByHand(lab.maze)
            Curve(lab.maze)
            Downloads(lab.maze)


@solara.component
def Board(maze: MazeStage) -> None:
    number, model = maze.moved.watch(), maze.model
    solara.use_effect(maze.draw, [id(model), model.episode])
    state = "over" if model.episode_over else f"ε = {model.epsilon:.3g}"
    status = f"episode {model.episode - model.episode_over}, step {len(model.path) - 1}: {state}"
    frame = Frame(
        number=number,
        lanes=[{"svg": maze_svg(model.maze, model.learner.q, model.path[-1]), "captions": {"status": status}}],
        position=None,
        length=0,
        ended=model.episode_over,
        speed=maze.speed,
        halts=maze.halts,
        alert=maze.notice.text,
        busy=False,
    )
    Player(frame=frame, buttons=BUTTONS, event_command=lambda sent: maze.command(*sent))


@solara.component
def ByHand(maze: MazeStage) -> None:
    maze.moved.watch()
    exits = maze.model.maze.exits[maze.model.cell]
    with box("line"):
        text("by hand:", "muted")
        for number, action in enumerate(ACTIONS[: len(NEIGHBOURS)]):
            button(action, partial(maze.command, "agent", action), disabled=number not in exits)


@solara.component
def Settings(maze: MazeStage) -> None:
    text(
        "One agent learns the way from START to GOAL by Q-learning. The darker a quarter of a cell, the higher the "
        "value of leaving that way; the arrow marks the best. Changing a setting starts again."
    )
    with box("fields", "settings"):
        for name in maze.form.texts:
            FormField(maze.form, name, lambda: maze.command("settings"))


@solara.component
def Curve(maze: MazeStage) -> None:
    maze.drawn.watch()
    with box("maze-curve"):
        if maze.image:
            image(maze.image, "Steps in each episode")


@solara.component
def Downloads(maze: MazeStage) -> None:
    table_download("episodes", "csv", lambda: maze.model.episodes_frame())
    table_download("maze-q", "csv", lambda: maze.model.q_frame())
    table_download("maze-steps", "csv", lambda: maze.model.datacollector.get_model_vars_dataframe())
    with box("line"):
        for format_ in ("png", "svg"):
            figure_download("maze-curve", format_, lambda: steps_curve(maze.model.lengths, maze.model.maze.shortest))
        text(f"The log keeps the last {LOG_LIMIT:,} steps.", "muted")
