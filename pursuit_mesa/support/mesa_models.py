"""Letting go of a Mesa model."""

import mesa


def release(model: mesa.Model) -> None:
    """Let a model that gets no more agents be freed. Mesa 3.3 keeps them all alive in its table of agent ids."""
    getattr(mesa.Agent, "_ids", {}).pop(model, None)
