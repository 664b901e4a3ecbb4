"""How a table learns: the settings, the steps of Q-learning, and the learners."""
