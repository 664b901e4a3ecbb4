import io
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pandas.testing import assert_frame_equal
from strategies import any_rules, seeds

from pursuit_mesa import BatchTrainer, EpisodeBatch, PursuitError, QTable, Rules, collect, evaluate, load, save
from pursuit_mesa.files import saved, tables
from pursuit_mesa.support import atomic

RULES = Rules(size=5, view=3, flee="any", max_rounds=30, failure_reward=-2.5)
KINDS = ["batch", "q", "policy"]


@pytest.fixture(scope="module")
def things():
    batch = collect(RULES, 20, rng=9)
    q = BatchTrainer(RULES, tau=0.5, alpha=0.25).replay(batch)
    return {"batch": batch, "q": q, "policy": q.policy()}


def assert_same(found, expected):
    assert (type(found), found.rules, found.seed) == (type(expected), expected.rules, expected.seed)
    assert getattr(found, "learning", None) == getattr(expected, "learning", None)
    assert_frame_equal(found.to_frame(), expected.to_frame(), rtol=1e-12)


@given(any_rules(), seeds, st.booleans(), st.sampled_from(tables.FORMATS))
def test_round_trips_are_exact(rules, seed, shared, format_):
    batch = collect(rules, 10, seed)
    q = BatchTrainer(rules, shared=shared, tau=3).replay(batch)
    for thing in (batch, q, q.policy()):
        tables.write_table(saved.stamped_frames(thing), file := io.BytesIO(), format_)
        back = saved.read(io.BytesIO(file.getvalue()), "file", (type(thing),))
        assert_same(back, thing)
        assert_frame_equal(back.to_frame(), thing.to_frame(), check_exact=True)


@pytest.mark.parametrize("format_", tables.FORMATS)
def test_files_of_format_1_still_open(format_):
    batch, q, policy = (load(Path(__file__).parent / "format1" / f"{kind}.{format_}") for kind in KINDS)
    assert (batch.rules, batch.seed, q.learning.tau) == (RULES, 9, 0.5)
    assert (len(batch.positive), len(batch.negative), len(batch.timeouts), batch.transitions) == (1, 4, 5, 462)
    np.testing.assert_allclose(BatchTrainer(RULES, alpha=0.25).replay(batch).array, q.array)
    assert evaluate(RULES, policy).success == pytest.approx(evaluate(RULES, q).success)


@pytest.mark.parametrize("kind", KINDS)
def test_plain_pandas_reads_and_resaves(things, kind, tmp_path):
    save(things[kind], tmp_path / "a.parquet")
    frame = pd.read_parquet(tmp_path / "a.parquet")
    assert frame.iloc[-1][["format_version", "rules_flee", "seed"]].tolist() == [1, "any", 9]
    assert_frame_equal(frame[list(things[kind].to_frame())], things[kind].to_frame())
    frame[::-1].to_parquet(tmp_path / "b.parquet")
    assert_same(load(tmp_path / "b.parquet"), things[kind])


def floats(frame):
    return frame.astype(dict.fromkeys(frame.select_dtypes("integer"), float))


RESAVED = {
    "index column": lambda frame: frame.to_csv().encode(),
    "BOM and CRLF": lambda frame: frame.to_csv(index=False, lineterminator="\r\n").encode("utf-8-sig"),
    "semicolons, decimal commas": lambda frame: frame.to_csv(index=False, sep=";", decimal=",").encode(),
    "semicolons, decimal points": lambda frame: frame.to_csv(index=False, sep=";").encode(),
    "quoted decimal commas": lambda frame: frame.to_csv(index=False, decimal=",").encode(),
    "Unicode text": lambda frame: frame.to_csv(index=False, sep="\t").encode("utf-16"),
    "2.0 for 2": lambda frame: floats(frame).to_csv(index=False).encode(),
    "upper case": lambda frame: frame.to_csv(index=False).upper().encode(),
    "reordered": lambda frame: frame[sorted(frame)].to_csv(index=False).encode(),
    "empty rows": lambda frame: frame.to_csv(index=False).replace("\n", "\n\n,,,\n \n", 9).encode(),
    "title": lambda frame: f'Größe 5; "mine"\n\n{frame.to_csv(index=False)}'.encode("cp1252"),
    "title that names a column": lambda frame: f"sorted by prey_dx\n{frame.to_csv(index=False)}".encode(),
    "spaces": lambda frame: frame.to_csv(index=False).replace(",", " , ").encode(),
    "a column of notes": lambda frame: frame.assign(note="=1+1, or so").to_csv(index=False).encode(),
}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("variant", RESAVED)
def test_as_people_really_save_it(things, kind, variant, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_AT_ONCE", 300)
    save(things[kind], tmp_path / "clean.csv")
    (tmp_path / "resaved.csv").write_bytes(RESAVED[variant](pd.read_csv(tmp_path / "clean.csv")))
    assert_same(load(tmp_path / "resaved.csv"), things[kind])


def test_errors_give_the_line_in_the_file(things, tmp_path):
    frame = next(saved.stamped_frames(things["batch"]))
    frame.loc[3, "reward"] = 7
    (tmp_path / "a.csv").write_text("title\n" + frame.to_csv(index=False).replace("\n", "\n\n", 1))
    with pytest.raises(PursuitError, match=r"a\.csv: row 7: the reward is 7"):
        load(tmp_path / "a.csv")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("format_", tables.FORMATS)
def test_a_truncated_file_says_so(things, kind, format_, tmp_path):
    save(things[kind], path := tmp_path / f"a.{format_}")
    whole = path.read_bytes()
    a_line_short = whole.rfind(b"\n", 0, -1) + 1 if format_ == "csv" else 4
    for length in (a_line_short, *range(len(whole) - 90, len(whole) - 1, 7), len(whole) // 2 + 9):
        path.write_bytes(whole[:length])
        with pytest.raises(PursuitError, match="truncated"):
            load(path)


def test_newer_versions_and_other_kinds_of_file(things, tmp_path):
    next(saved.stamped_frames(things["q"])).assign(format_version=2).to_csv(tmp_path / "new.csv")
    with pytest.raises(PursuitError, match="format version 2, newer"):
        load(tmp_path / "new.csv")
    save(things["q"], tmp_path / "q.csv")
    with (tmp_path / "q.csv").open("rb") as file, pytest.raises(PursuitError, match=r"batch .* holds a Q-table"):
        saved.read(file, "q.csv", (EpisodeBatch,))
    for content, words in ((b"", "empty"), (b"\x89PNG\xff\x00" * 99, "not a batch"), (b"a,b\n1,2\n", "not a batch")):
        (tmp_path / "other.csv").write_bytes(content)
        with pytest.raises(PursuitError, match=words):
            load(tmp_path / "other.csv")


def test_rules_are_never_guessed(things, tmp_path):
    save(things["q"], tmp_path / "stamped.csv")
    other = RULES.replace(flee="straight")
    for attempt in (
        lambda: load(tmp_path / "stamped.csv", other),
        lambda: QTable.from_frame(pd.read_csv(tmp_path / "stamped.csv"), other),
    ):
        with pytest.raises(PursuitError, match="other rules: flee = any, not straight"):
            attempt()
    things["q"].to_frame().to_csv(tmp_path / "bare.csv")
    with pytest.raises(PursuitError, match="does not say what rules"):
        load(tmp_path / "bare.csv")
    np.testing.assert_array_equal(load(tmp_path / "bare.csv", RULES).array, things["q"].array)


def test_rows_of_other_rules_further_down_are_refused(things, tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "ROWS_AT_ONCE", 100)
    frame = next(saved.stamped_frames(things["batch"]))
    frame.loc[200:, "rules_max_rounds"] = 31
    frame.to_parquet(tmp_path / "a.parquet")
    with pytest.raises(PursuitError, match="max_rounds = 31, not 30"):
        load(tmp_path / "a.parquet")


@pytest.mark.parametrize(("separator", "written"), [(";", "2.000"), (";", "2,000"), (",", '"2,000"')])
def test_a_thousands_separator_is_not_misread(separator, written, tmp_path):
    text = next(saved.stamped_frames(QTable(Rules(view=1)))).to_csv(index=False, sep=separator)
    (tmp_path / "a.csv").write_text(re.sub(r"\b2000\b", written, text))
    with pytest.raises(PursuitError, match=r"max_rounds.*2[.,]000"):
        load(tmp_path / "a.csv")


def test_nothing_is_overwritten_without_force(things, tmp_path):
    (path := tmp_path / "a.csv").write_text("old")
    with pytest.raises(PursuitError, match="--force"):
        save(things["q"], path)
    assert path.read_text() == "old"
    save(things["q"], path, force=True)
    assert_same(load(path), things["q"])


def test_a_full_disk_leaves_the_old_files_whole(things, tmp_path, monkeypatch):
    def fill_up(path, content):
        if content == b"second":
            raise OSError(28, "No space left on device")
        write_bytes(path, content)

    def half_written(pieces, file, format_):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    (tmp_path / "a.csv").write_text("old")
    write_bytes = Path.write_bytes
    monkeypatch.setattr(Path, "write_bytes", fill_up)
    monkeypatch.setattr(saved, "write_table", half_written)
    with pytest.raises(OSError, match="No space"):
        save(things["q"], tmp_path / "a.csv", force=True)
    with pytest.raises(OSError, match="No space"):
        atomic.write_files(tmp_path, {"a.csv": b"first", "b.csv": b"second"}, force=True)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"a.csv": "old"}
