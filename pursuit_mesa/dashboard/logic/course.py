"""The course of one order's training: its values and its exact score after each number of episodes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from pursuit_mesa.analysis.prediction import Prediction
from pursuit_mesa.dashboard.logic.orders import Block, blocks_of, stops_of
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import is_small
from pursuit_mesa.dashboard.logic.views import named_views
from pursuit_mesa.dashboard.logic.words import plainly
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.engine.score import Score
from pursuit_mesa.support.errors import PursuitError

BAND_TRIALS = 8


@dataclass(frozen=True)
class Course:
    """Each list of tables or scores has an entry for each of `episodes`, or is empty while it is being found."""

    recipe: Recipe
    blocks: list[Block]
    episodes: list[int]  # of the last pass
    views: dict[str, str]  # that a menu offers
    tables: tuple[QTable, ...] = ()  # of the recipe's trial
    trials: tuple[list[Score], ...] = ()  # the recipe's first, and then others
    predicted_tables: tuple[QTable, ...] = ()
    predicted: tuple[Score, ...] = ()
    unpredicted: str = ""  # why there is no prediction


def course_of(recipe: Recipe) -> Iterator[Course]:
    """Yields a fuller course after each step, the quickest steps first."""
    blocks, is_quick = blocks_of(recipe.method, recipe.experiment), is_small(recipe.used.rules)
    course = Course(recipe, blocks, [0, *stops_of(blocks, is_quick)], named_views(recipe.used.rules))
    stops = [each + recipe.episodes * (recipe.used.learning.passes - 1) for each in course.episodes]

    def scores(tables: tuple[QTable, ...]) -> list[Score]:
        return [evaluate(recipe.used.scoring_rules, each.policy(recipe.used.evaluation_tau)) for each in tables]

    yield (course := replace(course, tables=_tables(recipe, stops)))
    try:
        yield (course := replace(course, predicted_tables=_predicted_tables(recipe, stops)))
    except PursuitError as error:
        course = replace(course, unpredicted=plainly(error))
    yield (course := replace(course, predicted=tuple(scores(course.predicted_tables))))
    yield (course := replace(course, trials=(scores(course.tables),)))
    others = [each for each in range(BAND_TRIALS) if each != recipe.trial][: BAND_TRIALS - 1 if is_quick else 2]
    for trial in others:
        tables = _tables(replace(recipe, trial=trial), stops, keep_episodes=False)
        yield (course := replace(course, trials=(*course.trials, scores(tables))))


def _tables(recipe: Recipe, stops: list[int], keep_episodes: bool = True) -> tuple[QTable, ...]:
    found = {0: QTable(recipe.used.rules, recipe.used.learning)}
    for snapshot in recipe.new_trial(keep_episodes).snapshots(recipe.run, [each for each in stops if each]):
        if snapshot.episodes in stops and isinstance(snapshot.table, QTable):
            found[snapshot.episodes] = snapshot.table.copy()
    return tuple(found[each] for each in stops)


def _predicted_tables(recipe: Recipe, stops: list[int]) -> tuple[QTable, ...]:
    run = recipe.run.effective()
    collector = recipe.experiment.trial(recipe.trial).collector(run)
    return tuple(
        q for _, q in Prediction(run.rules, run.method, run.episodes, run.learning, policy=collector).tables(stops)
    )
