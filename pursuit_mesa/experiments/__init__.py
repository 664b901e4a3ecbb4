"""Runs, trials and sweeps: their settings, their running, and their results."""
