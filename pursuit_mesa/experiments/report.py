"""An experiment's tables and verdicts as HTML."""

import math
from base64 import b64encode
from typing import Any

from jinja2 import Environment, PackageLoader

from pursuit_mesa.experiments.results import Results
from pursuit_mesa.paper.claims import NEGLIGIBLE
from pursuit_mesa.support.statistics import CERTAIN_FROM

_templates = Environment(loader=PackageLoader(__package__), autoescape=True, trim_blocks=True, lstrip_blocks=True)
_templates.filters["signed"] = lambda value: "–" if math.isnan(value) else f"{value:+.2f}"
_templates.filters["p"] = lambda p: "–" if math.isnan(p) else "< 0.001" if p < 0.001 else f"{p:.3f}"
_templates.globals |= {"negligible": NEGLIGIBLE, "certain_from": CERTAIN_FROM}


def report_html(results: Results, images: dict[str, bytes], settings: dict[str, Any]) -> str:
    """A whole page that needs no other file."""
    inline = {name: b64encode(image).decode() for name, image in images.items()}
    return _templates.get_template("report.html").render(results=results, images=inline, settings=settings)


def findings_html(results: Results) -> str:
    """The tables and the verdicts, as the report and the dashboard show them."""
    return _templates.get_template("findings.html").render(results=results)
