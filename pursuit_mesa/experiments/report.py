"""An experiment's files: its trials, settings, figures and a self-contained report."""

import json
import math
import platform
from base64 import b64encode
from importlib.metadata import version

import pandas as pd
from jinja2 import Environment, PackageLoader

from pursuit_mesa.experiments import claims
from pursuit_mesa.experiments.protocol import TABLE_TITLES, Results
from pursuit_mesa.figures.render import render

FILES = ("trials.csv", "claims.csv", "settings.json", "fig4.png", "fig5.png", "fig6.png", "report.html")

_templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.filters["signed"] = lambda value: "–" if math.isnan(value) else f"{value:+.2f}"
_templates.filters["p"] = lambda p: "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
_templates.globals |= {"titles": TABLE_TITLES, "negligible": claims.NEGLIGIBLE}


def result_files(results: Results) -> dict[str, bytes]:
    figures = {
        "fig4.png": results.curves("steps", "timeout"),
        "fig5.png": results.curves("success", "timeout"),
        "fig6.png": results.fig6(),
    }
    images = {name: render(figure) for name, figure in figures.items() if figure}
    settings = {
        "command": results.experiment.command(),
        **results.experiment.model_dump(),
        "versions": versions(),
    }
    inline = {name: b64encode(image).decode() for name, image in images.items()}
    report = _templates.get_template("report.html").render(results=results, images=inline, settings=settings)
    return images | {
        "trials.csv": csv_bytes(results.trials),
        "claims.csv": csv_bytes(claims.claims_frame(results.claims)),
        "settings.json": json.dumps(settings, indent=2).encode(),
        "report.html": report.encode(),
    }


def findings_html(results: Results) -> str:
    """The tables and the verdicts, as the report and the dashboard show them."""
    return _templates.get_template("findings.html").render(results=results)


def versions() -> dict[str, str]:
    packages = ("pursuit-mesa", "mesa", "numba", "numpy", "pandas", "scipy")
    return {"python": platform.python_version()} | {name: version(name) for name in packages}


def csv_bytes(frame: pd.DataFrame) -> bytes:
    return frame.to_csv(index=False, lineterminator="\n").encode()
