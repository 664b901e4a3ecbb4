"""From episodes to policies: orders, trainers, the planner, and the methods that they make."""

from pursuit_mesa.learning import learners  # noqa: F401
from pursuit_mesa.training import fitted, online, orders, planner, search  # noqa: F401  (each adds to a registry)
