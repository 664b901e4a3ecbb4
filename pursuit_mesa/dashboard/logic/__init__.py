"""What the dashboard works out, in plain Python: nothing here knows of Solara."""
