"""`pursuit collect`, `train`, `evaluate` and `animate`: the experiment one file at a time."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

import typer

import pursuit_mesa as lab
from pursuit_mesa.cli.console import errors, output, print_result
from pursuit_mesa.cli.options import Force, Json, Plugins, SeedOption
from pursuit_mesa.learning.settings import Learning
from pursuit_mesa.game.rules import Rules
from pursuit_mesa.support.atomic import require_free, write_files
from pursuit_mesa.support.errors import PursuitError

TableOut = Annotated[Path, typer.Option(help="The .parquet or .csv file to write.")]
PolicyFile = Annotated[Path, typer.Argument(help="A Q-table or policy.")]
StartOption = Annotated[str, typer.Option(help="Where episodes begin: default or fig6.")]
AssumeRules = Annotated[
    bool,
    typer.Option("--assume-rules", help="If the file states no rules, take them from the flags and defaults."),
]
OtherRules = Annotated[
    bool,
    typer.Option("--other-rules", help="Play under the rule flags even where they differ from the file's."),
]


def collect(
    rules: Annotated[dict, Rules],
    episodes: Annotated[int, typer.Option(help="How many episodes to play.")],
    out: TableOut,
    seed: SeedOption = 0,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Play episodes with random hunters and save them.

    \b
    Examples:
      pursuit collect --episodes 4000 --out batch.parquet
      pursuit collect --episodes 100 --flee any --seed 7 --out batch.csv
    """
    chosen = Rules(**rules)
    _require_table_out(out, force)
    batch = lab.collect(chosen, episodes, seed)
    lab.save(batch, out, force)
    counts = {
        "positive": len(batch.positive),
        "negative": len(batch.negative),
        "timeouts": len(batch.timeouts),
    }
    print_result(
        as_json,
        f"{out}: {batch}",
        {"episodes": len(batch), **counts, "transitions": batch.transitions, "seed": seed},
    )


def train(
    rules: Annotated[dict, Rules],
    learning: Annotated[dict, Learning],
    file: Annotated[Path, typer.Argument(help="A batch of episodes.")],
    order: Annotated[str, typer.Option(help="P, N, PN, NP, mixed, a schedule such as P100N100, or planner.")],
    episodes: Annotated[int, typer.Option(help="How many episodes to learn from.")],
    out: TableOut,
    seed: SeedOption = 0,
    plugins: Plugins = None,
    assume_rules: AssumeRules = False,
    force: Force = False,
    as_json: Json = False,
) -> None:
    """Replay a batch into a Q-table, or plan a policy from it, under the file's rules.

    \b
    Examples:
      pursuit train batch.parquet --order NP --episodes 1000 --out q.parquet
      pursuit train batch.parquet --order planner --episodes 1000 --out policy.csv
    """
    from pursuit_mesa.experiments.methods import train_on

    settings = Learning(**learning)
    _require_table_out(out, force)
    batch, _ = _open(file, (lab.EpisodeBatch,), rules, assume_rules)
    trained = train_on(batch, order, episodes, settings, seed)
    lab.save(trained, out, force)
    left_out = f"\n{len(batch.timeouts):,} of the {len(batch):,} episodes timed out; no order replays those."
    figures = {"order": order, "episodes": episodes, "timeouts_in_batch": len(batch.timeouts)}
    print_result(as_json, f"{out}: {trained}{left_out if len(batch.timeouts) else ''}", figures)


def evaluate(
    rules: Annotated[dict, Rules],
    file: PolicyFile,
    start: StartOption = "default",
    assume_rules: AssumeRules = False,
    other_rules: OtherRules = False,
    as_json: Json = False,
) -> None:
    """Score a Q-table or policy exactly, under the file's rules.

    \b
    Examples:
      pursuit evaluate q.parquet --json
      pursuit evaluate q.parquet --max-rounds 200 --other-rules
    """
    policy, played = _open(file, (lab.QTable, lab.Policy), rules, assume_rules, other_rules)
    score = lab.evaluate(played, policy, start)
    print_result(as_json, f"{score!r}\n{played!r}", asdict(score) | {"rules": played.model_dump()})


def animate(
    rules: Annotated[dict, Rules],
    file: Annotated[Path, typer.Argument(help="A Q-table or policy to play, or a batch to show.")],
    out: Annotated[Path, typer.Option(help="The .gif file to write.")],
    episode: Annotated[int, typer.Option(help="Which episode of the seed, or of the batch.")] = 0,
    seed: SeedOption = 0,
    start: StartOption = "default",
    assume_rules: AssumeRules = False,
    other_rules: OtherRules = False,
    force: Force = False,
) -> None:
    """Save one episode as a GIF.

    \b
    Examples:
      pursuit animate q.parquet --out chase.gif
      pursuit animate q.parquet --start fig6 --seed 3 --out fig6.gif
    """
    from pursuit_mesa.simulation.film import model_gif, play_episode, replay_episode

    if out.suffix.lower() != ".gif":
        raise PursuitError(f"{out} should end in .gif")
    require_free([out], force)
    thing, played = _open(file, (lab.QTable, lab.Policy, lab.EpisodeBatch), rules, assume_rules, other_rules)
    is_batch = isinstance(thing, lab.EpisodeBatch)
    model = replay_episode(thing, episode) if is_batch else play_episode(played, thing, episode, seed, start)
    write_files(out.parent, {out.name: model_gif(model)}, force)
    output.print(f"{out}: {model.status}")


def _require_table_out(out: Path, force: bool) -> None:
    from pursuit_mesa.data.saved import format_of

    format_of(out)
    require_free([out], force)


def _open(file: Path, kinds: tuple[type, ...], flags: dict, assume: bool, other: bool = False) -> tuple[Any, Rules]:
    """What a file holds, and the rules to go on under."""
    from pursuit_mesa.data.saved import read

    with file.open("rb") as opened:
        thing = read(opened, str(file), kinds, assumed=Rules(**flags) if assume else None)
    rules = thing.rules.replace(**flags)
    if rules != thing.rules:
        made_under = f"{file} was made under other rules: {thing.rules.differences(rules)}"
        if isinstance(thing, lab.EpisodeBatch):
            raise PursuitError(made_under)
        if not other:
            raise PursuitError(f"{made_under}; add --other-rules to play under yours all the same")
        errors.print(made_under)
    return thing, rules
