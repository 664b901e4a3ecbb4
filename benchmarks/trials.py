"""Whole trials of the paper's protocol, and their scoring."""

from collections import defaultdict
from collections.abc import Iterator
from functools import partial

import pandas as pd

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import ACTIONS, Experiment, PursuitModel, QTable, evaluate, run_experiment, sample
from pursuit_mesa.engine.play import play_online
from pursuit_mesa.experiments.methods import QL, sequence_of
from pursuit_mesa.experiments.trial import Stream, Trial
from pursuit_mesa.data.transitions import NEXT_VIEW_COLUMNS
from pursuit_mesa.game.views import VIEW_COLUMNS

PROTOCOL = Experiment(trials=12)
SCORED_TRIALS, SLICE = 4, 5000


def ratios() -> Iterator[Ratio]:
    one, two = best_seconds(*(partial(run_experiment, PROTOCOL, cores) for cores in (1, 2)), repeats=1)
    yield Ratio(
        "trials on two cores / one", one / two, 1.7, True, f"{PROTOCOL.trials} trials: {one:.1f} and {two:.1f} s"
    )

    trials = [Trial(PROTOCOL.runs(), PROTOCOL.seed, number) for number in range(SCORED_TRIALS)]
    policies = [trial.train(run) for trial in trials for run in trial.runs]
    exact, sampled = best_seconds(
        lambda: [evaluate(PROTOCOL.rules, each) for each in policies],
        lambda: [sample(PROTOCOL.rules, each, 1000, 0) for each in policies],
        repeats=2,
    )
    detail = (
        f"{len(policies)} policies: {1e3 * exact / len(policies):.1f} and {1e3 * sampled / len(policies):.1f} ms each"
    )
    yield Ratio("time of exact scores / 1,000 sampled episodes", exact / sampled, 1, False, detail)

    (ours,) = best_seconds(partial(run_experiment, PROTOCOL.replace(trials=1), 1), repeats=2)
    slow = through_mesa(trials[0])
    detail = f"{ours:.1f} s, and {slow:,.0f} s extrapolated from slices of {SLICE:,}"
    yield Ratio("a trial / Mesa and a Python replay", slow / ours, 200, True, detail)


def through_mesa(trial: Trial) -> float:
    """Seconds for this trial's own counts of rounds and updates, at rates measured on slices. No exact scores."""
    rules, runs = PROTOCOL.rules, trial.runs
    batch, q = trial.batch(runs[0]), QTable(rules)
    collected = batch[: max(trial.measure(run)["collected"] for run in runs)].rounds.sum()
    online = sum(each.rounds.sum() for each in play_online(q, range(PROTOCOL.budgets[-1]), trial.seeds[Stream.PLAYING]))
    scored = sum(1000 * sample(rules, trial.train(run), 1000, trial.seeds[Stream.SAMPLING]).rounds for run in runs)
    replayed = (sequence_of(batch, run.method, run.episodes, run.learning, 0) for run in runs if run.method != QL)
    counts = collected, online, scored, sum(each.transitions for each in replayed)

    def step(model: PursuitModel) -> None:
        for _ in range(SLICE):
            model.step()

    models = PursuitModel(rules, rng=0), PursuitModel(rules, rng=0, learn=True), PursuitModel(rules, q.policy(), rng=0)
    rows = plain_rows(batch[:100].to_frame()[:SLICE])
    times = best_seconds(*(partial(step, model) for model in models), partial(plain_replay, rows), repeats=2)
    return float(sum(count * time / SLICE for count, time in zip(counts, times, strict=True)))


def plain_rows(frame: pd.DataFrame) -> list[tuple]:
    views, next_views = (
        frame[list(names)].fillna(9).to_numpy(int).tolist() for names in (VIEW_COLUMNS, NEXT_VIEW_COLUMNS)
    )
    columns = (
        map(tuple, views),
        frame["action"].cat.codes,
        frame["reward"],
        map(tuple, next_views),
        frame["outcome"].notna(),
    )
    return list(zip(*columns, strict=True))


def plain_replay(rows: list[tuple]) -> None:
    q: dict[tuple, list[float]] = defaultdict(lambda: [0.0] * len(ACTIONS))
    for view, action, reward, next_view, ended in rows:
        q[view][action] += 0.01 * (reward + (0 if ended else 0.99 * max(q[next_view])) - q[view][action])
