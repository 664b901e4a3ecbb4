"""The game, stated once: boards, rules, views, Q-tables, policies and episodes."""
