"""Episodes, Q-tables and policies, in memory and as frames."""
