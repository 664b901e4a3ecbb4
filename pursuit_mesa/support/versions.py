"""The software that results were made with."""

import platform
from importlib.metadata import version


def versions() -> dict[str, str]:
    packages = ("pursuit-mesa", "mesa", "numba", "numpy", "pandas", "scipy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}
