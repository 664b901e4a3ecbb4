"""Installing: run.py, the lock file, and a dashboard that finds its own scripts wherever it is installed."""

import re
import sys
from http.client import HTTPConnection
from importlib.metadata import distribution
from pathlib import Path
from types import SimpleNamespace

import pytest

import run
from pursuit_mesa.dashboard.server import installed_assets
from scripts.browser import DASHBOARD, serving

ROOT = Path(__file__).parents[1]
SCRIPT = "requirejs@2.3.6/require.js"


@pytest.mark.slow
def test_the_dashboard_serves_its_own_scripts_from_inside_the_users_base_folder():
    # Solara takes any installation below the user's base folder for a `pip install --user`.
    like_dot_local = str(distribution("solara-assets").locate_file(""))
    variables = {"PYTHONUSERBASE": like_dot_local, "VSCODE_PID": "1", "PYTHONPATH": str(ROOT)}
    with serving(DASHBOARD, SOLARA_ASSETS_CDN="nowhere:", **variables) as (url, _):
        connection = HTTPConnection(url.removeprefix("http://"))
        connection.request("GET", f"/_solara/cdn/{SCRIPT}")
        served = connection.getresponse().read()
        connection.close()
    assert served == (installed_assets() / SCRIPT).read_bytes()


def test_the_assets_fit_in_windows_paths_under_a_clone_of_67_characters():
    longest = max(len(file.relative_to(installed_assets()).as_posix()) for file in installed_assets().rglob("*"))
    assert 67 + len("/.venv/share/solara/cdn/") + longest <= 259


def test_the_lock_file_holds_only_names_and_versions():
    lines = [line for line in (ROOT / "requirements.lock").read_text().splitlines() if not line.startswith("#")]
    assert lines
    assert [line for line in lines if not re.fullmatch(r"[\w-]+==[\w.]+( ; [^/]+)?", line)] == []


def test_run_installs_only_what_is_needed_and_again_only_after_a_change(tmp_path, monkeypatch):
    for name in ("pyproject.toml", "requirements.lock"):
        (tmp_path / name).write_text("first")
    calls = []
    for name, value in {"ROOT": tmp_path, "VENV": tmp_path, "PYTHON": sys.executable}.items():
        monkeypatch.setattr(run, name, value)
    monkeypatch.setattr(run, "call", lambda *arguments: calls.extend(arguments))
    monkeypatch.setattr(run, "hand_over", lambda *arguments: calls.extend(arguments))
    monkeypatch.setattr(run, "succeeds", lambda *arguments: True)
    monkeypatch.chdir(tmp_path)

    def steps(*arguments):
        calls.clear()
        run.main(list(arguments))
        return [word for word in calls if word in ("--constraints", "--requirements", "dashboard", "pytest")]

    assert steps() == ["--constraints", "dashboard"]
    assert steps() == ["dashboard"]
    assert steps("test") == ["--requirements", "pytest"]
    assert steps("setup") == []
    (tmp_path / "requirements.lock").write_text("second")
    assert steps() == ["--constraints", "dashboard"]


@pytest.mark.parametrize(
    ("system", "machine", "version", "refusal"),
    [("win32", "AMD64", (3, 10), "3.11 or newer"), ("darwin", "x86_64", (3, 14), "Intel Mac")],
)
def test_run_names_the_pythons_that_work(system, machine, version, refusal, monkeypatch):
    monkeypatch.setattr(run, "sys", SimpleNamespace(platform=system, version_info=version, exit=sys.exit))
    monkeypatch.setattr(run.platform, "machine", lambda: machine)
    with pytest.raises(SystemExit, match=refusal):
        run.check_python()
    run.sys.version_info = (3, 13)
    run.check_python()
