import subprocess
import sys

import numpy as np
import pytest

from pursuit_mesa import Experiment, Learning, PursuitError, Rules
from pursuit_mesa.learning.registry import LEARNERS
from pursuit_mesa.support.names import TAKEN_NAMES
from pursuit_mesa.support.settings import Settings
from pursuit_mesa.training.online import Stopping


class Shape(Settings):
    width: int = 1
    height: int = 1


class Ring(Shape):
    hole: float = 0.5


class Picture(Settings):
    shape: Shape = Shape()
    learning: Learning = Learning()
    title: str = ""
    sizes: tuple[int, ...] = ()


@pytest.mark.parametrize(
    ("earlier", "later", "expected"),
    [
        ({"width": 5}, {"shape": Shape(width=6)}, {"width": 6}),
        ({"shape": Shape(width=6)}, {"width": 5}, {"width": 5}),
        ({"width": 5}, {"shape": Shape(height=2)}, {"width": 5, "height": 2}),
        ({"width": 5, "title": "a"}, {"shape": {"height": 2}}, {"width": 5, "height": 2, "title": "a"}),
        ({"width": 5}, {"shape": Shape(width=1)}, {}),
        ({"shape": Ring(width=5)}, {"height": 2}, {"width": 5, "height": 2, "hole": 0.5}),
        ({"shape": Ring()}, {"hole": 0.1}, {"hole": 0.1}),
        ({"leniency": 2}, {"learning": Learning(trace_decay=0.5)}, {"leniency": 2, "trace_decay": 0.5}),
        ({"leniency": 2}, {"learning": Learning(leniency=3)}, {"leniency": 3}),
    ],
)
def test_what_is_named_later_wins_and_the_rest_stays(earlier, later, expected):
    assert Picture(**earlier, **later).changed() == expected
    assert Picture(**earlier).replace(**later) == Picture(**earlier, **later)


def test_a_group_of_another_class_starts_afresh():
    assert Picture(shape=Ring(hole=0.1, width=3)).replace(shape=Shape(height=2)).shape == Shape(height=2)
    with pytest.raises(PursuitError, match="shape should be of type Shape or dict, not Learning"):
        Picture().replace(shape=Learning())


def test_settings_that_are_valid_only_together_may_come_from_a_group_and_a_keyword():
    assert Experiment(view=3).replace(rules=Rules(view=5), size=3, view=1).rules == Rules(size=3, view=1)


def test_numpys_values_become_pythons():
    picture = Picture(width=np.int64(3), sizes=np.arange(2), shared=np.False_, leniency=np.int8(2), title=np.str_("a"))
    assert repr(picture) == repr(Picture(width=3, sizes=(0, 1), shared=False, leniency=2, title="a"))


def test_no_learner_can_take_the_name_of_a_setting():
    own = {name for learner in LEARNERS.values() for name in learner.parameters}
    assert {*Experiment.flat_fields(), *Stopping.flat_fields()} - own <= TAKEN_NAMES


def test_every_built_in_learner_is_listed_before_any_training_is_imported():
    listing = "from pursuit_mesa import Learning; print(*Learning.choices('learner'))"
    assert sorted(subprocess.check_output([sys.executable, "-c", listing], text=True).split()) == sorted(LEARNERS)
