"""From episodes to policies: orders, trainers, the planner, and the methods that they make."""

from pursuit_mesa.training import cloning, fitted, online, orders, planner, search  # noqa: F401  (each adds by name)
