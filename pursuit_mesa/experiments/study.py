"""A study: settings to sweep, from a TOML file or from Python."""

import json
import math
import tomllib
from itertools import product
from pathlib import Path
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from pursuit_mesa.experiments.jobs import require_run_count
from pursuit_mesa.experiments.settings import Run
from pursuit_mesa.support.errors import PursuitError
from pursuit_mesa.support.limits import MAX_SEED, MAX_TRIALS
from pursuit_mesa.support.settings import Settings

Grid = dict[str, list[Any]]


class Study(Settings):
    """Every combination of the values in `sweep`, on top of `settings`. A list of sweeps runs each in turn."""

    title: str = ""
    trials: int = Field(20, ge=1, le=MAX_TRIALS)
    seed: int = Field(0, ge=0, le=MAX_SEED)
    settings: dict[str, Any] = Field(default_factory=dict)
    sweep: list[Grid] = Field(min_length=1)

    @classmethod
    def load(cls, path: str | Path) -> Self:
        text = Path(path).read_text(json.detect_encoding(Path(path).read_bytes()), errors="replace")  # UTF-8 or 16
        try:
            return cls(**tomllib.loads(text))
        except (tomllib.TOMLDecodeError, PursuitError) as error:
            raise PursuitError(f"{path}: {error}") from None

    @field_validator("settings")
    @classmethod
    def _fixed(cls, settings: dict[str, Any]) -> dict[str, Any]:
        return _named(settings)

    @field_validator("sweep", mode="before")
    @classmethod
    def _grids(cls, sweep: Any) -> Any:
        def listed(grid: dict[str, Any]) -> Grid:
            return {name: _as_list(values) for name, values in _named(grid).items()}

        return [listed(grid) if isinstance(grid, dict) else grid for grid in _as_list(sweep)]

    @model_validator(mode="after")
    def _possible(self) -> Self:
        for name in (name for grid in self.sweep for name, values in grid.items() if not values):
            raise PursuitError(f"{name} has no values to sweep", name)
        require_run_count(self.trials * sum(math.prod(map(len, grid.values())) for grid in self.sweep))
        self.runs()
        return self

    def runs_of(self, grid: Grid) -> list[Run]:
        combinations = product(*grid.values())
        return [Run.from_flat(self.settings | dict(zip(grid, each, strict=True))) for each in combinations]

    def runs(self) -> list[Run]:
        """Each distinct combination once."""
        runs = (run for grid in self.sweep for run in self.runs_of(grid))
        return list({tuple(run.columns().values()): run for run in runs}.values())


def _as_list(values: Any) -> list[Any]:
    return list(values) if isinstance(values, list | tuple | range) else [values]


def _named(settings: dict[str, Any]) -> dict[str, Any]:
    """`order` is another name for `method`."""
    if "order" in settings and "method" in settings:
        raise PursuitError("order and method are one setting; give only one of them", "order")
    return {"method" if name == "order" else name: value for name, value in settings.items()}
