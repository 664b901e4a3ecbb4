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
AS_BEFORE = 1e-4  # of success, which allows for results that a spreadsheet has rounded


def cross_play(runs: Mapping[str, Run], seed: int, trials: pd.DataFrame, workers: int | None) -> pd.DataFrame:
    """A summary of every team of one run's first player and one run's other players.

    `runs` are by method, and `trials` are their results. Trials are paired off, 0 with 1, 2 with 3 and so on. Each pair
    gives one figure across trials, the mean of its two teams, so that the figures of an interval are independent.
    """
    if (rules := next(iter(runs.values())).rules).players < 2:
        raise PursuitError(f"cross-play needs two players or more, and the game {rules.name!r} has one", "game")
    numbers = range(trials["trial"].max() + 1)
    jobs = [partial(_play, runs, seed, numbers[first : first + 2]) for first in numbers[::2]]
    with closing(on_threads(jobs, affordable_workers(list(runs.values()), workers, seed))) as finished:
        teams = pd.DataFrame([row for rows in sorted(finished, key=lambda rows: rows[0]["unit"]) for row in rows])
    own = teams[(teams["partners_from"] == SAME) & (teams["first"] == teams["partners"])]
    own = own.merge(trials, left_on=["first", "unit"], right_on=["method", "trial"], suffixes=("", "_before"))
    for method in own.loc[(own["success"] - own["success_before"]).abs() > AS_BEFORE, "method"]:
        raise PursuitError(f"{method} no longer learns the tables that these results score; has added code changed?")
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
