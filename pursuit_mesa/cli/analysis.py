"""`pursuit compare`, `beside` and `curve`: closer looks at experiments."""

from pathlib import Path
from typing import Annotated

import typer

import pursuit_mesa as lab
from pursuit_mesa.cli.console import output, print_json, print_table
from pursuit_mesa.cli.options import Flags, Force, Json, Plugins, Preset
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.support.atomic import require_free, write_files
from pursuit_mesa.support.csv import csv_bytes
from pursuit_mesa.support.errors import PursuitError, require_suffix

NOT_OF_ONE_RUN = ("methods", "budgets", "trials", "unit", "evaluation_episodes")


def compare(
    folder: Annotated[Path, typer.Argument(help="What reproduce or sweep wrote.")],
    first: Annotated[str, typer.Argument(help="A method.")],
    second: Annotated[str, typer.Argument(help="The method to subtract.")],
    episodes: Annotated[
        int | None, typer.Option(help="The budget; by default a sweep's all, or else the largest.")
    ] = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Compare two methods: each difference, its interval, and the chance that the first is the better.

    \b
    Examples:
      pursuit compare results PN NP
    """
    from pursuit_mesa.experiments.comparing import as_text

    comparison = lab.load_results(folder).compare(first, second, episodes)
    if as_json:
        print_json(comparison)
        return
    for (label, budget, trials), rows in comparison.groupby(["label", "episodes", "trials"], sort=False):
        print_table(f"{first} minus {second}: {label}; {budget:,} episodes, {trials} trials", as_text(rows))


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
    from pursuit_mesa.experiments.results import Results
    from pursuit_mesa.figures.render import render

    format_ = require_suffix(out, "png", "svg")
    require_free([out], force)
    found = [each for each in map(lab.load_results, folders) if isinstance(each, Results)]
    if len(found) < len(folders):
        raise PursuitError("beside takes the folders of reproduce, not those of a sweep")
    write_files(out.parent, {out.name: render(Results.beside(*found), format_)}, force)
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
    from pursuit_mesa.experiments.notes import method_notes
    from pursuit_mesa.figures.render import render

    require_free([out / "curve.csv", out / "curve.png"], force)
    experiment.check()
    scores = experiment.learning_curve(order, episodes, trial, points)
    run = experiment.run(order, episodes)
    title = f"{order}, trial {trial} of seed {experiment.seed}, {run.effective().departures()}"
    figure = lab.plot_learning_curve(scores, title)
    write_files(out, {"curve.csv": csv_bytes(scores), "curve.png": render(figure)}, force)
    output.print(*method_notes([run]), f"{len(scores)} scores and their plot are in {out}", sep="\n")
