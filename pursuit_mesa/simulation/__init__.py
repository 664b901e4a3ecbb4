"""The Mesa model, which plays the game one move at a time."""
