"""Letting go of Mesa models."""

import mesa


def release(model: mesa.Model) -> None:
    """Call this on a model that is being replaced: Mesa 3.3 keeps every model alive in its table of agent ids."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)
