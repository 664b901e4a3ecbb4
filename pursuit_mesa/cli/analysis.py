"""`pursuit compare`, `cross-play`, `beside` and `curve`: closer looks at experiments."""

from pathlib import Path
from typing import Annotated

import typer

import pursuit_mesa as lab
from pursuit_mesa.cli.console import output, print_json, print_table
from pursuit_mesa.cli.options import Flags, Force, Json, Plugins, Preset, Workers
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.support.atomic import require_free, write_files
from pursuit_mesa.support.csv import csv_bytes
from pursuit_mesa.support.errors import require_suffix
from pursuit_mesa.support.settings import warn_unused

NOT_OF_ONE_RUN = ("methods", "budgets", "trials", "unit", "evaluation_episodes")


def compare(
    folder: Annotated[Path, typer.Argument(help="What reproduce or sweep wrote.")],
    first: Annotated[str, typer.Argument(help="A method, or a value of any other swept setting.")],
    second: Annotated[str, typer.Argument(help="The one to subtract.")],
    along: Annotated[str | None, typer.Option(help="The setting, if several take both values.")] = None,
    episodes: Annotated[
        int | None, typer.Option(help="The budget; by default an experiment's largest, or each of a study's.")
    ] = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Compare two methods, or two values of a swept setting, in every measure.

    \b
    Examples:
      pursuit compare results PN NP
      pursuit compare results/learners backward forward
      pursuit compare results/rewards --along failure_reward -- -10 0
    """
    results = lab.load_results(folder)
    if as_json:
        print_json(results.compare(first, second, episodes, along))
        return
    for title, table in results.compare_text(first, second, episodes, along).items():
        print_table(title, table)


def cross_play(
    folder: Annotated[Path, typer.Argument(help="What reproduce wrote.")],
    methods: Annotated[list[str] | None, typer.Argument(help="The methods to mix; by default all.")] = None,
    measure: Annotated[str, typer.Option(help="The measure to show.")] = "success",
    episodes: Annotated[int | None, typer.Option(help="The budget; by default the largest.")] = None,
    workers: Workers = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Score teams whose players were trained apart, by other methods or in other trials.

    \b
    Examples:
      pursuit cross-play results PN NP
    """
    from pursuit_mesa.experiments.tables import title_of

    results = lab.load_results(folder)
    if as_json:
        print_json(results.cross_play(*methods or (), episodes=episodes, workers=workers))
        return
    table = results.cross_play_table(*methods or (), measure=measure, episodes=episodes, workers=workers)
    print_table(f"{title_of(results.measures[measure], intervals=True)}; {results.caption}", table)


def beside(
    folders: Annotated[list[Path], typer.Argument(help="What reproduce wrote.")],
    out: Annotated[Path, typer.Option(help="The .png or .svg file to write.")],
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Draw results beside the paper's Figures 4 and 5, on the same axes.

    \b
    Examples:
      pursuit beside results results/fit --out paper.png
    """
    from pursuit_mesa.figures.render import render

    format_ = require_suffix(out, "png", "svg")
    require_free([out], force)
    first, *others = map(lab.load_results, folders)
    write_files(out.parent, {out.name: render(first.beside(*others), format_)}, force)
    output.print(f"The picture is {out}")


def curve(
    settings: Annotated[dict, Flags(Experiment, NOT_OF_ONE_RUN)],
    order: Annotated[str, typer.Option("--order", "--method", help="Any method.")] = "PN",
    episodes: Annotated[int, typer.Option(help="How many episodes to learn from.")] = 10_000,
    trial: Annotated[int, typer.Option(help="Which trial of the seed.")] = 0,
    points: Annotated[int, typer.Option(help="Scores at even steps, and one by one after each change of class.")] = 100,
    preset: Preset = None,
    out: Annotated[Path, typer.Option(help="Folder for the table and plot.")] = Path("results/curve"),
    plugins: Plugins = None,
    force: Force = False,
) -> None:
    """Score one policy exactly as it learns, episode by episode where the class changes.

    \b
    Examples:
      pursuit curve --order PN --episodes 2000
    """
    experiment = Experiment(**settings | {"preset": preset, "methods": [order], "budgets": [episodes]})
    from pursuit_mesa.figures.render import render
    from pursuit_mesa.training.method import METHODS

    require_free([out / "curve.csv", out / "curve.png"], force)
    experiment.check()
    warn_unused(experiment.unused(), (), [order])
    scores = experiment.learning_curve(order, episodes, trial, points)
    run = experiment.run(order, episodes)
    title = f"{order}, trial {trial} of seed {experiment.seed}, {run.effective().departures()}"
    figure = lab.plot_learning_curve(scores, title)
    write_files(out, {"curve.csv": csv_bytes(scores), "curve.png": render(figure)}, force)
    output.print(*filter(None, [METHODS[order].note]), f"{len(scores)} scores and their plot are in {out}", sep="\n")
