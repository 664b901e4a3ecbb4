"""What differs between versions of Mesa."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import mesa


class Model(mesa.Model):
    """Behaves on Mesa 3.3 as it does on 3.5."""

    datacollector: mesa.DataCollector
    _agents_made = 0

    def register_agent(self, agent: Any) -> None:
        """Numbers agents here: Mesa 3.3's own count keeps the model alive, and starts again in a pickled copy."""
        release(self)
        self._agents_made += 1
        agent.unique_id = self._agents_made
        super().register_agent(agent)

    def expose_last_row(self) -> None:
        """Mesa 3.3's `batch_run` takes `steps` for the number of rows collected, which step 0 makes one more."""
        self.steps: int = max([self.steps, *map(len, self.datacollector.model_vars.values())])


def release(model: mesa.Model) -> None:
    """Let a model that gets no more agents be freed. Mesa 3.3 keeps them all alive in its table of agent ids."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)


def with_scenario(rng: Any, keywords: dict[str, Any]) -> tuple[Any, dict[str, Any]]:
    """Mesa 3.5 may pass a seed and settings as a `scenario`, as SolaraViz does on a reset. Those given apart win."""
    scenario = keywords.pop("scenario", None)
    stated = {name: value for name, value in scenario or () if name != "model" and not name.startswith("_")}
    seed = stated.pop("rng", None)
    return seed if rng is None else rng, stated | keywords


@contextmanager
def clocks_at(model: mesa.Model, step: int) -> Iterator[None]:
    """A DataCollector files its records under `steps` or, in later versions, under `time`."""
    clocks = {name: getattr(model, name) for name in ("steps", "time") if hasattr(model, name)}
    for name in clocks:
        setattr(model, name, step)
    try:
        yield
    finally:
        for name, value in clocks.items():
            setattr(model, name, value)


def is_at(model: mesa.Model, step: int) -> bool:
    return model.steps == step == getattr(model, "time", step)
