"""The order on the Compose page, and those tried before it."""

from functools import lru_cache

from pydantic import Field

from pursuit_mesa.dashboard.logic.course import Course, course_of
from pursuit_mesa.dashboard.logic.orders import blocks_of, recipe_of
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.trained import Trained
from pursuit_mesa.dashboard.logic.words import plainly
from pursuit_mesa.dashboard.state.background import Answers
from pursuit_mesa.dashboard.state.form import Form
from pursuit_mesa.dashboard.state.signals import Signal
from pursuit_mesa.engine.score import Score
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_TRIALS
from pursuit_mesa.support.settings import Settings

FIRST_ORDER = "PN"
REFERENCES = ("PN", "NP")  # that the list always shows
MAX_TRIED = 12


class Composing(Settings):
    trial: int = Field(0, ge=0, lt=MAX_TRIALS)
    """Each trial collects other episodes to replay."""


class Composer:
    def __init__(self, settings: Form[Experiment]) -> None:
        self.settings, self.form = settings, Form(Composing())
        self.changed, self.settled = Signal(), Signal()  # at every edit; and at all but those in the middle of a drag
        self.order, self.alert, self.edits, self.is_dragging = FIRST_ORDER, "", 0, False
        self.tried: tuple[str, ...] = ()  # the newest last
        self.scores: Answers[Score] = Answers(score_of)
        self.courses: Answers[Course] = Answers(course_of, keep=1)
        self.listed: Answers[list[tuple[Recipe, Score | None]]] = Answers(_score_all, keep=0)

    def recipe(self, order: str) -> Recipe:
        return recipe_of(order, self.settings.value, self.form.value.trial)

    def choose(self, order: str, is_final: bool = True) -> None:
        blocks_of(order, self.settings.value)  # which refuses what is no order
        self.order, self.is_dragging = order, not is_final
        if is_final and order not in (*REFERENCES, *self.tried):
            self.tried = (*self.tried, order)[-MAX_TRIED:]

    def edit(self, order: str, edits: int | None = None, is_final: bool = True) -> None:
        """`edits` counts the strip's changes, so that the strip can tell the answer to its latest."""
        self.edits, self.alert = edits or self.edits, ""
        try:
            self.choose(order, is_final)
        except PursuitError as error:
            self.alert, self.is_dragging = plainly(error), False
        self.changed.fire()
        if is_final:
            self.settled.fire()


@lru_cache(maxsize=256)
def score_of(recipe: Recipe) -> Score:
    return Trained(recipe).score


def _score_all(like: Recipe, *orders: str) -> list[tuple[Recipe, Score | None]]:
    """Orders under one recipe's settings and trial. One that is refused has no score, and choosing it shows why."""
    rows: list[tuple[Recipe, Score | None]] = []
    for recipe in (recipe_of(order, like.experiment, like.trial) for order in orders):
        try:
            rows.append((recipe, score_of(recipe)))
        except PursuitError:
            rows.append((recipe, None))
    return rows
