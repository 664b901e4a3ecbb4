"""Never regenerate the files in format1 and format2."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import reference

from pursuit_mesa import Learning, PursuitError, QTable, Rules, collect, load, save
from pursuit_mesa.data import stamps
from pursuit_mesa.files.formats import FORMATS
from pursuit_mesa.files.saved import stamped_frames
from pursuit_mesa.games.pursuit.prey import PREY
from pursuit_mesa.support.plugins import load_plugin
from pursuit_mesa.support.registry import REGISTRIES

HERE = Path(__file__).parent
SMALL = Rules(size=4, view=1, max_rounds=5)
PLUGIN = """
from pursuit_mesa import add_learner, add_prey

@add_prey
def Lazy(hunters):
    return [0.1, 0.1, 0.1, 0.1, 0.6]

@add_learner
def Mine(q, steps, settings, rate=1.125, visits=3, eager=True):
    pass
"""


@pytest.fixture
def unload(tmp_path):
    """Loads the plugin, and gives the function that forgets it."""

    def forget():
        PREY.pop("Lazy", None)
        REGISTRIES["learner"].pop("Mine", None)

    (tmp_path / "mine.py").write_text(PLUGIN)
    load_plugin(tmp_path / "mine.py")
    yield forget
    forget()


@pytest.mark.parametrize("kind", ["batch", "q", "policy"])
def test_what_format_1_held_is_written_as_it_was(kind, tmp_path):
    save(load(HERE / "format1" / f"{kind}.csv"), tmp_path / "again.csv")
    found, frozen = (
        pd.read_csv(each, dtype=str) for each in (tmp_path / "again.csv", HERE / "format1" / f"{kind}.csv")
    )
    pd.testing.assert_frame_equal(found, frozen, check_like=True)


@pytest.mark.parametrize("format_", FORMATS)
@pytest.mark.parametrize(
    ("rules", "learning", "version"),
    [
        ({"hunters": 2, "flee": "any"}, {"shared": False, "learner": "average", "m": 100}, 1),
        ({"hunters": 3}, {}, 2),
        ({"placement": "random"}, {}, 2),
        ({"step_reward": -0.125}, {}, 2),
        ({}, {"random_hunters": 1}, 2),
        ({}, {"m": 5, "epsilon": 0.5}, 2),
        ({}, {"learner": "traces"}, 2),
        ({}, {"learner": "lenient", "leniency": 7}, 2),
    ],
)
def test_format_2_is_written_only_where_it_is_needed(rules, learning, version, format_, tmp_path):
    q = QTable(SMALL.replace(**rules), Learning(**learning))
    save(q, path := tmp_path / f"q.{format_}")
    assert getattr(pd, f"read_{format_}")(path).iloc[0, -1] == version
    assert (load(path).rules, load(path).learning) == (q.rules, q.learning)


@pytest.mark.parametrize("format_", FORMATS)
def test_files_of_format_2_still_open(format_):
    rules = Rules(size=4, view=3, hunters=3, max_rounds=4, step_reward=-0.5, placement="random")
    batch, q, policy = (load(HERE / "format2" / f"{kind}.{format_}") for kind in ("batch", "q", "policy"))
    assert (batch.rules, batch.seed, batch.rounds.tolist()) == (rules, 9, [4, 4, 1, 2, 3, 2, 4, 4])
    assert (q.rules, q.seed) == (rules.replace(hunters=2), 9)
    assert q.learning == Learning(tau=0.5, random_hunters=1, learner="traces", trace_decay=0.25)
    np.testing.assert_array_equal(q.array.ravel(), np.arange(365) / 8)
    assert policy.at(((1, 0), None)).tolist() == [0.5, 0.25, 0.125, 0.125, 0]
    assert reference.rows_of(batch.to_frame()) == reference.rows_of(collect(rules, 8, 9).to_frame())


def test_format_2_refuses_a_missing_column_that_decides_the_result(tmp_path):
    frame = next(stamped_frames(QTable(SMALL.replace(placement="random"), Learning(random_hunters=1))))
    new_rules = ["rules_step_reward", "rules_hunters", "rules_placement"]
    for dropped in (
        *([name] for name in (*frame.filter(like="rules_"), "tau", "random_hunters")),
        new_rules,
        [*new_rules, "format_version"],
        [*new_rules, "stated_rules"],
        ["rules_placement", "stated_rules", "format_version"],
    ):
        frame.drop(columns=dropped).to_csv(tmp_path / "q.csv")
        with pytest.raises(PursuitError, match=f"(lacks|has no).* {dropped[0]}"):
            load(tmp_path / "q.csv")


def test_a_new_rule_needs_no_new_code(tmp_path, monkeypatch):
    class Later(Rules):
        walls: int = 0

    with monkeypatch.context() as patch:
        patch.setattr(stamps, "Rules", Later)
        for walls, version in ((0, 1), (3, 2)):
            save(QTable(Later(view=1, walls=walls)), tmp_path / "q.csv", force=True)
            assert pd.read_csv(tmp_path / "q.csv")["format_version"][0] == version
            assert load(tmp_path / "q.csv").rules.walls == walls
        assert load(HERE / "format2" / "q.csv").rules.walls == 0
    with pytest.raises(PursuitError, match="rules that are newer than this release"):
        load(tmp_path / "q.csv")


@pytest.mark.parametrize("format_", FORMATS)
def test_an_added_prey_is_named_with_its_plugin(format_, unload, tmp_path):
    batch = collect(SMALL.replace(flee="Lazy"), 5, rng=0)
    save(batch, path := tmp_path / f"a.{format_}")
    assert load(path).to_frame().equals(batch.to_frame())
    unload()
    with pytest.raises(PursuitError, match=r"flee = Lazy, a prey that is not loaded.* --plugin mine\.py "):
        load(path)


@pytest.mark.parametrize("format_", FORMATS)
def test_a_learners_parameters_load_without_its_plugin(format_, unload, tmp_path):
    learning = Learning(learner="Mine", visits=1000)
    save(QTable(SMALL, learning), path := tmp_path / f"q.{format_}")
    assert load(path).learning == learning
    unload()
    save(load(path), path, force=True)
    assert load(path).learning.learner == "Mine"
    assert repr(load(path).learning.learner_parameters) == "{'eager': True, 'rate': 1.125, 'visits': 1000}"
