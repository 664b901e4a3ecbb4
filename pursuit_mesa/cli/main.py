"""The list of commands, and how any of them ends."""

from importlib.metadata import version
from typing import Annotated

import typer

from pursuit_mesa.cli import experiments, pipeline, visual
from pursuit_mesa.cli.console import errors
from pursuit_mesa.cli.options import with_settings
from pursuit_mesa.support.errors import PursuitError

app = typer.Typer(
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (
    visual.dashboard,
    experiments.reproduce,
    experiments.sweep,
    pipeline.collect,
    pipeline.train,
    pipeline.evaluate,
    pipeline.animate,
    visual.maze,
):
    app.command()(with_settings(command))


@app.callback(invoke_without_command=True)
def pursuit(
    context: typer.Context,
    show_version: Annotated[bool, typer.Option("--version", help="Print the version.")] = False,
) -> None:
    """How does the order of replayed experience shape what a team of learners does?

    \b
    Examples:
      pursuit dashboard
      pursuit reproduce --out results
      pursuit collect --episodes 4000 --out batch.parquet
      pursuit train batch.parquet --order NP --episodes 1000 --out q.parquet
      pursuit evaluate q.parquet
    """
    if show_version:
        print("pursuit-mesa", version("pursuit-mesa"))
        raise typer.Exit
    if context.invoked_subcommand is None:
        print(context.get_help())


def run(arguments: list[str] | None = None) -> int:
    """Run a command and return its exit status. Bad input gets one line on stderr, and no traceback."""
    try:
        return app(arguments, prog_name="pursuit", standalone_mode=False) or 0
    except typer.TyperException as error:
        message = error.format_message()
    except (PursuitError, ModuleNotFoundError) as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}" if error.filename else str(error)
    except MemoryError as error:
        message = f"out of memory. {error}"
    errors.print(f"error: {message}")
    return 2
