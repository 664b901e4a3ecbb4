"""The pursuit: its board, rules, prey and views, and its lookup tables."""
