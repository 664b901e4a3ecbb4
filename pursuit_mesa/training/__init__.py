"""From episodes to policies: orders, trainers, the planner, and the methods that they make."""
