import pandas as pd
import pytest
import reference
from hypothesis import given
from pandas.testing import assert_frame_equal
from strategies import any_rules, seeds

from pursuit_mesa import EpisodeBatch, PursuitError, Rules, collect
from pursuit_mesa.data import transitions_reader


@pytest.fixture(scope="module")
def frame(batch):
    return batch[:6].to_frame()


@given(any_rules(), seeds)
def test_every_row_obeys_the_second_implementation(rules, seed):
    for _, episode in collect(rules, 6, seed).to_frame().groupby("episode"):
        rows = reference.rows_of(episode)
        boards = [tuple((row[f"{who}_x"], row[f"{who}_y"]) for who in ("hunter1", "hunter2", "prey")) for row in rows]
        assert boards[0] == ((0, rules.size - 1), (rules.size - 1, 0), (rules.size // 2,) * 2)
        for place, (row, cells) in enumerate(zip(rows, boards, strict=True)):
            who, outcome = place % 2, rows[-1]["outcome"]
            assert (row["round"], row["hunter"]) == (place // 2 + 1, who + 1)
            assert tuple(row[name] for name in reference.VIEW) == reference.view(cells, who, rules)
            after = reference.moved(cells, who, row["action"], rules.size)
            options = [(after, reference.ending(after, who, rules))]
            if who == 1 and not options[0][1]:
                replies = [reference.moved(after, 2, each, rules.size) for each in reference.prey_moves(after, rules)]
                options = [(each, reference.ending(each, 2, rules)) for each in replies]
            if place + 1 < len(rows):
                assert (boards[place + 1], None) in options
            else:
                assert outcome in [ending or "timeout" for _, ending in options]
                assert outcome != "timeout" or len(rows) == 2 * rules.max_rounds
            next_view = tuple(row[f"next_{name}"] for name in reference.VIEW)
            if place + 2 < len(rows):
                assert (row["reward"], row["outcome"]) == (0, None)
                assert next_view == reference.view(boards[place + 2], who, rules)
            else:
                paid = {"success": 100, "failure": rules.failure_reward, "timeout": 0}[outcome]
                assert (row["reward"], row["outcome"]) == (paid, outcome)


@given(any_rules(), seeds)
def test_round_trip(rules, seed):
    frame = collect(rules, 12, seed).to_frame()
    assert_frame_equal(EpisodeBatch.from_frame(frame, rules).to_frame(), frame)


def test_round_trip_in_many_pieces(rules, batch, monkeypatch):
    monkeypatch.setattr(transitions_reader, "ROWS_AT_ONCE", 5000)
    frame = batch[:700].to_frame()
    assert len(frame) > 250_000
    assert_frame_equal(EpisodeBatch.from_frame(frame, rules).to_frame(), frame)


def test_storage_is_compact(batch):
    assert batch.nbytes / batch.transitions < 3.1


def test_selecting_and_joining(rules, batch):
    assert len(batch.positive) + len(batch.negative) + len(batch.timeouts) == 4000
    assert set(batch[:40].positive.to_frame()["outcome"].dropna()) == {"success"}
    other = collect(rules, 3, rng=5)
    joined = (batch[:2] + other).to_frame()
    assert joined["episode"].unique().tolist() == [0, 1, 2, 3, 4]
    expected = pd.concat([batch[:2].to_frame(), other.to_frame()], ignore_index=True)
    assert_frame_equal(joined.drop(columns="episode"), expected.drop(columns="episode"))
    assert [each.transitions for each in other] == other.to_frame().groupby("episode").size().tolist()
    assert batch[:0].to_frame().shape == (0, joined.shape[1])


def test_dropped_episodes_and_other_sortings(rules, batch, frame):
    kept = frame[frame["episode"].isin([1, 4])]
    for variant in (
        kept,
        kept.sample(frac=1, random_state=0),
        kept.set_index(["episode", "round"]),
        kept.set_index("episode"),
    ):
        assert_frame_equal(EpisodeBatch.from_frame(variant, rules).to_frame(), batch[[1, 4]].to_frame())
    assert len(EpisodeBatch.from_frame(frame[:0], rules)) == 0


def test_an_episode_under_way_is_left_out(rules, frame):
    assert len(EpisodeBatch.from_frame(frame[:-10], rules)) == 5


def test_any_missing_or_repeated_move_is_refused(rules, frame):
    second = frame.index[frame["episode"] == 1]
    for missing in ([0], [0, 1], [20], [20, 21], [-2], [-1], [-2, -1], [-4, -3, -2, -1]):
        with pytest.raises(PursuitError, match=r"row \d+: in episode 1, .*missing"):
            EpisodeBatch.from_frame(frame.drop(second[missing]), rules)
    with pytest.raises(PursuitError, match=r"row 9: .* appears twice"):
        EpisodeBatch.from_frame(pd.concat([frame, frame.loc[[9]]]), rules)


@pytest.mark.parametrize(
    ("change", "words"),
    [
        (lambda row: {"reward": 5}, "row 40: the reward is 5, but the rules pay 0"),
        (lambda row: {"action": "up" if row["action"] != "up" else "down"}, "row 41: .* cannot follow"),
        (lambda row: {"outcome": "timeout"}, "row 40: .* should hold the outcome"),
        (lambda row: {"hunter1_x": row["prey_x"], "hunter1_y": row["prey_y"]}, "row 40: two agents share a cell"),
        (lambda row: {f"{who}_x": (row[f"{who}_x"] + 1) % 7 for who in ("hunter1", "hunter2", "prey")}, "row 40"),
        (lambda row: {"next_prey_dx": 1, "next_prey_dy": 0, "next_partner_dx": 2, "next_partner_dy": 0}, "next view"),
        (lambda row: {"round": 2.5}, "row 40: round is '2.5'"),
    ],
)
def test_an_impossible_row_is_refused(rules, frame, change, words):
    wrong = frame.astype(object)
    for column, value in change(frame.loc[40]).items():
        wrong.loc[40, column] = value
    with pytest.raises(PursuitError, match=words):
        EpisodeBatch.from_frame(wrong, rules)


@pytest.mark.parametrize("other", [{"view": 3}, {"size": 9}, {"success": "corner"}, {"max_rounds": 5}])
def test_moves_that_other_rules_forbid_are_refused(frame, other):
    with pytest.raises(PursuitError, match=r"row \d+"):
        EpisodeBatch.from_frame(frame, Rules(**other))
