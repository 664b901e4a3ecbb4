"""One Q-learning agent in a small maze. Start reading at `model.py`."""
