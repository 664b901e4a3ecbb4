"""Compose: make an order of replay by hand, and see what it teaches."""

import json
from functools import partial

import solara

from pursuit_mesa.dashboard.logic.charts import CURVES, Chart, score_chart, values_chart
from pursuit_mesa.dashboard.logic.course import Course
from pursuit_mesa.dashboard.logic.orders import MAX_BLOCKS, PRESETS, blocks_of
from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.dashboard.logic.words import explained
from pursuit_mesa.dashboard.state.background import Reply
from pursuit_mesa.dashboard.state.composer import FIRST_ORDER, REFERENCES, Composer
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import Button, FormFields, Strip, alert, box, busy, pick_menu, show, text
from pursuit_mesa.engine.score import Score


@solara.component
def Compose(lab: Lab) -> None:
    composer = lab.composer
    text(
        "Make your own order of replay. Drag a block to move it, or its right edge to resize it. "
        "How few late failures are enough to keep the score high?",
        "intro",
    )
    with box("compose"):
        with box("line", "tools", "presets"):
            for order in PRESETS[:3]:
                Button(explained(order), partial(composer.edit, order))
            FormFields(composer.form, composer.changed.fire)
        CurrentScore(composer)
        Blocks(lab)
        Tried(lab)


def _score(composer: Composer) -> Reply[Score]:
    composer.changed.watch()
    return composer.scores.ask(composer.recipe(composer.order))


@solara.component
def CurrentScore(composer: Composer) -> None:
    """The score before stays, dimmed and under its own name, until the next is found."""
    reply, latest = _score(composer), composer.scores.latest
    with box("current-score", stale=reply.busy):
        alert(composer.alert or reply.error)
        if latest and not reply.error:
            (recipe,), score = latest
            assert isinstance(recipe, Recipe)
            show(
                "score",
                title=recipe.method,
                about=recipe.meaning,
                score=score,
                with_reward=not recipe.has_board,
            )
            text(
                f"Exact, for trial {recipe.trial} of seed {recipe.experiment.seed}; {recipe.used.departures()}",
                "origin",
            )
        else:
            busy(reply.busy, "Collecting episodes…")


@solara.component
def Blocks(lab: Lab) -> None:
    composer = lab.composer
    scored, recipe = _score(composer), composer.recipe(composer.order)
    if scored.value and not composer.is_dragging:  # the score comes first
        reply = composer.courses.ask(recipe)
    else:
        reply = Reply(busy=not scored.error)
        composer.courses.cancel()
    course = composer.courses.latest[1] if composer.courses.latest and not (scored.error or reply.error) else None
    blocks = [each._asdict() for each in blocks_of(composer.order, recipe.experiment)]
    with box("blocks"):
        Strip(
            order={"blocks": blocks, "edits": composer.edits, "busy": scored.busy, "most": MAX_BLOCKS},
            charts=json.dumps(
                [each | {"stale": course.recipe != recipe} for each in _charts(lab, course)] if course else []
            ),
            event_edit=lambda sent: composer.edit(*sent),
        )
        with box("line", "tools", "chart-menus"):
            if course:
                pick_menu(lab, "curve", list(CURVES), name=CURVES.__getitem__)
                pick_menu(lab, "values in", list(course.views), name=course.views.__getitem__)
                if len(players := _players(course.recipe)) > 1:
                    pick_menu(lab, "of player", players)
            busy(reply.busy, "Filling in…", "filling")
        alert(reply.error)
        text(_note(course) if course else "", "muted", "course-note")
        text(
            "Keys, on a block: ← → resize, Shift ← → move, Space changes the class, Delete removes",
            "muted",
            "keys",
        )


@solara.component
def Tried(lab: Lab) -> None:
    """Follows the current score, so that nothing else is worked out or drawn before it."""
    composer = lab.composer
    if _score(composer).busy or composer.is_dragging:
        composer.listed.cancel()
    else:
        composer.listed.ask(composer.recipe(FIRST_ORDER), *REFERENCES, *reversed(composer.tried))
    with box("tried"):
        text("Orders tried", tag="h3")
        for recipe, score in composer.listed.latest[1] if composer.listed.latest else ():
            TriedOrder(lab, recipe, score, recipe.method == composer.order).key(recipe.method)
        text("Run repeats an order over many trials, beside PN and NP at the same budget.", "muted")


@solara.component
def TriedOrder(lab: Lab, recipe: Recipe, score: Score | None, is_current: bool) -> None:
    """Its buttons ask for the recipe again, as equal recipes may differ in settings that only Run uses."""
    composer, order = lab.composer, recipe.method
    with box("row", current=is_current):
        with box("line"):
            Button(order, partial(composer.edit, order), "name")
            text(f"{recipe.meaning}; {recipe.episodes:,} episodes" if order in PRESETS else recipe.meaning, "muted")
        with box("line", "outcome"):
            show("score", score=score, brief=True)
            Button("Watch", lambda: lab.look_at("Watch", composer.recipe(order)))
            Button("Inspect", lambda: lab.look_at("Inspect", composer.recipe(order)))
            Button("Run", lambda: _run(lab, composer.recipe(order)))


def _run(lab: Lab, recipe: Recipe) -> None:
    lab.propose(recipe.experiment.replace(methods=(recipe.method, *REFERENCES), budgets=(recipe.episodes,)))


def _players(recipe: Recipe) -> list[str]:
    """Those whose tables differ."""
    learning = recipe.used.learning
    return [
        str(each + 1) for each in range(1 if learning.shared else recipe.used.rules.players - learning.random_hunters)
    ]


def _charts(lab: Lab, course: Course) -> list[Chart]:
    rules, table = course.recipe.used.rules, course.tables[0]
    view, player = (
        int(lab.picked("values in", list(course.views))),
        int(lab.picked("of player", _players(course.recipe))) - 1,
    )
    row = view + (0 if table.shared else player * len(table.views))
    return [score_chart(course, lab.picked("curve", list(CURVES))), values_chart(course, row, rules.actions)]


def _note(course: Course) -> str:
    passes = course.recipe.used.learning.passes
    lines = "Thick lines are predicted, without drawing any episode. Thin lines are this trial's."
    note = f"There is no prediction here: {course.unpredicted}." if course.unpredicted else lines
    return f"{note} The charts show the last of {passes} passes." if passes > 1 else note
