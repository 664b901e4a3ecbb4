"""The results of a study or an experiment."""

import math
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from textwrap import wrap
from typing import Any, NamedTuple

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pursuit_mesa.analysis.optimum import optimum
from pursuit_mesa.engine.exact import random_score
from pursuit_mesa.experiments import comparing, tables
from pursuit_mesa.experiments.cross_play import cross_play
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.layout import Panel, lay_out
from pursuit_mesa.experiments.measures import MEASURES
from pursuit_mesa.experiments.run import Record, Run, column_name, run_numbers, settings_table
from pursuit_mesa.experiments.study import Point, Study
from pursuit_mesa.experiments.trial import PREDICTION, Row
from pursuit_mesa.figures.curves import Curves, curves, curves_into, tick_text
from pursuit_mesa.figures.fig6 import fig6
from pursuit_mesa.figures.ranking import ranking_bars
from pursuit_mesa.figures.side_by_side import side_by_side
from pursuit_mesa.figures.verdicts import verdict_grid
from pursuit_mesa.games.pursuit.starts import has_fig6
from pursuit_mesa.paper import claims, ranking
from pursuit_mesa.paper.distance import CELLS, Distance, distance
from pursuit_mesa.paper.presets import FIT_NOTE, Unit, describe, is_fit, is_papers_game, per_round
from pursuit_mesa.paper.reported import reported
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.statistics import Measure, summarise
from pursuit_mesa.tables.game import Game
from pursuit_mesa.training.method import METHODS, method_label

PAPERS_TABLES = {"steps": "Table 1. ", "success": "Table 2. "}
FIG6_MEASURES = {name: Measure(name) for name in claims.FIG6_COLUMNS}
ROWS_PER_PLOT, MAX_PLOTS, MAX_VERDICT_ROWS = 4, 20, 64
NOTABLE_SHARE = 0.005  # of collected episodes that timed out
PREDICTION_NOTE = (
    "A prediction is the exact score of the table that replay leads to without the noise of sampling. "
    "The mean score of sampled tables can differ from it."
)


class Table(pd.DataFrame):
    """The frame of trials that `Results.table` gives. Called with a measure, it is `Results.text_table`."""

    _metadata = ["as_text"]  # noqa: RUF012
    as_text: Callable[..., pd.DataFrame]

    def __call__(self, measure: str, **options: Any) -> pd.DataFrame:
        return self.as_text(measure, **options)


class Combination(NamedTuple):
    """Runs of some methods under one set of the other settings."""

    runs: list[int]
    rules: Game  # that they are scored in
    departures: Record  # the settings that they use and that are not at their defaults
    varied: Record  # the settings that differ within the study, with None for those that these runs do not use
    label: str


@dataclass(frozen=True, eq=False)
class Results:
    """What `run_experiment`, `sweep` and `load_results` give.

    `trials`, `summary` and `compare` give steps in rounds. An experiment's tables, figures and claims give them in
    its `unit`. Runs that differ only in settings that their method does not use are one run, with those left blank.

    Attributes:
        study: What was run.
        records: For each of the study's runs, the settings that it used.
        rows: The figures of each finished trial of each run. `trials` has them as a frame.
        measures: The kind of each measure, by name.
        experiment: The experiment that the study stands for, or None.
        is_whole: Whether all the study's trials are known to be finished.
    """

    study: Study
    records: list[Record]
    rows: list[Row]
    measures: dict[str, Measure]
    experiment: Experiment | None = None
    is_whole: bool = True

    # Figures

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row for each run and trial, with a column for each measure and each setting.

        A study of predictions alone has each run's prediction here as its one trial, marked `predicted`.
        """
        return self._trials.reset_index(drop=True)

    @cached_property
    def predictions(self) -> pd.DataFrame:
        """A row for each run that was predicted, with the exact figures of its predicted table."""
        return self._predictions.drop(columns="trial").reset_index(drop=True)

    @property
    def table(self) -> Table:
        """`results.table` is `results.trials`, and `results.table("success")` is `results.text_table("success")`."""
        table = Table(self.trials)
        table.as_text = self.text_table
        return table

    @cached_property
    def summary(self) -> pd.DataFrame:
        """A row for each run and measure: `mean`, `sd`, and the `estimate` with its interval from `low` to `high`.

        With `predictions="beside"`, the column `predicted` has the prediction.
        """
        return self._with_settings(self._summary).reset_index(drop=True)

    def compare(self, first: Any, second: Any, episodes: int | None = None, along: str | None = None) -> pd.DataFrame:
        """Compare two methods, or two values of any other swept setting, wherever the rest of the settings agree.

        Args:
            first: A method's name, or a value of the setting.
            second: The one to subtract.
            episodes: The budget. By default it is an experiment's largest, or each of a study's.
            along: The setting, such as "learner". It is needed only if several settings take both values.

        Returns:
            A row for each combination of the other settings and each measure. It has the `difference` with its 95%
            interval from `low` to `high`, the `effect_size`, `p`, the `test`, and `chance_better`, the chance that
            `first` is the better in a trial. With predictions, it has the `predicted` difference too.
        """
        records = {run: self.records[run] for run in self._trials.index.unique()}
        sides, frames = comparing.sides_of(records.values(), [first, second], along), []
        if episodes is None and self.experiment and "episodes" not in sides[0]:
            episodes = self.experiment.budgets[-1]
        for match in comparing.matches(records, sides, comparing.fixed_by_game(records.values(), sides)):
            if episodes not in (None, budget := match.settings.get("episodes")):
                continue
            ours, theirs = (self.records[run] for run in match.runs)
            # Runs on collected episodes share a trial's episodes, and runs of one method share its random numbers.
            paired = ours["method"] == theirs["method"] or ("expertise" in ours and "expertise" in theirs)
            cap = max(self._runs[run].scoring_rules.max_rounds for run in match.runs)
            measures = self._taken | {"steps": self._taken["steps"]._replace(highest=cap)}
            our_trials, their_trials = (self._trials.loc[[run]] for run in match.runs)
            found = comparing.compare_trials(our_trials, their_trials, measures, paired)
            if self.study.predictions != "none":
                first_one, second_one = self._predictions.reindex(match.runs)[list(measures)].to_numpy(float).tolist()
                found["predicted"] = [a - b for a, b in zip(first_one, second_one, strict=True)]
            if self._is_predicted:
                found = found.assign(test="prediction", chance_better=math.nan, trials=0)
            each = self._combination(match, ["episodes", *sides[0]])
            found.insert(0, "episodes", budget)
            frames.append(found.assign(**{column_name(name): v for name, v in each.varied.items()}, label=each.label))
        if not frames:
            budget_words = f"with {episodes:,} episodes" if episodes else "with the same budget"
            raise PursuitError(f"{first} and {second} were never both run {budget_words} and the same other settings")
        return pd.concat(frames, ignore_index=True)

    def cross_play(self, *methods: str, episodes: int | None = None, workers: int | None = None) -> pd.DataFrame:
        """Score teams of an experiment's players that were trained apart. It trains their tables again.

        Args:
            *methods: The methods to mix; by default all.
            episodes: The budget; by default the largest.
            workers: How many cores to use; by default all.

        Returns:
            A row for each measure, each method of the `first` player and of its `partners`, and each value of
            `partners_from`: "same trial" or "other trial". The figures are those of `summary`. Across trials, each
            pair of trials counts as one. `cross_play_table` lays the frame out as text.
        """
        if not (experiment := self.experiment):
            raise PursuitError("cross-play takes the results of an experiment, not those of a study")
        budget = comparing.one_of("episodes", episodes or experiment.budgets[-1], experiment.budgets)
        names = [comparing.one_of("method", name, experiment.methods) for name in methods or experiment.methods]
        runs = {name: experiment.run(name, budget) for name in names}
        return cross_play(runs, experiment.seed, max(1, self.trials_done), workers).assign(episodes=budget)

    def cross_play_table(
        self, *methods: str, measure: str = "success", episodes: int | None = None, workers: int | None = None
    ) -> pd.DataFrame:
        """`cross_play` as a table of text, with 95% intervals. Shares are in percent, and steps in rounds.

        Args:
            *methods: The methods to mix; by default all.
            measure: The one to show, of those of an exact score.
            episodes: The budget; by default the largest.
            workers: How many cores to use; by default all.

        Returns:
            A row for each method of the first player, and a column for each method and trial of its partners.
        """
        if measure not in MEASURES:
            raise unknown("measure", measure, MEASURES)
        found = self.cross_play(*methods, episodes=episodes, workers=workers)
        return tables.cross_play_text(found[found["measure"] == measure], MEASURES[measure])

    def first_trials(self, count: int) -> "Results":
        """The results of the same study with only its first `count` trials."""
        fewer = {"trials": count}
        experiment = self.experiment and self.experiment.model_copy(update=fewer)
        return replace(self, study=self.study.model_copy(update=fewer), experiment=experiment)

    # Words

    def text_table(
        self, measure: str, intervals: bool = False, paper: bool = True, x: str | None = None, **where: Any
    ) -> pd.DataFrame:
        """One measure as a table of text, ready for `to_latex`, `to_html` or `to_csv`. Shares are in percent.

        Args:
            measure: Its name, such as "success".
            intervals: Give 95% intervals in place of SDs.
            paper: Put the paper's figures below an experiment's.
            x: The setting of the columns. By default it is the one with the most values, or else the budget.
            **where: Show only the runs with this value of a setting, or with one in this list.

        Returns:
            A row for each method and combination of the other swept settings, and a column for each value of `x`.
        """
        (x, panels), kind = lay_out(self._points, x, "method", where), self._shown([measure])[measure]
        rows: dict[str, dict[str, str]] = {}
        for panel in panels:
            for row in self._figures(panel, paper and x == "episodes").query("measure == @measure").itertuples():
                used = {
                    name: value for name, value in panel.settings.items() if name in {"preset", *self.records[row.run]}
                }
                name, column = method_label(row.line) + f", {describe(used)}" * bool(used), tick_text(row.x)
                rows.setdefault(name, {})[column] = tables.cell(row, kind, intervals)
                if pd.notna(getattr(row, "predicted", None)):
                    rows.setdefault(f"{name}, predicted", {})[column] = kind.text(row.predicted)
                if pd.notna(getattr(row, "paper", None)):  # its five trials are given by their mean and SD
                    text = kind.text(row.paper) + f" ± {kind.text(row.paper_sd)}" * (not intervals)
                    rows.setdefault(f"{name}, paper", {})[column] = text
        order = dict.fromkeys(tick_text(value) for panel in panels for value in panel.places["x"])
        return pd.DataFrame(list(rows.values()), list(rows), list(order)).fillna("").rename_axis(x, axis=1)

    def compare_text(
        self, first: Any, second: Any, episodes: int | None = None, along: str | None = None
    ) -> dict[str, pd.DataFrame]:
        """`compare` as tables of text, by their titles, with steps in the experiment's unit."""
        found, texts = self.compare(first, second, episodes, along), {}
        found.loc[found["measure"] == "steps", found.filter(["difference", "low", "high", "predicted"]).columns] *= (
            self._per_round
        )
        for start in range(0, len(found), len(self._taken)):
            rows = found[start : start + len(self._taken)]
            label, budget, trials = rows.iloc[0][["label", "episodes", "trials"]]
            extent = (f"{budget:,} episodes, " if pd.notna(budget) else "") + (
                _trials_in_words(trials) if trials else "predicted"
            )
            texts[f"{first} minus {second}: {label}; {extent}"] = tables.comparison_text(rows, self._shown(self._taken))
        return texts

    @property
    def titles(self) -> dict[str, str]:
        """The main measures, each with the title of its table."""
        numbers = PAPERS_TABLES if self._has_paper else {}
        return {
            name: numbers.get(name, "") + tables.title_of(kind, predicted=self._is_predicted)
            for name, kind in self._shown().items()
        }

    @property
    def trials_done(self) -> int:
        """How many trials every run has finished."""
        return self.study.trials if self.is_whole and not self._is_predicted else min(self._trial_counts)

    @property
    def extent(self) -> str:
        """How many trials are finished, in words."""
        if self._is_predicted:
            return "predictions"
        fewest, most = (self.study.trials,) * 2 if self.is_whole else (self.trials_done, max(self._trial_counts))
        done = "" if fewest == self.study.trials else f"{fewest} of " if fewest == most else f"{fewest} to {most} of "
        return done + _trials_in_words(self.study.trials)

    @property
    def departures(self) -> str:
        """In words, the settings that are changed from their defaults and are the same wherever they are used."""
        changed = self._departing(list(dict.fromkeys(self._numbers)))
        return describe({name: value for name, value in changed.items() if name not in self._varied})

    @property
    def caption(self) -> str:
        """The title, the number of trials, the seed and the `departures`."""
        caption = f"{self.extent}, seed {self.study.seed}, {self.departures}"
        caption = caption if self.experiment else caption.removesuffix(f", {describe({})}")
        return f"{self.study.title}: {caption}" if self.study.title else caption

    def notes(self) -> list[str]:
        """What a reader needs in order to read the tables rightly."""
        notes, methods = [], dict.fromkeys(record["method"] for record in self.records)
        if self.experiment:
            rules, factor = self.experiment.scoring_rules, self._per_round
            players = "hunters" if rules.name == "pursuit" else "players"
            steps = "rounds" if factor == 1 else f"moves ({factor} × rounds)"
            notes += [
                f"Exact scores of {self.extent}. Steps are the mean {steps} of the episodes that succeed within "
                f"{rules.max_rounds:,} rounds, so read them with the timeouts. Capture time is the rounds to the first "
                "success, starting again after each failure or timeout.",
                f"In rounds, random {players}: {random_score(rules)}."
                + f" All-seeing {players} that never fail need {optimum(rules):.2f}." * math.isfinite(optimum(rules)),
            ]
        notes += dict.fromkeys(filter(None, (METHODS[name].note for name in methods if name in METHODS)))
        if self.study.predictions != "none":
            lacking = dict.fromkeys(self._trials["method"][~self._trials.index.isin(self._predictions.index)])
            notes.append(PREDICTION_NOTE + f" It does not cover all runs of {', '.join(lacking)}." * bool(lacking))
        counts = self.trials.reindex(columns=["discarded_timeouts", "collected"])
        notable = counts[counts["discarded_timeouts"] > NOTABLE_SHARE * counts["collected"]]
        if len(notable):
            discarded, collected = max(zip(notable["discarded_timeouts"], notable["collected"], strict=True))
            notes.append(
                f"Collected episodes that timed out were discarded: up to {discarded:,} of the {collected:,} collected "
                f"for a run ({discarded / collected:.1%}). The orders learn only from the shorter ones."
            )
        notes += [FIT_NOTE] * any(map(is_fit, self.records))
        if not self.experiment:
            return notes + ranking.in_words(self.distances)
        if self.distance:
            notes.append(f"Distance from the paper's P, PN and NP, with steps in {self._unit}: {self.distance}.")
        left_out = (
            "The paper's tables, its claims and Fig. 6 belong to two hunters in the pursuit, so they are left out."
        )
        return notes + [left_out] * (not self._has_paper)

    # Pictures

    def curves(
        self,
        *measures: str,
        ax: Axes | None = None,
        x: str | None = None,
        lines: str = "method",
        paper: bool = True,
        baselines: bool = True,
        single_trials: bool = False,
        **where: Any,
    ) -> Figure:
        """Draw measures against a setting, with 95% intervals. For an experiment these are the paper's Figs. 4 and 5.

        Args:
            *measures: Their names; by default the main ones.
            ax: Matplotlib axes to draw one measure into, without a heading, as for print.
            x: The setting along the horizontal axis. By default it is the one with the most values, or else the budget.
            lines: The setting that gets a line for each of its values.
            paper: Mark the paper's figures beside an experiment's.
            baselines: Draw the levels of random play and of all-seeing hunters.
            single_trials: Draw a dot for each trial.
            **where: Draw only the runs with this value of a setting, or with one in this list.

        Returns:
            The figure. It has a column for each measure, and a row for each combination of the other swept settings.
        """
        (x, panels), kinds = lay_out(self._points, x, lines, where), self._shown(measures)
        if len(panels) > MAX_PLOTS or (ax and len(panels) > 1):
            example = ", ".join(f"{name}={value!r}" for name, value in panels[0].settings.items())
            raise PursuitError(f"these runs need {len(panels)} rows of axes; choose among them, as with {example}")
        paper = paper and (x, lines) == ("episodes", "method")
        rows = [self._curves(panel, paper, baselines, single_trials) for panel in panels]
        label = method_label if lines == "method" else lambda value: f"{lines} = {tick_text(value)}"
        if ax is None:
            return curves(rows, kinds, x, label, self._heading(panels, x))
        if len(kinds) > 1:
            raise PursuitError('one ax takes one measure: name it, as in curves("success", ax=ax)', "ax")
        curves_into(ax, rows[0], *kinds.popitem(), x, label)
        return ax.figure  # type: ignore[return-value]

    def plots(self) -> dict[str, Figure]:
        """By file name: curves for each of the study's sweeps, and the verdicts and distances if there are any."""
        plots = {f"plot{number}.png": each for number, each in enumerate(islice(self._grid_curves(), MAX_PLOTS), 1)}
        if len(self.checks) and self.checks["label"].nunique() <= MAX_VERDICT_ROWS:
            verdicts = self.checks.groupby(["label", "claim"], sort=False)["claim_verdict"].first().unstack(sort=False)
            plots["claims.png"] = verdict_grid(verdicts.reindex(columns=range(1, 8)).fillna("undecided"), self.caption)
        if len(self.distances):
            plots["distance.png"] = ranking_bars(self.distances, self.caption, self.study.seed, self.study.holdout_seed)
        return plots

    # Beside the paper

    @cached_property
    def claims(self) -> Any:
        """An experiment's list of the paper's claims about the methods that it ran. For a study, its `checks`."""
        if not self.experiment:
            return self.checks
        return [] if self._is_predicted else claims.judge_claims(self.trials, self.experiment.scoring_rules, self._unit)

    @property
    def claims_budget(self) -> int:
        """The budget at which the claims are judged."""
        return claims.claims_budget(self.trials)

    @cached_property
    def checks(self) -> pd.DataFrame:
        """A row for each check of the paper's claims, under each combination of settings that has all its methods."""
        frames = []
        for each in () if self._is_predicted else self._combinations(claims.METHODS):
            unit: Unit = self._unit if self.experiment else "moves" if is_fit(each.departures) else "rounds"
            used = self._settings.loc[each.runs].bfill().iloc[0].drop(["method", "episodes"])
            if judged := claims.judge_claims(_of_runs(self._trials, each.runs), each.rules, unit):
                frames.append(claims.claims_frame(judged).assign(**used, label=each.label))
        return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame()

    @cached_property
    def distance(self) -> Distance | None:
        """An experiment's distance from the paper's tables. None unless it ran P, PN and NP at the paper's budgets."""
        return distance(self.trials, self.experiment.rules, self._unit) if self.experiment else None

    @cached_property
    def distances(self) -> pd.DataFrame:
        """The distance from the paper's tables of each combination that has its methods and budgets, closest first."""
        seeds = [
            self._trials,
            *(each for each in [self._table(self.study.holdout_seed, range(self.study.trials))] if len(each)),
        ]
        candidates = {
            cells: [
                ranking.Candidate(each.varied, each.departures, each.rules, *(_of_runs(t, each.runs) for t in seeds))
                for each in self._combinations(methods)
            ]
            for cells, (methods, _) in CELLS.items()
        }
        return ranking.rank(candidates, Run().flat()).rename(columns=column_name)

    def fig6(self) -> Figure | None:
        """The Fig. 6 state, and what each method of an experiment does there. None if the game has no such state."""
        if not self.experiment or not is_papers_game(rules := self.experiment.rules) or not has_fig6(rules):
            return None
        summary = self.summary[self.summary["episodes"] == self.summary["episodes"].max()]
        return fig6(rules, summary[summary["measure"].isin(FIG6_MEASURES)], method_label, self.caption)

    def beside(self, *others: "Results") -> Figure:
        """Draw the paper's Figs. 4 and 5, with experiments next to them on the same axes.

        Args:
            *others: The results of more experiments to draw.

        Returns:
            The figure, with a column for the paper and one for each experiment.
        """
        columns = [("The paper\n5 trials", reported())]
        for each in (self, *others):
            if not each._has_paper or reported().merge(each.trials[["method", "episodes"]]).empty:
                needs = "an experiment with two hunters, and QL, P, PN or NP at 1,000, 2,000, 5,000 or 10,000 episodes"
                raise PursuitError(f"{each!r} cannot stand beside the paper, which takes {needs}")
            settings = each.departures.replace(describe({}), "the literal reading")
            timeouts = each.summary.query("measure == 'timeout' and method in ('QL', 'P', 'PN', 'NP')")["mean"].max()
            words = wrap(settings[0].upper() + settings[1:], 48)
            words.append(f"{each.extent}, steps in {each._unit}, timeouts up to {timeouts:.0%}")
            if each.distance:
                words.append(f"off by {each.distance.points:.1f} points, log ratio {each.distance.log_ratio:.2f}")
            columns.append(("\n".join(words), each._with_settings(each._shown_summary)))
        return side_by_side(columns)

    def __repr__(self) -> str:
        return f"Results({', '.join(dict.fromkeys(record['method'] for record in self.records))}; {self.caption})"

    # The frames behind all that. Each is indexed by the run's number.

    @cached_property
    def _runs(self) -> list[Run]:
        return self.study.runs()

    @cached_property
    def _numbers(self) -> list[int]:
        return run_numbers(self.records)

    @cached_property
    def _points(self) -> list[tuple[int, Point]]:
        number = {tuple(run.settings().items()): number for run, number in zip(self._runs, self._numbers, strict=True)}
        return [(number[tuple(point.run.settings().items())], point) for point in self.study.points()]

    @cached_property
    def _settings(self) -> pd.DataFrame:
        return settings_table(self._runs, self.records).rename_axis("run")

    @cached_property
    def _varied(self) -> list[str]:
        """The settings of which the runs use more than one value."""
        pairs = dict.fromkeys(pair for record in self.records for pair in record.items())
        counts = Counter(name for name, _ in pairs)
        return [name for name in dict.fromkeys([*self._runs[0].settings(), *counts]) if counts[name] > 1]

    @cached_property
    def _swept(self) -> list[str]:
        """The settings that the study's sweeps name and that are not the same in all its runs."""
        named = {name for _, point in self._points for name in point.swept}
        given = [run.settings() for run in self._runs]
        names = dict.fromkeys(name for each in given for name in each if name in named)
        return [name for name in names if len({each.get(name) for each in given}) > 1]

    def _with_settings(self, figures: pd.DataFrame) -> pd.DataFrame:
        table = figures.join(self._settings)
        return table[["method", "episodes", *table.columns.drop(["method", "episodes"])]]

    def _table(self, seed: int | None, trials: Container[int]) -> pd.DataFrame:
        """One seed's trials, in an order that does not depend on which job finished first."""
        rows = (row for row in self.rows[:] if row["seed"] == seed and row["trial"] in trials)
        figures = pd.DataFrame(sorted(rows, key=lambda row: (row["run"], row["trial"])))
        added = {name.split()[1] for code in figures.get("code", ()) for name in code if name.startswith("measure ")}
        rest = [name for name in figures if name not in {"run", "trial", "seed", "code", *added, *self.measures}]
        figures = figures.reindex(columns=["run", "trial", *self.measures, *rest]).astype({"run": int}).set_index("run")
        return self._with_settings(figures).assign(seed=seed)

    @cached_property
    def _trials(self) -> pd.DataFrame:
        if self._is_predicted:
            return self._predictions.assign(trial=0, predicted=True)
        return self._table(self.study.seed, range(self.study.trials))

    @cached_property
    def _predictions(self) -> pd.DataFrame:
        return self._table(self.study.seed, [PREDICTION])

    @property
    def _is_predicted(self) -> bool:
        return self.study.predictions == "only"

    @cached_property
    def _trial_counts(self) -> list[int]:
        seeds = {row["seed"] for row in self.rows}
        counts = Counter((row["run"], row["seed"]) for row in self.rows if row["trial"] != PREDICTION)
        return [counts[run, seed] for run in set(self._numbers) for seed in seeds] or [0]

    @cached_property
    def _taken(self) -> dict[str, Measure]:
        """The measures that were taken. Results of an earlier release lack some."""
        return {name: kind for name, kind in self.measures.items() if any(name in row for row in self.rows)}

    @cached_property
    def _summary(self) -> pd.DataFrame:
        in_fig6 = FIG6_MEASURES if self.experiment and "fig6_up" in self._trials else {}
        summary = summarise(self._trials.reset_index(), ["run"], self._taken | in_fig6).set_index("run")
        if self.study.predictions == "beside":
            predicted = self._predictions.to_dict("index")
            pairs = zip(summary.index, summary["measure"], strict=True)
            summary["predicted"] = [predicted.get(run, {}).get(name, math.nan) for run, name in pairs]
        caps = self._settings["evaluation_rounds"].reindex(summary.index).to_numpy(float)
        is_over = (summary["measure"] == "steps").to_numpy() & (summary["high"].to_numpy() > caps)
        return summary.assign(high=summary["high"].mask(is_over, caps))

    @property
    def _unit(self) -> Unit:
        return self.experiment.unit if self.experiment else "rounds"

    @property
    def _per_round(self) -> int:
        return per_round(self._unit, self._runs[0].rules)

    @property
    def _has_paper(self) -> bool:
        return self.experiment is not None and is_papers_game(self.experiment.rules)

    def _shown(self, names: Any = ()) -> dict[str, Measure]:
        """These measures, by default the main ones, with steps in the experiment's unit."""
        kinds = self._taken | {"steps": self._taken["steps"]._replace(unit=self._unit)}
        for name in set(names) - kinds.keys():
            raise unknown("measure", name, kinds)
        only_endings_pay = all(each["game"] == "pursuit" and not each.get("step_reward") for each in self.records)
        implied = ("failure", "reward") if only_endings_pay else ("failure",)
        main = dict.fromkeys(["steps", *(name for name in kinds if name not in implied)])
        return {name: kinds[name] for name in names or main}

    @cached_property
    def _shown_summary(self) -> pd.DataFrame:
        summary = self._summary.copy()
        figures = summary.filter(["mean", "sd", "low", "high", "estimate", "predicted"]).columns
        summary.loc[(summary["measure"] == "steps").to_numpy(), figures] *= self._per_round
        return summary

    def _figures(self, panel: Panel, paper: bool) -> pd.DataFrame:
        """The summary at each place of a panel, perhaps with the paper's mean and SD."""
        figures = panel.places.merge(self._shown_summary.reset_index())
        if not paper or not self._has_paper:
            return figures
        theirs = reported().set_axis(["line", "x", "measure", "paper", "paper_sd"], axis=1)
        return figures.merge(theirs.astype({"line": object, "x": object}), "left")

    def _curves(self, panel: Panel, paper: bool, baselines: bool, single_trials: bool) -> Curves:
        games = [self._runs[run].scoring_rules for run in panel.places["run"]]
        levels = _baselines(games, self._per_round) if baselines else {}
        dots = None
        if single_trials:
            dots = panel.places.merge(self._trials[list(self.measures)].reset_index())
            dots["steps"] *= self._per_round
        return Curves(describe(panel.settings) if panel.settings else "", self._figures(panel, paper), levels, dots)

    def _heading(self, panels: Sequence[Panel], x: str) -> str:
        """The caption, with what else all these panels have in common."""
        runs = [run for panel in panels for run in panel.places["run"]]
        pairs = dict.fromkeys(pair for run in runs for pair in self.records[run].items())
        counts, departing = Counter(name for name, _ in pairs), self._departing(runs)
        common = {
            name: value
            for name, value in pairs
            if counts[name] == 1 and name != x and (name == "episodes" or (name in self._varied and name in departing))
        }
        return f"{self.caption}, {describe(common)}" if common else self.caption

    def _grid_curves(self) -> Iterator[Figure]:
        for grid in range(len(self.study.sweep)):
            x, panels = lay_out([(run, point) for run, point in self._points if point.grid == grid], None, "method", {})
            panels = [panel for panel in panels if panel.places["run"].isin(self._trials.index).any()]
            for first in range(0, len(panels), ROWS_PER_PLOT):
                rows = [self._curves(panel, False, True, False) for panel in panels[first : first + ROWS_PER_PLOT]]
                yield curves(
                    rows,
                    self._shown(),
                    x,
                    method_label,
                    self._heading(panels, x) + "; 95% intervals" * (not self._is_predicted),
                )

    def _departing(self, runs: Sequence[int]) -> Record:
        """The settings that these runs use and that are not at their defaults."""
        departing = ((run, self._runs[run].departing()) for run in runs)
        return {name: value for run, each in departing for name, value in each.items() if name in self.records[run]}

    def _combination(self, match: comparing.Match, apart_from: Sequence[str]) -> Combination:
        departures = {name: value for name, value in self._departing(match.runs).items() if name not in apart_from}
        names = [name for name in dict.fromkeys([*self._swept, *self._varied]) if name not in apart_from]
        varied = {name: match.settings.get(name) for name in names}
        told = {
            name: value
            for name, value in varied.items()
            if value is not None and (name in self._swept or name in departures)
        }
        rules = self._runs[match.runs[0]].scoring_rules
        return Combination(sorted(match.runs), rules, departures, varied, describe(told or departures))

    def _combinations(self, methods: Sequence[str]) -> list[Combination]:
        """Each combination of settings under which all these methods were run in the paper's game, at any budgets."""
        runs = (run for run in self._trials.index.unique() if is_papers_game(self._runs[run].rules))
        sides = [{"method": method} for method in methods]
        found = comparing.matches({run: self.records[run] for run in runs}, sides, ["episodes"])
        return sorted((self._combination(each, ["method", "episodes"]) for each in found), key=lambda each: each.runs)


def _of_runs(trials: pd.DataFrame, runs: list[int]) -> pd.DataFrame:
    return trials[trials.index.isin(runs)].reset_index(drop=True)


def _trials_in_words(count: int) -> str:
    return f"{count} trial{'' if count == 1 else 's'}"


def _baselines(games: list[Game], steps_per_round: int) -> dict[str, dict[str, float]]:
    """The levels that put a curve in scale, if all its points have the same."""
    if len({game.dynamics for game in games}) > 1:
        return {}
    chance = {
        name: getattr(random_score(games[0]), name) for name in MEASURES if name != "reward" or len({*games}) == 1
    }
    levels = {"random play": chance | {"steps": steps_per_round * chance["steps"]}}
    least = steps_per_round * optimum(games[0])
    return levels | ({"all-seeing optimum": {"steps": least}} if math.isfinite(least) else {})
