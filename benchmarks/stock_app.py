"""Mesa's own SolaraViz with its matplotlib grid, on our model: the yardstick for the board's frame rate."""

from typing import Any

from mesa.visualization import SolaraViz, make_space_component
from mesa.visualization.components import AgentPortrayalStyle

from pursuit_mesa import PursuitModel


def portray(agent: Any) -> AgentPortrayalStyle:
    return AgentPortrayalStyle(color="red" if agent.name == "prey" else "green")


page = SolaraViz(PursuitModel(rng=0), components=[make_space_component(portray)])
