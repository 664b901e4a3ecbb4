"""`pursuit reproduce` and `pursuit sweep`."""

from pathlib import Path
from typing import Annotated

import typer

from pursuit_mesa.cli.console import errors, output, print_json, print_table, progress_bar
from pursuit_mesa.cli.options import Force, Json, Plugins, Workers
from pursuit_mesa.experiments.settings import Experiment
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.support.atomic import require_free, write_files


def reproduce(
    protocol: Annotated[dict, Experiment],
    rules: Annotated[dict, Rules],
    learning: Annotated[dict, Learning],
    out: Annotated[Path, typer.Option(help="Folder for the trials, figures and report.")] = Path("results"),
    workers: Workers = None,
    plugins: Plugins = None,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Rerun the paper's experiment and judge its claims.

    \b
    Examples:
      pursuit reproduce
      pursuit reproduce --trials 10 --flee any --out results/flee-any
    """
    experiment = Experiment(rules=Rules(**rules), learning=Learning(**learning), **protocol)
    from pursuit_mesa.paper.claims import claims_frame
    from pursuit_mesa.experiments.protocol import TABLE_TITLES, run_experiment
    from pursuit_mesa.experiments.report import FILES, result_files

    require_free([out / name for name in FILES], force)
    with progress_bar("trials") as show:
        results = run_experiment(experiment, workers, lambda so_far: show(so_far.trials_done, experiment.trials))
    write_files(out, result_files(results), force)
    if as_json:
        tables = {"summary": results.summary, "claims": claims_frame(results.claims)}
        print_json({name: table.to_dict("records") for name, table in tables.items()} | {"notes": results.notes()})
        return
    for measure, title in TABLE_TITLES.items():
        print_table(title, results.table(measure))
    output.print(*results.notes(), "", sep="\n")
    for claim in results.claims:
        output.print(f"{claim.number}. {claim.verdict:<13}{claim.text}")
    output.print(f"\nThe evidence and the figures are in {out / 'report.html'}")


def sweep(
    file: Annotated[Path, typer.Argument(help="A study in TOML.")],
    out: Annotated[Path, typer.Option(help="A new folder, or the one this study was interrupted in.")],
    scheduler: Annotated[str | None, typer.Option(help="Address of a Dask scheduler to run on.")] = None,
    workers: Workers = None,
    plugins: Plugins = None,
    as_json: Json = False,
) -> None:
    """Run every combination of the settings in a study file. The same command resumes.

    \b
    Examples:
      pursuit sweep studies/learners.toml --out results/learners
      pursuit sweep mine.toml --plugin mine.py --out results/mine --scheduler tcp://127.0.0.1:8786
    """
    from pursuit_mesa.experiments import sweep as sweeps
    from pursuit_mesa.experiments.protocol import discard_notes
    from pursuit_mesa.experiments.study import Study

    study = Study.load(file)
    combinations = len(study.runs())
    announcement = f"{combinations * study.trials:,} runs: {combinations:,} combinations × {study.trials} trials"
    (errors if as_json else output).print(announcement)
    with progress_bar("runs") as show:
        results = sweeps.sweep(study, out, workers, scheduler, show)
    if as_json:
        print_json({"summary": results.summary.to_dict("records"), "notes": discard_notes(results.table)})
    else:
        output.print(
            *discard_notes(results.table),
            f"The table is {out / 'results.csv'}, with plots beside it.",
            sep="\n",
        )
