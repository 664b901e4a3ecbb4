import json
import os
import shlex
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
from PIL import Image

from pursuit_mesa import BatchTrainer, Experiment, Learning, Rules, collect, evaluate, load
from pursuit_mesa.cli.main import run

PURSUIT = [sys.executable, "-m", "pursuit_mesa"]


@pytest.fixture
def pursuit(tmp_path, monkeypatch, capsys):
    """Runs a command line in an empty folder, and returns stdout, or stderr if it was meant to fail."""
    monkeypatch.chdir(tmp_path)

    def call(line, fails=False):
        status, printed = run(shlex.split(line)), capsys.readouterr()
        assert bool(status) == fails, printed.err
        return printed.err if fails else printed.out

    return call


def test_the_pipeline_gives_what_the_library_does(pursuit):
    counts = json.loads(pursuit("collect --episodes 200 --flee any --seed 4 --out b.parquet --json"))
    pursuit("train b.parquet --order NP --episodes 40 --tau 0.2 --separate --out q.csv")
    score = json.loads(pursuit("evaluate q.csv --json"))
    rules = Rules(flee="any")
    batch = collect(rules, 200, 4)
    expected = evaluate(rules, BatchTrainer(rules, tau=0.2, shared=False).train(batch, "NP", 40))
    assert counts["positive"] == len(batch.positive)
    assert (score["steps"], score["rules"]["flee"]) == (expected.steps, "any")
    for source in ("q.csv", "b.parquet"):
        assert "episode 2" in pursuit(f"animate {source} --episode 2 --out x.gif --force")
        with Image.open("x.gif") as gif:
            assert gif.n_frames > 5


def test_other_rules_are_never_silent(pursuit):
    pursuit("collect --episodes 60 --max-rounds 500 --out b.csv")
    assert "max_rounds = 500, not 9" in pursuit("train b.csv --order P --episodes 5 --max-rounds 9 --out q.csv", True)
    pursuit("train b.csv --order P --episodes 5 --out q.csv")
    assert "--other-rules" in pursuit("evaluate q.csv --max-rounds 1", True)
    assert json.loads(pursuit("evaluate q.csv --max-rounds 1 --other-rules --json"))["steps"] is None
    load("q.csv").to_frame().to_csv("bare.csv")
    assert "--assume-rules" in pursuit("evaluate bare.csv", True)
    assert pursuit("evaluate bare.csv --assume-rules --max-rounds 500") == pursuit("evaluate q.csv")
    assert "holds a batch" in pursuit("evaluate b.csv", True)


def test_reproduce_and_the_command_that_repeats_it(pursuit, tmp_path):
    experiment = Experiment(
        rules=Rules(flee="any", failure_reward=-5),
        learning=Learning(shared=False, ratio="3:1"),
        budgets=(20, 1000),
        trials=2,
        evaluation_episodes=10,
    )
    line = experiment.command().removeprefix("pursuit ")
    printed = pursuit(line)
    assert all(words in printed for words in ("Table 1", "Table 2", "Timeouts", "PN, paper", "104.8 ± 5.3"))
    assert json.loads((tmp_path / "results/settings.json").read_text())["learning"] == experiment.learning.model_dump()
    before = (tmp_path / "results/trials.csv").read_bytes()
    assert "--force" in pursuit(line, fails=True)
    assert len(json.loads(pursuit(f"{line} --force --json --workers 1"))["claims"]) == 20
    assert (tmp_path / "results/trials.csv").read_bytes() == before


def test_maze(pursuit):
    assert "the last in 4 steps" in pursuit("maze --episodes 60 --seed 1 --out m")
    episodes = pd.read_csv("m/episodes.csv")
    assert (list(episodes), len(episodes)) == (["episode", "steps"], 60)
    with Image.open("m/maze.gif") as gif:
        assert gif.n_frames == sum(min(steps + 1, 150) for steps in episodes["steps"].iloc[[0, 1, -1]])
    assert "--force" in pursuit("maze --out m", fails=True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("reproduce --view 4", "view = 4"),
        ("reproduce --tau nan", "tau"),
        ("reproduce --budgets 10,x", "budgets"),
        ("reproduce --max-rounds 1", "cannot be had"),
        ("reproduce --trails 3", "--trials"),
        ("reproduce --plugin none.py", "none.py"),
        ("collect --episodes many --out b.csv", "--episodes"),
        ("collect --episodes 5 --out b.xlsx", ".parquet or .csv"),
        ("collect --episodes 99999999 --out b.csv", "10,000,000"),
        ("evaluate [bold]none.csv", "[bold]none.csv: No such file"),
        ("maze --eta 2", "eta"),
    ],
)
def test_errors_are_one_line_and_leave_nothing(pursuit, tmp_path, line, words):
    message = pursuit(line, fails=True).strip().splitlines()
    assert len(message) == 1
    assert message[0].startswith("error: ")
    assert words in message[0]
    assert not list(tmp_path.iterdir())


def test_a_port_in_use_is_explained(pursuit):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "is in use" in pursuit(f"dashboard --no-open --port {taken.getsockname()[1]}", fails=True)


def test_a_missing_extra_gets_the_install_command(pursuit, tmp_path, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    (tmp_path / "s.toml").write_text("[sweep]\nepisodes = 5")
    assert 'pip install ".[dask]"' in pursuit("sweep s.toml --out o --scheduler tcp://127.0.0.1:1", fails=True)


@pytest.mark.parametrize("line", ["--help", "--version", "reproduce --help", "maze --help"])
def test_help_needs_no_heavy_imports(line):
    done = subprocess.run(
        [*PURSUIT[:1], "-X", "importtime", *PURSUIT[1:], *line.split()], capture_output=True, text=True
    )
    imported = {row.split("|")[-1].strip() for row in done.stderr.splitlines()}
    assert ("Examples:" if "help" in line else "pursuit-mesa 0.") in done.stdout
    assert "typer" in imported
    assert not imported & {"mesa", "solara", "numba", "pandas", "matplotlib"}


@pytest.mark.slow
def test_only_the_first_start_compiles(tmp_path):
    commands = ["collect --episodes 30 --out b.csv --force", "train b.csv --order P --episodes 3 --out q.csv --force"]
    options = {"cwd": tmp_path, "env": os.environ | {"NUMBA_CACHE_DIR": str(tmp_path)}, "text": True, "check": True}
    said = [subprocess.run(PURSUIT + line.split(), capture_output=True, **options).stderr for line in commands * 2]
    assert ["Compiling" in each for each in said] == [True, True, False, False]


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_a_stopped_sweep_resumes_to_the_same_table(pursuit, tmp_path, how):
    (tmp_path / "s.toml").write_text('trials = 16\n[sweep]\norder = ["PN", "NP"]\nepisodes = 2000')
    journal = tmp_path / "stopped/runs.jsonl"
    line = "sweep s.toml --workers 1 --out stopped"
    with subprocess.Popen(PURSUIT + line.split(), stderr=subprocess.PIPE, text=True) as process:
        while process.poll() is None and not (journal.exists() and journal.stat().st_size):
            os.sched_yield()
        process.send_signal(how)
        assert "Traceback" not in process.communicate()[1]
    assert process.returncode == (130 if how == signal.SIGINT else -how)
    assert not (tmp_path / "stopped/results.csv").exists()
    assert "32 runs" in pursuit(line)
    pursuit("sweep s.toml --out whole")
    assert (tmp_path / "stopped/results.csv").read_bytes() == (tmp_path / "whole/results.csv").read_bytes()
