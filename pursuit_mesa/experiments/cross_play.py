"""Cross-play: teams whose players were trained apart, by other methods or in other trials."""

from collections.abc import Mapping, Sequence
from contextlib import closing
from functools import partial
from itertools import product

import pandas as pd

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.experiments.jobs import affordable_workers, on_threads
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.trial import Row, Trial, scored_policy
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.statistics import summarise

SAME, OTHER = "same trial", "other trial"


def cross_play(runs: Mapping[str, Run], seed: int, trials: int, workers: int | None) -> pd.DataFrame:
    """A summary of every team of one run's first player and one run's other players. `runs` are by method.

    Trials are paired off, 0 with 1, 2 with 3 and so on, and each pair gives one figure across trials: the mean of its
    two teams. The figures of an interval are thus independent.
    """
    if (rules := next(iter(runs.values())).rules).players < 2:
        raise PursuitError(f"cross-play needs two players or more, and the game {rules.name!r} has one", "game")
    jobs = [partial(_play, runs, seed, range(trials)[first : first + 2]) for first in range(0, trials, 2)]
    with closing(on_threads(jobs, affordable_workers(list(runs.values()), workers, seed))) as finished:
        teams = pd.DataFrame([row for rows in sorted(finished, key=lambda rows: rows[0]["unit"]) for row in rows])
    keys = ["partners_from", "first", "partners"]
    units = teams.groupby([*keys, "unit"], sort=False).mean().reset_index()
    return summarise(units, keys, MEASURES | {"steps": MEASURES["steps"]._replace(highest=_cap(runs))})


def _play(runs: Mapping[str, Run], seed: int, numbers: Sequence[int]) -> list[Row]:
    policies: dict[tuple[str, int], Policy] = {}
    for trial in (Trial(seed, number) for number in numbers):
        policies |= {(name, trial.number): scored_policy(run, trial.train(run)) for name, run in runs.items()}
    rows = []
    for ours, theirs, first, partners in product(numbers, numbers, runs, runs):
        rules = runs[first].scoring_rules
        score = evaluate(rules, Policy.team(policies[first, ours], *[policies[partners, theirs]] * (rules.players - 1)))
        about = (
            {"partners_from": SAME, "unit": ours} if ours == theirs else {"partners_from": OTHER, "unit": numbers[0]}
        )
        rows.append(about | {"first": first, "partners": partners} | {name: getattr(score, name) for name in MEASURES})
    return rows


def _cap(runs: Mapping[str, Run]) -> int:
    return max(run.scoring_rules.max_rounds for run in runs.values())
