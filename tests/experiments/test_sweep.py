import json
import shutil
import subprocess
import sys
import time
from contextlib import ExitStack
from pathlib import Path

import pandas as pd
import pytest
from filelock import FileLock
from pandas.testing import assert_frame_equal

from pursuit_mesa import (
    Experiment,
    Learning,
    PursuitError,
    Rules,
    Study,
    add_learner,
    add_order,
    add_prey,
    load_plugin,
    load_results,
    run_experiment,
    sweep,
)
from pursuit_mesa.experiments import collecting
from pursuit_mesa.experiments.folders import require_room_for_results
from pursuit_mesa.experiments.run import require_possible
from pursuit_mesa.figures.render import _installed_fallbacks, render
from pursuit_mesa.learning.registry import LEARNERS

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
    assert_frame_equal(swept.reset_index(drop=True), alone.trials, rtol=1e-14, check_dtype=False)
    assert (done / "plot1.png").read_bytes().startswith(b"\x89PNG")


def test_runs_share_their_episodes(study, tmp_path, monkeypatch):
    calls, collect = [], collecting.collect
    monkeypatch.setattr(collecting, "collect", lambda *arguments: calls.append(arguments) or collect(*arguments))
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


def test_a_folder_of_format_1_still_opens_and_resumes_with_the_measures_it_lacks(tmp_path):
    shutil.copytree(ROOT / "tests/data/format1/sweep", tmp_path, dirs_exist_ok=True)
    (tmp_path / "results.csv").write_text("edited")
    stored = [row["steps"] for line in (tmp_path / "runs.jsonl").read_text().splitlines() for row in json.loads(line)]
    before = load_results(tmp_path)
    assert before.table["steps"].tolist() == stored
    assert before.table["capture_time"].isna().all()
    table = sweep(before.study, tmp_path).table
    assert table.query("trial == 0")["steps"].tolist() == pytest.approx(stored, rel=1e-8)
    assert (len(table), pd.read_csv(tmp_path / "results.csv")["capture_time"].count()) == (4, 4)
    assert (tmp_path / "earlier1/results.csv").read_text() == "edited"


def test_the_list_of_runs_stays_as_released(tmp_path):
    """The first release gave this study this fingerprint, and six places of which three are alike for QL."""
    study = Study(
        trials=1,
        settings={"episodes": 10},
        sweep=[
            {"learner": ["forward", "backward", "fitted"], "order": ["QL", "PN"]},
            {"order": "QL", "evaluation_rounds": 2000},
        ],
    )
    results = sweep(study, tmp_path)
    assert json.loads((tmp_path / "study.json").read_text())["fingerprint"].startswith("b311a730218ede73")
    assert results.table[["method", "learner"]].fillna("").to_numpy().tolist() == [
        ["QL", ""],
        ["PN", "forward"],
        ["PN", "backward"],
        ["PN", "fitted"],
    ]
    assert results.summary["trials"].unique().tolist() == [1]
    assert results.compare("PN", "QL")["learner"].unique().tolist() == ["forward", "backward", "fitted"]


PLUGIN = """from pursuit_mesa import add_order
KEEP = 3
def first(batch):
    return batch[:KEEP]
@add_order
def mine(positive, negative, rng):
    return first(positive)
"""


@pytest.fixture
def sweep_with(tmp_path):
    def run(plugin, **options):
        (tmp_path / "mine.py").write_text(plugin)
        load_plugin(tmp_path / "mine.py")
        study = Study(trials=4, settings={"episodes": 10, "evaluation_episodes": 1}, sweep={"order": ["P", "mine"]})
        return sweep(study, tmp_path / "out", workers=1, **options).table

    return run


def test_runs_of_code_that_has_changed_are_never_reported(sweep_with):
    def stop(done, total):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sweep_with(PLUGIN.replace("3", "9"), progress=stop)
    assert_frame_equal(sweep_with(PLUGIN), sweep_with(PLUGIN))
    for changed in (PLUGIN.replace("3", "4"), PLUGIN.replace("[:KEEP]", "[KEEP:]")):
        with pytest.raises(PursuitError, match="runs of mine, whose code has changed"):
            sweep_with(changed)


def test_the_folder_serves_again_once_a_failing_plugin_is_fixed(sweep_with, tmp_path):
    fails_later = PLUGIN.replace(
        "    return batch[:KEEP]", "    first.calls += 1\n    return batch[: 9 // (first.calls < 4)]"
    )
    with pytest.raises(PursuitError, match=r"mine\.py, line 5: ZeroDivisionError"):
        sweep_with(fails_later + "first.calls = 0")
    assert len(load_results(tmp_path / "out").table) == 4
    fixed = sweep_with(PLUGIN)
    shutil.rmtree(tmp_path / "out")
    assert_frame_equal(fixed, sweep_with(PLUGIN))


def test_a_full_disk_names_the_journal_and_loses_no_finished_run(study, done, tmp_path, monkeypatch):
    def fill_up(finished, total):
        if finished == 16:
            monkeypatch.setattr("os.fsync", lambda file: (_ for _ in ()).throw(OSError(28, "No space left on device")))

    with pytest.raises(OSError, match=r"No space left on device: .*runs\.jsonl"):
        sweep(study, tmp_path, workers=1, progress=fill_up)
    monkeypatch.undo()
    sweep(study, tmp_path)
    assert (tmp_path / "results.csv").read_bytes() == (done / "results.csv").read_bytes()


@pytest.mark.slow
def test_distances_are_ranked_on_one_seed_and_reported_on_another(tmp_path):
    grid = {"preset": ["literal", "fit"], "order": ["P", "PN", "NP"], "episodes": [1000, 2000, 5000, 10_000]}
    results = sweep(Study(trials=2, holdout_seed=1, settings={"evaluation_episodes": 1}, sweep=grid), tmp_path)
    closest = pd.read_csv(tmp_path / "distance.csv").iloc[0]
    assert closest[["success_rule", "random_hunters", "unit", "note"]].tolist() == ["corner", 1, "moves", "closest"]
    for prefix, seed in (("", 0), ("holdout_", 1)):
        alone = run_experiment(
            Experiment(preset="fit", methods=grid["order"], trials=2, seed=seed, evaluation_episodes=1)
        )
        assert closest[[f"{prefix}points", f"{prefix}log_ratio"]].tolist() == pytest.approx(list(alone.distance))
    assert results.notes()[-1].startswith("Closest to the paper's orders: the fit")
    assert_frame_equal(load_results(tmp_path).distances, results.distances)


@pytest.mark.filterwarnings("error:Glyph")
def test_a_japanese_title_has_all_its_glyphs(tmp_path):
    """Matplotlib warns of each one that it lacks."""
    if not _installed_fallbacks():
        pytest.skip("no Japanese font is installed")
    figure = sweep(Study(title="追跡問題の順序", trials=1, sweep={"episodes": 5}), tmp_path).plots()["plot1.png"]
    assert render(figure).startswith(b"\x89PNG")
    assert len(figure.texts[0].get_fontfamily()) > 1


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
        ("episodes = 40", "episodes = 1.000", "episodes = '1.000' .* ambiguous"),
        ("trials = 3", "trials = 1.000", "trials = '1.000' .* ambiguous"),
        ("[3, 5]", "[]", "view has no values"),
        ("[3, 5]", "[3, 5", "line"),
        ("[3, 5]", f"[3, 5]\nalpha = {[0.1] * 100}\ntau = {[1] * 100}", "480,000 runs"),
    ],
)
def test_bad_study_files(tmp_path, old, new, words):
    (tmp_path / "s.toml").write_text(TOML.replace(old, new), "utf-8")
    with pytest.raises(PursuitError, match=f"s.toml: .*{words}"):
        Study.load(tmp_path / "s.toml")


@pytest.mark.parametrize("path", sorted((ROOT / "studies").glob("*.toml")), ids=lambda path: path.stem)
def test_the_shipped_studies_are_possible(path):
    if (plugin := path.with_suffix(".py")).exists():
        load_plugin(plugin)
    study = Study.load(path)
    require_possible(study.runs())
    assert study.trials >= 10


@pytest.mark.slow
@pytest.mark.cluster
@pytest.mark.filterwarnings("ignore::ResourceWarning", "ignore::pytest.PytestUnraisableExceptionWarning")
def test_a_cluster_that_loses_a_worker_gives_the_same_table(tmp_path):
    distributed, psutil = pytest.importorskip("distributed"), pytest.importorskip("psutil")
    add_prey(lambda hunters: [0.1, 0.1, 0.1, 0.1, 0.6], name="lazy", reach=0)

    @add_order
    def reverse(positive, negative, rng):
        return (positive + negative)[::-1]

    @add_learner
    def rewards_only(q, steps, settings):
        for step in steps:
            q[step.row, step.action] += settings.alpha * step.reward

    grid = {"order": ["PN", "reverse", "QL"], "learner": ["forward", "rewards_only"]}
    study, killed = Study(trials=12, settings={"episodes": 500, "flee": "lazy"}, sweep=grid), []
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as cluster:
        victim = psutil.Process(next(iter(cluster.workers.values())).pid)

        def kill_midway(finished, total):
            if finished >= 12 and not killed:
                killed.append(finished)
                victim.kill()

        sweep(study, tmp_path / "cluster", scheduler=cluster.scheduler_address, progress=kill_midway)
        assert killed[0] < 60
        assert not victim.is_running()
    sweep(study, tmp_path / "local")
    assert (tmp_path / "cluster/results.csv").read_bytes() == (tmp_path / "local/results.csv").read_bytes()


@pytest.mark.slow
@pytest.mark.cluster
def test_a_cluster_without_workers_or_whose_scheduler_is_killed(tmp_path):
    pytest.importorskip("distributed")
    (tmp_path / "s.toml").write_text('trials = 500\n[sweep]\norder = "PN"\nepisodes = 1000')
    local = [
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        "at.json",
    ]
    with ExitStack() as stack:

        def start(*arguments, stderr=subprocess.DEVNULL):
            process = subprocess.Popen([sys.executable, *arguments], cwd=tmp_path, stderr=stderr, text=True)
            stack.callback(stack.enter_context(process).kill)
            return process

        def wait_for(name, process):
            while not ((tmp_path / name).exists() and (tmp_path / name).stat().st_size):
                assert process.poll() is None
                time.sleep(0.1)

        wait_for("at.json", scheduler := start("-m", "dask", "scheduler", "--port", "0", *local))
        line = [
            "sweep",
            "s.toml",
            "--out",
            "out",
            "--scheduler",
            json.loads((tmp_path / "at.json").read_text())["address"],
        ]
        impatient = "from pursuit_mesa.experiments import cluster; cluster.PATIENCE = 1"
        impatient += "; from pursuit_mesa.__main__ import main; main()"
        said = start("-c", impatient, *line, stderr=subprocess.PIPE).communicate()[1]
        assert "has had no workers" in said.splitlines()[-1]
        start("-m", "dask", "worker", "--nthreads", "1", "--no-nanny", *local)
        wait_for("out/runs.jsonl", client := start("-m", "pursuit_mesa", *line, stderr=subprocess.PIPE))
        scheduler.kill()
        said = client.communicate()[1]
    assert "has gone away; finished runs are kept" in said.splitlines()[-1]
    assert "Traceback" not in said
    assert 1 <= len(load_results(tmp_path / "out").table) < 500


def test_comparisons_and_distances_go_by_the_settings_that_are_used(tmp_path):
    grids = [
        {"order": "PN", "learner": ["backward", "hysteretic"]},
        {"order": "QL", "learner": ["backward", "hysteretic"], "epsilon": 1, "episodes": [1000, 2000, 5000, 10_000]},
    ]
    fixed = {"size": 3, "view": 3, "episodes": 1000, "evaluation_episodes": 1}
    results = sweep(Study(trials=1, settings=fixed, sweep=grids), tmp_path)
    assert results.distances.query("cells == 'QL'")["label"].tolist() == ["size = 3, view = 3, epsilon = 1.0"] * 2
    labels = results.compare("PN", "QL")["label"].unique().tolist()
    assert labels == ["learner = backward, epsilon = 1.0", "learner = hysteretic, epsilon = 1.0"]


def test_a_folder_read_back_tells_what_was_really_run(tmp_path):
    def stop(done, total):
        if done == 2:
            raise KeyboardInterrupt

    add_learner(lambda q, steps, settings, power=0.7: None, name="mine")
    study = Study(trials=5, holdout_seed=1, sweep={"learner": "mine", "episodes": 5})
    with pytest.raises(KeyboardInterrupt):
        sweep(study, tmp_path, workers=1, progress=stop)
    with pytest.raises(PursuitError, match="holdout_seed = 1"):
        sweep(study.replace(holdout_seed=2), tmp_path)
    add_learner(lambda q, steps, settings, power=0.1: None, name="mine")
    results = load_results(tmp_path)
    assert results.table["power"].tolist() == [0.7, 0.7]
    assert results.plots()["plot1.png"].get_suptitle().startswith("2 of 5 trials")
    with pytest.raises(PursuitError, match="holds a sweep"):
        require_room_for_results(tmp_path, force=True)


def tiny(sweep_, **settings):
    return Study(trials=1, settings={"episodes": 20, "evaluation_episodes": 5} | settings, sweep=sweep_)


def test_a_preset_under_given_rules_loads_as_it_ran(tmp_path):
    ran = sweep(tiny({"order": "P"}, preset="fit", rules=Rules(size=5), learning=Learning(alpha=0.1)), tmp_path)
    assert_frame_equal(loaded := load_results(tmp_path).table, ran.table)
    assert loaded.loc[0, ["success_rule", "random_hunters", "size", "alpha"]].tolist() == ["corner", 1, 5, 0.1]


@pytest.mark.parametrize(
    ("grid", "name", "ticks"),
    [
        ({"method": "QL", "epsilon": ["none", 0.1], "size": 5}, "epsilon", ["none", "0.1"]),
        ({"rules": [{"size": 5}, Rules(size=6)]}, "size", ["5", "6"]),
    ],
)
def test_a_plot_has_a_point_for_each_value(grid, name, ticks, tmp_path):
    axes = sweep(tiny(grid), tmp_path).plots()["plot1.png"].axes[1]
    assert (axes.get_xlabel(), [each.get_text() for each in axes.get_xticklabels()]) == (name, ticks)
    assert pd.notna(axes.lines[0].get_xydata()).sum() == 4


def test_methods_swept_over_settings_that_only_they_use_still_meet(tmp_path):
    grids = [{"method": "QL", "epsilon": [0.1, 0.2]}, {"method": ["P", "N", "PN", "NP"], "learner": "backward"}]
    found = sweep(tiny(grids, size=5), tmp_path)
    labels = [f"learner = backward, epsilon = {each}" for each in (0.1, 0.2)]
    assert found.claims["label"].unique().tolist() == found.compare("PN", "QL")["label"].unique().tolist() == labels
    success = found.table.set_index("method")["success"]
    differences = found.compare("PN", "QL").query("measure == 'success'")["difference"]
    assert differences.tolist() == pytest.approx((success["PN"] - success["QL"]).tolist())


def test_a_sweep_of_a_learner_that_is_not_loaded_asks_for_its_plugin(tmp_path):
    add_learner(lambda q, steps, settings, power=1.0: None, name="idle")
    sweep(tiny({"power": [1, 2]}, learner="idle", size=5), tmp_path)
    del LEARNERS["idle"]
    with pytest.raises(PursuitError, match=r"added code \(learner idle\), so load that first \(--plugin\)"):
        load_results(tmp_path)


def test_a_released_sweep_of_added_code_is_not_taken_for_a_newer_built_in_of_that_name(tmp_path):
    label = json.loads((ROOT / "tests/data/format1/sweep/study.json").read_text())
    label["study"]["settings"]["learner"] = "traces"
    shutil.copytree(ROOT / "tests/data/format1/sweep", tmp_path, dirs_exist_ok=True)
    (tmp_path / "study.json").write_text(json.dumps(label))
    with pytest.raises(PursuitError, match=r"added code \(learner traces\)"):
        load_results(tmp_path)
    add_learner(lambda q, steps, settings: None, name="traces")
    assert len(load_results(tmp_path).table) == len(load_results(ROOT / "tests/data/format1/sweep").table)


def test_a_setting_of_the_whole_study_is_sent_to_the_top():
    with pytest.raises(PursuitError, match="trials belongs to the whole study"):
        tiny({"order": "P"}, trials=3)
