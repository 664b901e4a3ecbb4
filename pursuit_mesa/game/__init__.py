"""The game: its board, rules, turn and views, and the same as lookup tables."""
