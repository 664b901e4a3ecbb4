"""Compiled play and exact scores, on lookup tables derived from the rules."""
