"""Trials, statistics, the paper's claims, sweeps and reports."""
