"""A study: settings to sweep, from a TOML file or from Python."""

import json
import math
import tomllib
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from pursuit_mesa.experiments.run import Run
from pursuit_mesa.experiments.workload import require_run_count
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_SEED, MAX_TRIALS
from pursuit_mesa.support.settings import THOUSANDS, Settings, not_allowed

Grid = dict[str, list[Any]]


class Study(Settings):
    """Every combination of the values in `sweep`, on top of `settings`. A list of sweeps runs each in turn."""

    title: str = ""
    trials: int = Field(20, ge=1, le=MAX_TRIALS)
    seed: int = Field(0, ge=0, le=MAX_SEED)
    holdout_seed: int | None = Field(None, ge=0, le=MAX_SEED)
    """Runs everything again on this seed, to report distances from the paper that played no part in their ranking."""
    settings: dict[str, Any] = Field(default_factory=dict)
    sweep: list[Grid] = Field(min_length=1)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        text = Path(path).read_text(json.detect_encoding(Path(path).read_bytes()), errors="replace")  # UTF-8 or 16
        try:
            return cls(**tomllib.loads(text, parse_float=_number))
        except (tomllib.TOMLDecodeError, PursuitError) as error:
            raise PursuitError(f"{path}: {error}") from None

    @classmethod
    def _gathered(cls, values: dict[str, Any]) -> dict[str, Any]:
        if "preset" in values and isinstance(values.setdefault("settings", {}), dict):
            values["settings"] = {"preset": values.pop("preset")} | values["settings"]
        return values

    @field_validator("settings")
    @classmethod
    def _fixed(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return {name: _plain(value) for name, value in _named(settings).items()}

    @field_validator("sweep", mode="before")
    @classmethod
    def _grids(cls, sweep: Any) -> Any:
        def listed(grid: dict[str, Any]) -> Grid:
            return {name: [*map(_plain, _as_list(values))] for name, values in _named(grid).items()}

        return [listed(grid) if isinstance(grid, dict) else grid for grid in _as_list(sweep)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for name in (name for grid in self.sweep for name, values in grid.items() if not values):
            raise PursuitError(f"{name} has no values to sweep", name)
        require_run_count(self.trials * sum(math.prod(map(len, grid.values())) for grid in self.sweep))
        if self.holdout_seed == self.seed:
            raise not_allowed("holdout_seed", self.holdout_seed, "it should differ from the seed")
        self.runs()
        return self

    def runs_of(self, grid: Grid) -> list[Run]:
        return [Run(**self.settings | combination) for combination in combinations(grid)]

    def runs(self) -> list[Run]:
        """Each distinct combination once. A sweep's folder knows a run by its place in this list."""
        runs = (run for grid in self.sweep for run in self.runs_of(grid))
        return list({tuple(run.settings().items()): run for run in runs}.values())


def combinations(grid: Grid) -> list[dict[str, Any]]:
    return [dict(zip(grid, each, strict=True)) for each in product(*grid.values())]


def _number(text: str) -> Any:
    """1.000 stays text, for a setting that takes whole numbers to refuse."""
    return text if THOUSANDS.fullmatch(text) else float(text)


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple | range) else [values]


def _plain(value: Any) -> Any:
    """`Rules` or `Learning` as a study file gives them: only what was named, so that a preset fills in the rest."""
    if not isinstance(value, Settings):
        return value
    given = value.given()
    return dict(given.pop("parameters", ())) | given


def _named(settings: dict[str, Any]) -> dict[str, Any]:
    """`order` is another name for `method`."""
    for name in settings.keys() & (Study.model_fields.keys() - {"settings", "sweep"}):
        raise PursuitError(f"{name} belongs to the whole study: put it at the top, above [settings] and [sweep]", name)
    if "order" in settings and "method" in settings:
        raise PursuitError("order and method are one setting; give only one of them", "order")
    return {"method" if name == "order" else name: value for name, value in settings.items()}
