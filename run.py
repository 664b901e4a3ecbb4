"""Install pursuit-mesa in the folder .venv, and run it. This works alike on Windows, macOS and Linux.

python run.py              opens the dashboard, and installs only what running needs
python run.py reproduce    runs that `pursuit` command, or any other, with its options
python run.py test         installs everything and runs the tests, with any options for pytest
python run.py setup        installs everything: the extras and the developers' tools
"""

import os
import platform
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / os.environ.get("VENV", ".venv")
PYTHON = str(VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python"))


def check_python() -> None:
    """Stop if this Python cannot run pursuit-mesa."""
    version, is_intel_mac = sys.version_info[:2], (sys.platform, platform.machine()) == ("darwin", "x86_64")
    if version < (3, 11):
        sys.exit(f"pursuit-mesa needs Python 3.11 or newer, and this is {platform.python_version()}.")
    if is_intel_mac and version > (3, 13):
        sys.exit("On an Intel Mac, pursuit-mesa needs Python 3.11, 3.12 or 3.13: numba has no build for a later one.")


def call(*arguments: str) -> None:
    """Run the environment's Python in the clone, and stop if it fails."""
    if status := subprocess.call([PYTHON, *arguments], cwd=ROOT):
        sys.exit(status)


def succeeds(*arguments: str) -> bool:
    return subprocess.run([PYTHON, *arguments], capture_output=True).returncode == 0


def install(everything: bool) -> None:
    """Install the locked versions, unless an earlier call has installed the same ones."""
    wanted = (ROOT / "pyproject.toml").read_bytes() + (ROOT / "requirements.lock").read_bytes()
    receipt = VENV / ("installed-everything" if everything else "installed-to-run")
    if receipt.exists() and receipt.read_bytes() == wanted and Path(PYTHON).exists():
        return
    if not Path(PYTHON).exists():
        check_python()
        print(f"Installing in {VENV}. The first time takes a minute or more.", file=sys.stderr)
        venv.create(VENV, symlinks=sys.platform != "win32")
    if not succeeds("-m", "uv", "--version"):
        if not (succeeds("-m", "pip", "--version") or succeeds("-m", "ensurepip")):
            sys.exit("This Python has no pip. On Debian or Ubuntu, install it with: sudo apt install python3-venv")
        call("-m", "pip", "install", "--quiet", "--disable-pip-version-check", "uv")
    # As constraints, the lock file's lines fix versions but ask for no package.
    lock = ["--requirements" if everything else "--constraints", "requirements.lock"]
    bytecode = ["--compile-bytecode"] if sys.dont_write_bytecode else []  # or every start would compile its imports
    call("-m", "uv", "pip", "install", "--python", PYTHON, *lock, *bytecode, "--editable", ".")
    receipt.write_bytes(wanted)


def hand_over(*arguments: str) -> None:
    """Give the terminal, Ctrl-C and the exit status to the environment's Python."""
    if sys.platform != "win32":
        os.execv(PYTHON, [PYTHON, *arguments])
    signal.signal(signal.SIGINT, lambda *_: None)  # Windows cannot replace a process, so this one waits for the other
    sys.exit(subprocess.call([PYTHON, *arguments]))


def main(arguments: list) -> None:
    command, *options = arguments or ["dashboard"]
    install(everything=command in ("setup", "test"))
    if command == "test":
        os.chdir(ROOT)
        hand_over("-m", "pytest", "-n", "2", "--dist", "loadfile", *options)
    elif command != "setup":
        hand_over("-m", "pursuit_mesa", command, *options)


if __name__ == "__main__":
    try:
        main(sys.argv[1:])
    except KeyboardInterrupt:
        sys.exit(130)
