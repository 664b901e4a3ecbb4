"""From episodes to policies: orders, learners, the trainers and the planner."""
