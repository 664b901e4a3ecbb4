"""Episodes, Q-tables and policies: in memory, as frames and as files."""
