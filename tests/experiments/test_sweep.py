import json
import shutil
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from pandas.testing import assert_frame_equal

from pursuit_mesa import Experiment, PursuitError, Rules, Study, add_learner, add_order, run_experiment, sweep
from pursuit_mesa.experiments import supply
from pursuit_mesa.learning.learners import added_learners
from pursuit_mesa.training.orders import added_orders

ROOT = Path(__file__).parents[2]
TOML = """title = "Größe $x^$ <b>"
trials = 3
[settings]
episodes = 40
evaluation_episodes = 10
[sweep]
order = ["PN", "NP"]
failure_reward = [0, -10]
view = [3, 5]
flee = ["straight", "any"]
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    (path := tmp_path_factory.mktemp("study") / "study.toml").write_text(TOML, "utf-8")
    return Study.load(path)


@pytest.fixture(scope="module")
def done(study, tmp_path_factory):
    sweep(study, folder := tmp_path_factory.mktemp("done"), workers=1)
    return folder


def test_one_tidy_table_that_agrees_with_an_experiment(done):
    table = pd.read_csv(done / "results.csv")
    assert len(table) == len(table.drop_duplicates(["method", "failure_reward", "view", "flee", "trial"])) == 48
    rules = Rules(view=3, failure_reward=-10, flee="any")
    alone = run_experiment(Experiment(rules=rules, methods=["NP"], budgets=[40], trials=3, evaluation_episodes=10))
    swept = table.query("method == 'NP' and view == 3 and failure_reward == -10 and flee == 'any'")
    assert_frame_equal(swept.reset_index(drop=True), alone.trials, check_exact=True)
    assert (done / "plot1.png").read_bytes().startswith(b"\x89PNG")


def test_runs_share_their_episodes(study, tmp_path, monkeypatch):
    calls, collect = [], supply.collect
    monkeypatch.setattr(supply, "collect", lambda *arguments: calls.append(arguments) or collect(*arguments))
    sweep(study, tmp_path, workers=2)
    assert len(calls) == 2 * 3  # one for each way to flee in each trial


def test_resuming_after_an_interruption_and_a_torn_line(study, done, tmp_path):
    def interrupt(finished, total):
        if finished >= 16:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep(study, tmp_path, progress=interrupt)
    with (tmp_path / "runs.jsonl").open("a") as journal:
        journal.write('[{"run": 3, "tri')
    seen = []
    sweep(study, tmp_path, workers=9, progress=lambda *counts: seen.append(counts))
    assert (seen[0], seen[-1]) == ((16, 48), (48, 48))
    assert (tmp_path / "results.csv").read_bytes() == (done / "results.csv").read_bytes()


def test_folders_that_are_not_this_studys_are_left_alone(study, done, tmp_path):
    before = {path: path.read_bytes() for path in done.glob("[!.]*")}
    for other in (study.replace(seed=1), study.replace(trials=4), study.replace(settings={"episodes": 41})):
        with pytest.raises(PursuitError, match="holds another study"):
            sweep(other, done)
    with FileLock(done / ".lock"), pytest.raises(PursuitError, match="another sweep is running"):
        sweep(study, done)
    assert {path: path.read_bytes() for path in done.glob("[!.]*")} == before
    (tmp_path / "results.csv").write_text("mine")
    with pytest.raises(PursuitError, match="holds other files"):
        sweep(study, tmp_path)


def test_running_again_keeps_a_users_edits(study, done, tmp_path):
    shutil.copytree(done, tmp_path, dirs_exist_ok=True)
    (tmp_path / "results.csv").write_text("edited")
    assert len(sweep(study, tmp_path).table) == 48
    assert (tmp_path / "results.csv").read_text() == "edited"


def test_a_folder_of_format_1_still_resumes(tmp_path):
    shutil.copytree(ROOT / "tests/data/format1/sweep", tmp_path, dirs_exist_ok=True)
    stored = [row for line in (tmp_path / "runs.jsonl").read_text().splitlines() for row in json.loads(line)]
    table = sweep(Study(**json.loads((tmp_path / "study.json").read_text())["study"]), tmp_path).table
    assert (len(stored), len(table)) == (2, 4)
    assert {row["steps"] for row in stored} < set(table["steps"])


def test_a_changed_order_is_another_study(tmp_path, monkeypatch):
    study = Study(trials=1, settings={"episodes": 10, "evaluation_episodes": 1}, sweep={"order": "mine"})
    monkeypatch.setitem(added_orders, "mine", lambda positive, negative, rng: positive[:3])
    sweep(study, tmp_path)
    monkeypatch.setitem(added_orders, "mine", lambda positive, negative, rng: positive[:3])
    sweep(study, tmp_path)
    monkeypatch.setitem(added_orders, "mine", lambda positive, negative, rng: positive[:4])
    with pytest.raises(PursuitError, match="another study"):
        sweep(study, tmp_path)


def test_claims_are_judged_for_each_reading(tmp_path):
    grid = {"shared": [True, False], "method": ["QL", "P", "N", "PN", "NP"]}
    results = sweep(Study(trials=2, settings={"episodes": 20, "evaluation_episodes": 1}, sweep=grid), tmp_path)
    assert results.claims.groupby("shared")["claim"].nunique().tolist() == [7, 7]
    assert (tmp_path / "claims.png").exists()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_study_files_saved_on_windows(study, tmp_path, encoding):
    (tmp_path / "s.toml").write_text(TOML, encoding, newline="\r\n")
    assert Study.load(tmp_path / "s.toml").runs() == study.runs()


def test_a_title_is_read_as_written(tmp_path):
    (tmp_path / "s.toml").write_text(TOML.replace("Größe", "Vedo 👩‍🔧 ✅"), "utf-8")
    assert Study.load(tmp_path / "s.toml").title == "Vedo 👩‍🔧 ✅ $x^$ <b>"


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("failure_reward", "failure_rewrad", "'failure_rewrad' .*did you mean 'failure_reward'"),
        ("trials", "trails", "'trails' .*did you mean 'trials'"),
        ("[sweep]", "[sweeps]", "'sweeps' .*did you mean 'sweep'"),
        ("[3, 5]", "[3, 4]", "view = 4"),
        ("[3, 5]", "[]", "view has no values"),
        ("[3, 5]", "[3, 5", "line"),
        ("[3, 5]", f"[3, 5]\nalpha = {[0.1] * 100}\ntau = {[1] * 100}", "480,000 runs"),
    ],
)
def test_bad_study_files(tmp_path, old, new, words):
    (tmp_path / "s.toml").write_text(TOML.replace(old, new), "utf-8")
    with pytest.raises(PursuitError, match=f"s.toml: .*{words}"):
        Study.load(tmp_path / "s.toml")


@pytest.mark.parametrize("name", ["readings", "rewards", "learners", "chase"])
def test_the_shipped_studies_are_possible(name):
    study = Study.load(ROOT / "studies" / f"{name}.toml")
    assert study.trials >= 20
    assert supply.Demand.of(study.runs()).positive >= 9000


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path, monkeypatch):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    monkeypatch.setitem(added_orders, "reverse", None)
    monkeypatch.setitem(added_learners, "rewards_only", None)

    @add_order
    def reverse(positive, negative, rng):
        return (positive + negative)[::-1]

    @add_learner
    def rewards_only(q, steps, settings):
        for step in steps:
            q[step.row, step.action] += settings.alpha * step.reward

    grid = {"order": ["PN", "reverse", "QL"], "learner": ["forward", "rewards_only"]}
    study, killed = Study(trials=12, settings={"episodes": 500}, sweep=grid), []
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)

        def kill_midway(finished, total):
            if finished >= 12 and not killed:
                killed.append(finished)
                victim.kill()

        sweep(study, tmp_path / "cluster", scheduler=cluster.scheduler_address, progress=kill_midway)
        assert killed[0] < 72
        assert not victim.is_running()
    sweep(study, tmp_path / "local")
    assert (tmp_path / "cluster/results.csv").read_bytes() == (tmp_path / "local/results.csv").read_bytes()
