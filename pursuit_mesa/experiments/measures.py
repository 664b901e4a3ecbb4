"""What is measured of every policy. Each name is an attribute of `Score`; tables and plots take it from here."""

import math
from collections.abc import Iterable

from pursuit_mesa.paper.claims import FIG6_COLUMNS
from pursuit_mesa.support.statistics import Measure

MEASURES = {
    "success": Measure("success", more_is_better=True),
    "failure": Measure("failure"),
    "timeout": Measure("timeouts"),
    "steps": Measure("steps to success", 1, math.inf),
    "capture_time": Measure("capture time", 1, math.inf, heavy_tailed=True),
}
SHOWN = ("steps", *(name for name in MEASURES if name not in ("steps", "failure")))  # failure is the rest
FIG6_MEASURES = {name: Measure(name) for name in FIG6_COLUMNS}


def labelled(names: Iterable[str], steps_unit: str = "rounds") -> dict[str, Measure]:
    """These measures, with the unit of each time in its label."""
    units = {
        name: "" if MEASURES[name].is_share else f", {steps_unit if name == 'steps' else 'rounds'}" for name in names
    }
    return {name: MEASURES[name]._replace(label=MEASURES[name].label + unit) for name, unit in units.items()}
