"""The notebooks' exercises, with their hints and solutions. Reading on gives the answers away.

Each exercise is a function that works out its answer with the library. The function's docstring explains the answer.
"""

import inspect
import math
from collections.abc import Callable
from dataclasses import astuple
from functools import cache
from itertools import combinations
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

import pursuit_mesa as pm


class Exercise(NamedTuple):
    solve: Callable[[], Any]
    hint: str
    within: float  # how far a number may be from the answer
    mistakes: dict[float, str]  # common wrong answers, each with a hint of its own


EXERCISES: dict[str, Exercise] = {}


def check(number: str, answer: Any) -> None:
    """Say whether an answer is right, and give a hint if it is not.

    Args:
        number: The exercise's number, such as "1.2".
        answer: Your answer.
    """
    exercise = _numbered(number)
    if answer is ...:
        print("Put your answer in place of the three dots, and run the cell again.")
    elif hint := _hint(exercise, answer):
        print(f'Not yet. {hint}\nIf you are stuck, run solution("{number}").')
    else:
        print("Right.", inspect.getdoc(exercise.solve))


def solution(number: str) -> None:
    """Show an exercise's answer, the reason for it, and the code that works it out.

    Args:
        number: The exercise's number, such as "1.2".
    """
    solve = _numbered(number).solve
    if not isinstance(answer := solve(), type):
        print(f"The answer is {answer if isinstance(answer, str) else f'{answer:.5g}'}.\n")
    source = inspect.getsource(solve)
    print(source[source.index("\ndef ") + 1 :])


def _numbered(number: str) -> Exercise:
    if str(number) not in EXERCISES:
        raise pm.PursuitError(f"there is no exercise {number}; there are {', '.join(EXERCISES)}")
    return EXERCISES[str(number)]


def _hint(exercise: Exercise, answer: Any) -> str:
    """Empty if the answer is right."""
    right = exercise.solve()
    if isinstance(right, type):
        return _hint_for_game(exercise, answer, right)
    if isinstance(right, str):
        return "" if str(answer).strip().upper() == right else exercise.hint
    if not isinstance(answer, Real):
        return "The answer is one number, without quotes."

    def is_near(number: float) -> bool:
        return math.isclose(answer, number, abs_tol=exercise.within)

    if is_near(right):
        return ""
    if 0 < right < 1 < answer and abs(answer / 100 - right) <= exercise.within:
        return "That looks like a percentage. Give a number from 0 to 1."
    return next((hint for mistake, hint in exercise.mistakes.items() if is_near(mistake)), exercise.hint)


def _hint_for_game(exercise: Exercise, answer: Any, right: type[pm.Game]) -> str:
    """Two games count as the same if they have the same views and actions, and random play scores alike in them."""
    is_class = isinstance(answer, type) and issubclass(answer, pm.Game)
    if not (is_class or isinstance(answer, pm.Game)):
        return f"The answer is your class, {right.__name__}."
    try:
        ours, theirs = right(), answer() if is_class else answer
        wanted, found = pm.evaluate(ours), pm.evaluate(theirs)
    except pm.PursuitError as error:
        return f"The library cannot play your game: {error}"
    if set(theirs.views) != set(ours.views) or set(theirs.actions) != set(ours.actions):
        return f"The views should be {list(ours.views)}, and the actions {ours.actions}. {exercise.hint}"
    if np.allclose(astuple(found), astuple(wanted)):
        return ""
    return f"Random play should give\n{wanted!r}, but in your game it gives\n{found!r}.\n{exercise.hint}"


def exercise(number: str, hint: str, within: float = 0.005, mistakes: dict[float, str] | None = None) -> Any:
    def add(solve: Callable[[], Any]) -> None:
        EXERCISES[number] = Exercise(cache(solve), hint, within, mistakes or {})

    return add


@exercise(
    "1.1",
    "The last move is worth 1. Each move before it is worth γ times the next one.",
    mistakes={0.0625: "You have discounted four times, but the last move's reward is not discounted."},
)
def first_move():
    """Three more moves follow the first, so it is worth 0.5³."""
    model = pm.MazeModel(gamma=0.5, episodes=1000, rng=0)
    model.run_model()
    return model.q_frame().set_index(["state", "action"]).loc[(0, "up"), "value"]


@exercise(
    "1.2",
    "The reward is 1, and no move follows the goal. The value moves a tenth of the way to that target.",
    mistakes={0.5: "The step is η times the error, and the error is the target minus the old value."},
)
def one_update():
    """The value becomes 0.4 + 0.1 · (1 − 0.4)."""
    model, right = pm.MazeModel(rng=0), pm.ACTIONS.index("right")
    model.learner.q[7, right] = 0.4
    for action in ("up", "right", "up", "right"):
        model.move(action)
    return model.learner.q[7, right]


@exercise(
    "2.1",
    "Hunter 2 has five actions. Try each of them with step_agent.",
    mistakes={0.25: "Staying put is an action too.", 0.5: "Some of hunter 2's actions do not end the episode."},
)
def chance_in_fig6():
    """Of hunter 2's five actions, only going right succeeds."""
    outcomes = []
    for action in pm.ACTIONS:
        model = pm.PursuitModel(start="fig6", rng=0)
        model.step_agent("up")
        model.step_agent(action)
        outcomes.append(model.outcome)
    return outcomes.count("success") / len(outcomes)


@exercise("2.2", "Draw the six pairs of the prey's four neighbouring cells. Which pairs lie opposite each other?")
def pairs_that_succeed():
    """Above with below succeeds, and so does left with right. Two in six is close to the 32.7% of random hunters."""
    neighbours = [(0, 1), (0, -1), (-1, 0), (1, 0)]
    return sum(first == (-x, -y) for first, (x, y) in combinations(neighbours, 2))


@exercise(
    "2.3",
    "If an episode succeeds with chance p, the first success takes 1 / p episodes on average.",
    within=5,
    mistakes={222.5: "That is one episode. Most episodes fail, and then play starts again."},
)
def rounds_to_a_success():
    """It is the rounds of an episode divided by the chance of success. The library calls it the capture time."""
    return pm.evaluate(pm.Rules()).capture_time


@exercise("3.1", "Look at evaluate(rules, tables['NP'].policy(tau=1)).timeout.", within=0.01)
def timeouts_when_warmer():
    """At a higher temperature the hunters sometimes pick a lesser action, and one such move breaks the chase."""
    return pm.evaluate(pm.Rules(), pm.Experiment().train("NP", 10_000).policy(tau=1)).timeout


@exercise("3.2", "PN needs 9,000 successes. What share of random episodes succeed?", within=600)
def episodes_to_collect():
    """PN needs 9,000 successes, and about one random episode in three succeeds. Most failures go unused."""
    return 9000 / pm.evaluate(pm.Rules()).success


@exercise("4.1", "To keep the mean of k numbers, move 1 / k of the way toward the k-th number.")
def power_of_the_mean():
    """With a step of 1 / visits, each value is the plain mean of all its targets so far."""
    targets = np.array([3.0, 8.0, 1.0, 6.0])

    def value_after(power):
        value = 0
        for visits, target in enumerate(targets, start=1):
            value += visits**-power * (target - value)
        return value

    return min(np.linspace(0, 2, 21), key=lambda power: abs(value_after(power) - targets.mean()))


@exercise("4.2", "PN and NP replay the same episodes. Does a sum depend on the order of its terms?")
def gap_when_adding():
    """A sum does not depend on the order of its terms, so both orders learn the same table."""
    rules = pm.Rules()
    batch, trainer = pm.collect(rules, 800, rng=0), pm.BatchTrainer(rules, learner="profit-sharing")
    pn, np_ = (pm.evaluate(rules, trainer.train(batch, order, 200)).success for order in ("PN", "NP"))
    return abs(round(pn - np_, 4))


@exercise(
    "5.1",
    "Each action's weight is exp(value / τ). Divide the best action's weight by the sum of all five weights.",
    mistakes={0.731: "There are four other actions, not one."},
)
def chance_of_the_best():
    """The weights are e, 1, 1, 1 and 1, so the chance is e / (e + 4). A lead of 1 would make it almost certain."""
    q = pm.QTable(pm.Rules())
    q.array[0] = [50.1, 50, 50, 50, 50]
    return q.policy().array[0, 0]


@exercise(
    "5.2",
    "A value changes only if its target is not 0. Which moves have such a target when their turn to be replayed comes?",
    mistakes={1: "Both hunters are paid."},
)
def values_after_one_success():
    """Only each hunter's last move has a target other than 0. Later episodes carry the reward back, move by move."""
    rules = pm.Rules()
    return np.count_nonzero(pm.BatchTrainer(rules).train(pm.collect(rules, 20, rng=0), "P", 1).array)


@exercise("6.1", "The bridge has two outcomes, and the path one. Check the chances, the rewards and the last place.")
def gorge():
    """Your game scores as ours does."""

    class Gorge(pm.Game):
        players = 1
        actions = ("bridge", "path")

        def start(self):
            return [(1.0, 0)]

        def observe(self, state, player):
            return state

        def step(self, state, player, action):
            if action == "bridge":
                return [(0.7, "success", 100), (0.3, "failure", -1)]
            return [(1.0, "success", 100)] if state == 2 else [(1.0, state + 1, 0)]

    return Gorge


def winner(game: pm.Game) -> str:
    return max(("PN", "NP"), key=lambda order: pm.evaluate(game, pm.predict(game, order, 10_000)).success)


@exercise("6.2", 'Answer "PN" or "NP". How risky does a bridge look to a learner that has lately seen only successes?')
def winner_in_the_gorge():
    """In the successes no bridge ever breaks, so NP takes the first bridge. PN has lately seen bridges break."""
    return winner(EXERCISES["6.1"].solve()())


@exercise("6.3", 'Answer "PN" or "NP". What does the best action pay in the episodes that fail?')
def winner_in_climbing():
    """In every failure the best action pays −30 or 0, because the partner chose another. So PN learns to avoid it."""
    return winner(pm.game_named("climbing")())
