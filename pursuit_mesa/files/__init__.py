"""Saving and loading batches, Q-tables and policies as Parquet or CSV."""
