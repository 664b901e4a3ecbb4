"""A course as the Compose page's charts: lines whose heights are shares of a plot's height."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike

from pursuit_mesa.dashboard.logic.course import Course
from pursuit_mesa.figures import palette

Chart = dict[str, Any]
CURVES = {
    "success": "success",
    "failure": "failure",
    "timeout": "timeouts",
    "steps": "rounds to a success",
    "reward": "reward",
}


class Line(NamedTuple):
    name: str  # empty for one that the key leaves out
    style: str  # its CSS class
    colour: str
    values: ArrayLike
    lows: ArrayLike = ()  # of a band, whose `values` are its highs


def score_chart(course: Course, measure: str) -> Chart:
    colour, lines = palette.OUTCOME.get(measure, palette.SERIES[2]), []
    trials = np.array([[getattr(score, measure) for score in trial] for trial in course.trials])
    if len(trials) > 1:
        lines.append(
            Line(f"range of {len(trials)} trials", "band", colour, np.fmax.reduce(trials), np.fmin.reduce(trials))
        )
    if len(trials):
        lines.append(Line(f"trial {course.recipe.trial}", "sampled", palette.INK, trials[0]))
    if course.predicted:
        lines.append(Line("predicted", "predicted", colour, [getattr(each, measure) for each in course.predicted]))
    return _chart("scores", CURVES[measure].capitalize(), course, lines, is_share=measure in palette.OUTCOME)


def values_chart(course: Course, row: int, actions: Sequence[str]) -> Chart:
    """The key gives the predicted values, or the trial's where there is no prediction."""
    lines = []
    for style, tables in (("sampled", course.tables), ("predicted", course.predicted_tables)):
        is_named = tables is (course.predicted_tables or course.tables)
        for number, action in enumerate(actions if tables else ()):
            colour = palette.SERIES[number % len(palette.SERIES)]
            name = f"action {action}" if action.isdigit() else action
            lines.append(Line(name if is_named else "", style, colour, [each.array[row, number] for each in tables]))
    title = "Predicted values" if course.predicted_tables else f"Values in trial {course.recipe.trial}"
    return _chart("values", title, course, lines, is_share=False)


def _chart(kind: str, title: str, course: Course, lines: list[Line], is_share: bool) -> Chart:
    known = np.concatenate([[0.0], *(np.asarray(line.values) for line in lines)])
    low, high = np.nanmin(known), np.nanmax(known)
    ticker = MaxNLocator(5, steps=[1, 2, 2.5, 5, 10])
    levels = np.linspace(0, 1, 5) if is_share and high > 0.4 else ticker.tick_values(low, high if high > low else 1)

    def heights(values: ArrayLike) -> list[float | None]:
        shares = (np.asarray(values, float) - levels[0]) / (levels[-1] - levels[0])
        return [None if np.isnan(each) else round(each, 4) for each in shares.tolist()]

    def words(value: float) -> str:
        if np.isnan(value):
            return "–"
        return f"{value:.1%}" if is_share else f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"

    def drawn(line: Line) -> dict[str, Any]:
        texts = [words(each) for each in np.asarray(line.values)]
        for at, low in enumerate(np.asarray(line.lows)):
            texts[at] = f"{words(low)} to {texts[at]}"
        look = {"name": line.name, "style": line.style, "colour": line.colour}
        return look | {"ys": heights(line.values), "lows": heights(line.lows), "texts": texts}

    ticks = [f"{100 * each:.3g}%" if is_share else f"{each:,.5g}" for each in levels]
    return {
        "kind": kind,
        "title": title,
        "blocks": [each._asdict() for each in course.blocks],
        "episodes": course.episodes,
        "ticks": list(zip(heights(levels), ticks, strict=True)),
        "lines": [drawn(line) for line in lines],
    }
