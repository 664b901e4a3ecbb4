"""Batches, Q-tables and policies as Parquet and CSV files."""
