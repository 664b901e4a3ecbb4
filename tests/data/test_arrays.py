import numpy as np
import pytest
import reference

from pursuit_mesa import Rules, View, collect
from pursuit_mesa.data.observations import observation_of, observations_of
from pursuit_mesa.games.pursuit.views import views_of

TEAM = Rules(hunters=3, size=5, view=3, max_rounds=8, step_reward=-0.5, placement="random")
ENDS = ("success", "failure")


def marks(planes):
    """(plane, dx, dy) of each 1."""
    return {(plane, x - len(planes) // 2, y - len(planes) // 2) for x, y, plane in np.argwhere(planes).tolist()}


def marks_of(view):
    pairs = enumerate(zip(view[::2], view[1::2], strict=True))
    return {(2, 0, 0), *((min(other, 1), dx, dy) for other, (dx, dy) in pairs if dx is not None)}


def test_observations_by_hand():
    assert marks(observation_of(View((0, 1), (1, -1), (-1, 0)), TEAM)) == {(0, 0, 1), (1, 1, -1), (1, -1, 0), (2, 0, 0)}
    assert marks(observation_of(View(None, None, None), TEAM)) == {(2, 0, 0)}
    assert list(map(marks, observations_of(np.arange(len(views_of(TEAM))), TEAM))) == [
        marks_of(view.columns) for view in views_of(TEAM)
    ]


@pytest.mark.parametrize("rules", [TEAM, TEAM.replace(hunters=2, max_rounds=20)])
def test_each_hunters_moves_of_an_episode_are_one_trajectory(rules):
    batch = collect(rules, 40, rng=1)[::-1]
    assert set(batch.outcomes) == {"success", "failure", "timeout"}
    rows = sorted(reference.rows_of(batch.to_frame()), key=lambda row: (-row["episode"], row["hunter"]))
    arrays = batch.to_arrays()
    assert {len(each) for each in arrays.values()} == {len(rows)}
    for place, row in enumerate(rows):
        found, is_terminal = {name: each[place] for name, each in arrays.items()}, row["outcome"] in ENDS
        assert marks(found.pop("observations")) == marks_of(reference.view_in(row))
        next_marks = set() if is_terminal else marks_of(reference.view_in(row, "next_"))
        assert marks(found.pop("next_observations")) == next_marks
        assert found == {
            "actions": list(reference.STEP).index(row["action"]),
            "rewards": row["reward"],
            "terminals": is_terminal,
            "timeouts": row["outcome"] == "timeout",
            "episode": row["episode"],
            "hunter": row["hunter"],
        }
    changes = (np.diff(arrays["episode"], append=-1) != 0) | (np.diff(arrays["hunter"], append=-1) != 0)
    np.testing.assert_array_equal(arrays["terminals"] | arrays["timeouts"], changes)
    assert batch[:0].to_arrays()["observations"].shape == (0, 3, 3, 3)
