"""A policy's diagnosis as files."""

from pursuit_mesa.analysis.diagnosis import Diagnosis
from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable
from pursuit_mesa.figures.render import render
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.simulation.film import model_gif
from pursuit_mesa.simulation.model import PursuitModel
from pursuit_mesa.support.csv import csv_bytes

LAPS = 2  # of the board, that a loop is filmed for
GIFS = tuple(f"loop{number}.gif" for number in range(1, 6))
DIAGNOSIS_FILES = ("maps.png", "cells.csv", "loops.csv", *GIFS)


def diagnosis_files(diagnosis: Diagnosis, policy: Policy | QTable, seed: int) -> dict[str, bytes]:
    """The loops, and for the pursuit the maps and a GIF of each loop."""
    files, rules = {"loops.csv": csv_bytes(diagnosis.loops_frame())}, diagnosis.rules
    if not isinstance(rules, Rules):
        return files
    files |= {"maps.png": render(diagnosis.plot()), "cells.csv": csv_bytes(diagnosis.cells)}
    for name, loop in zip(GIFS, diagnosis.loops, strict=False):
        model = PursuitModel(rules, policy, rng=seed, start=loop.board)
        while model.outcome is None and model.rounds_played < LAPS * rules.size:
            model.step()
        files[name] = model_gif(model)
    return files
