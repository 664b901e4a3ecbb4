"""Check that Windows and both kinds of Mac can install the lock file from wheels alone, and so need no compiler."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

PYTHONS = ("3.11", "3.12", "3.13", "3.14", "3.15")
SYSTEMS = {
    "x86_64-pc-windows-msvc": PYTHONS,
    "aarch64-apple-darwin": PYTHONS,
    "x86_64-apple-darwin": PYTHONS[:3],  # numba has no wheel for a later Python on Intel Macs
}


def has_wheels(system: str, python: str) -> bool:
    """Whether uv finds a wheel of each locked version, and whether those versions satisfy pyproject.toml."""
    command = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", "--only-binary", ":all:"]
    target = ["--python-platform", system, "--python-version", python]
    wanted = ["--all-extras", "pyproject.toml", "requirements.lock"]
    result = subprocess.run([*command, *target, *wanted], capture_output=True, text=True)
    print(f"{system}, Python {python}: {result.stderr if result.returncode else 'all wheels'}\n", end="")
    return result.returncode == 0


if __name__ == "__main__":
    with ThreadPoolExecutor(4) as pool:
        checks = [pool.submit(has_wheels, system, python) for system in SYSTEMS for python in SYSTEMS[system]]
    sys.exit(not all(check.result() for check in checks))
