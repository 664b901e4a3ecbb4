"""The results of an experiment."""

from dataclasses import dataclass
from functools import cached_property
from textwrap import wrap
from typing import Any

import pandas as pd
from matplotlib.figure import Figure

from pursuit_mesa.analysis.optimum import optimum
from pursuit_mesa.engine.exact import random_score
from pursuit_mesa.experiments import comparing
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.experiments.measures import FIG6_MEASURES, MEASURES, SHOWN, labelled
from pursuit_mesa.experiments.notes import run_notes
from pursuit_mesa.experiments.run import column_name
from pursuit_mesa.figures.curves import curves
from pursuit_mesa.figures.fig6 import fig6
from pursuit_mesa.figures.side_by_side import side_by_side
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import has_fig6
from pursuit_mesa.paper.claims import Claim, claims_budget, judge_claims
from pursuit_mesa.paper.distance import Distance, distance
from pursuit_mesa.paper.presets import FIT_NOTE, describe, per_round
from pursuit_mesa.paper.reported import reported
from pursuit_mesa.support.errors import PursuitError, unknown
from pursuit_mesa.support.statistics import Measure, summarise
from pursuit_mesa.training.method import method_label

PAPERS_TABLES = {"steps": "Table 1. ", "success": "Table 2. "}


@dataclass(frozen=True, eq=False)
class Results:
    """`trials`, `summary` and `compare` give steps in rounds; tables, figures and claims in the experiment's `unit`."""

    experiment: Experiment
    trials: pd.DataFrame
    """A row for each method, budget and trial."""

    @cached_property
    def summary(self) -> pd.DataFrame:
        return self._summarise(self.trials)

    @cached_property
    def claims(self) -> list[Claim]:
        """Empty for more than two hunters."""
        return judge_claims(self.trials, self.experiment.scoring_rules, self.experiment.unit)

    @property
    def claims_budget(self) -> int:
        return claims_budget(self.trials)

    @cached_property
    def distance(self) -> Distance | None:
        """From the paper's tables, if its orders and budgets were all run."""
        return distance(self.trials, self.experiment.rules, self.experiment.unit)

    @property
    def trials_done(self) -> int:
        return self.experiment.trials

    @property
    def titles(self) -> dict[str, str]:
        """Of the tables, by measure."""
        return {
            name: f"{PAPERS_TABLES.get(name, '')}{measure.label.capitalize()}{', %' * measure.is_share}: "
            + ("median (95% interval)" if measure.heavy_tailed else "mean ± SD")
            for name, measure in self._measures.items()
            if name in SHOWN
        }

    def compare(self, first: str, second: str, episodes: int | None = None) -> pd.DataFrame:
        """`first` minus `second` in each measure, at the largest budget unless given another."""
        comparing.require_run(self.trials, first, second)
        found = comparing.compare_methods(self.trials, first, second, episodes or self.experiment.budgets[-1])
        return found.assign(label=self.departures)

    def table(self, measure: str) -> pd.DataFrame:
        """By method and budget, as text, with the paper's figures below ours. `titles` says what they are."""
        if measure not in self._measures:
            raise unknown("measure", measure, self._measures)
        ours, theirs = (each[each["measure"] == measure] for each in (self._shown_summary, self._papers))
        rows = {}
        for method, figures in ours.groupby("method", sort=False):
            rows[method_label(method)] = {row.episodes: _cell(row) for row in figures.itertuples()}
            shown = theirs[(theirs["method"] == method) & theirs["episodes"].isin(figures["episodes"])]
            if len(shown):
                rows[f"{method}, paper"] = {row.episodes: _cell(row) for row in shown.itertuples()}
        table = pd.DataFrame.from_dict(rows, orient="index").reindex(list(rows)).fillna("")
        return table.rename(columns="{:,}".format).rename_axis("episodes", axis=1)

    def notes(self) -> list[str]:
        """What a reader needs in order to read the tables rightly."""
        rules, factor = self.experiment.scoring_rules, self._per_round
        steps = "rounds" if factor == 1 else f"moves ({factor} × rounds)"
        notes = [
            f"Exact scores of {self.trials_done} trials. Steps are the mean {steps} of the episodes that succeed "
            f"within {rules.max_rounds:,} rounds, so read them with the timeouts. Capture time is the rounds to the "
            "first success, starting again after each failure or timeout.",
            f"In rounds, random hunters: {random_score(rules)}. "
            f"All-seeing hunters that never fail need {optimum(rules):.2f}.",
            *run_notes(self.experiment.runs(), self.trials),
        ]
        notes += [FIT_NOTE] * self.experiment.is_fit
        if self.distance:
            notes.append(
                f"Distance from the paper's P, PN and NP, with steps in {self.experiment.unit}: {self.distance}."
            )
        return notes + ["The paper's tables, its claims and Fig. 6 belong to two hunters, so they are left out."] * (
            rules.hunters > 2
        )

    def curves(self, *measures: str, single_trials: bool = False) -> Figure:
        """The paper's Fig. 4 (steps) and Fig. 5 (success), the timeouts and the capture time; by default all."""
        for name in set(measures) - self._measures.keys():
            raise unknown("measure", name, self._measures)
        return curves(
            [("", self._shown_summary, baselines(self.experiment.scoring_rules, self._per_round))],
            {name: self._measures[name] for name in measures or self.titles},
            "episodes",
            label=method_label,
            title=self.caption,
            paper=self._papers,
            trials=self._shown_trials if single_trials else None,
        )

    def fig6(self) -> Figure | None:
        """The Fig. 6 state, and what each method does in it at the largest budget; None where the rules have none."""
        if not has_fig6(self.experiment.rules):
            return None
        summary = self.summary[self.summary["episodes"] == self.summary["episodes"].max()]
        return fig6(self.experiment.rules, summary[summary["measure"].isin(FIG6_MEASURES)], method_label, self.caption)

    def beside(self, *others: "Results") -> Figure:
        """The paper's Figs. 4 and 5, with these results and the others' next to them on the same axes."""
        ours = [(each._heading, each._shown_summary) for each in (self, *others)]
        for each in (self, *others):
            if each._papers.merge(each.trials[["method", "episodes"]]).empty:
                needs = "two hunters, and QL, P, PN or NP at 1,000, 2,000, 5,000 or 10,000 episodes"
                raise PursuitError(f"{each!r} cannot stand beside the paper: it needs {needs}")
        return side_by_side([("The paper\n5 trials", reported()), *ours])

    @property
    def _heading(self) -> str:
        settings = self.departures.replace(describe({}), "the literal reading")
        lines = [
            *wrap(settings[0].upper() + settings[1:], 48),
            f"{self.trials_done} trials, steps in {self.experiment.unit}",
        ]
        timeouts = self.summary.query("measure == 'timeout' and method in ('QL', 'P', 'PN', 'NP')")["mean"].max()
        lines[-1] += f", timeouts up to {timeouts:.0%}"
        off = self.distance and [f"off by {self.distance.points:.1f} points, log ratio {self.distance.log_ratio:.2f}"]
        return "\n".join(lines + (off or []))

    @property
    def departures(self) -> str:
        """In words, the settings that are not at their defaults, and that some method used."""
        unused = self.trials.columns[self.trials.isna().all()]
        departing = self.experiment.departing().items()
        return describe({name: value for name, value in departing if column_name(name) not in unused})

    @property
    def caption(self) -> str:
        trials = f"{self.trials_done} trial{'s' * (self.trials_done > 1)}"
        return f"{trials}, seed {self.experiment.seed}, {self.departures}"

    @property
    def _per_round(self) -> int:
        return per_round(self.experiment.unit, self.experiment.rules)

    @cached_property
    def _measures(self) -> dict[str, Measure]:
        """Results of an earlier release lack some."""
        return labelled((name for name in (*SHOWN, *MEASURES) if name in self.trials), self.experiment.unit)

    @cached_property
    def _shown_trials(self) -> pd.DataFrame:
        return self.trials.assign(steps=self._per_round * self.trials["steps"])

    @cached_property
    def _shown_summary(self) -> pd.DataFrame:
        return self.summary if self._per_round == 1 else self._summarise(self._shown_trials)

    @property
    def _papers(self) -> pd.DataFrame:
        return reported() if self.experiment.rules.hunters == 2 else reported()[:0]

    def _summarise(self, trials: pd.DataFrame) -> pd.DataFrame:
        measures = {name: each for name, each in (MEASURES | FIG6_MEASURES).items() if name in trials}
        return summarise(trials, ["method", "episodes"], measures)

    def __repr__(self) -> str:
        return f"Results({', '.join(self.experiment.methods)}; {self.caption})"


def baselines(rules: Rules, steps_per_round: int = 1) -> dict[str, dict[str, float]]:
    """The lines that put a learning curve in scale."""
    chance, least = {name: getattr(random_score(rules), name) for name in MEASURES}, optimum(rules)
    return {
        "random play": chance | {"steps": steps_per_round * chance["steps"]},
        "all-seeing optimum": {"steps": steps_per_round * least},
    }


def _cell(row: Any) -> str:
    measure = MEASURES[row.measure]
    if measure.heavy_tailed:
        interval = "" if pd.isna(row.low) else f" ({row.low:,.0f}–{row.high:,.0f})"
        return f"{row.estimate:,.0f}{interval}".replace("inf", "∞")
    scale = 100 if measure.is_share else 1
    text = "no figure" if pd.isna(row.mean) else f"{scale * row.mean:.1f}"
    text += "" if pd.isna(row.sd) else f" ± {scale * row.sd:.1f}"
    return text + (f" ({row.missing} of {row.trials} never succeed)" if getattr(row, "missing", 0) else "")
