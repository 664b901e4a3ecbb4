"""What a reader has to know about some runs, whether of an experiment or a sweep."""

from collections.abc import Sequence

import pandas as pd

from pursuit_mesa.experiments.run import Run, unused_settings
from pursuit_mesa.support.settings import in_words
from pursuit_mesa.training.method import METHODS

NOTABLE_SHARE = 0.005  # of collected episodes that timed out


def method_notes(runs: Sequence[Run]) -> list[str]:
    notes = [*dict.fromkeys(filter(None, (METHODS[run.method].note for run in runs)))]
    if unused := unused_settings(runs):
        notes.append(f"None of these methods and learners uses {in_words(unused)}.")
    return notes


def run_notes(runs: Sequence[Run], trials: pd.DataFrame) -> list[str]:
    notes = method_notes(runs)
    notable = trials[trials["discarded_timeouts"] > NOTABLE_SHARE * trials["collected"]]
    if len(notable):
        discarded, collected = max(zip(notable["discarded_timeouts"], notable["collected"], strict=True))
        notes.append(
            f"Collected episodes that timed out were discarded: up to {discarded:,} of the {collected:,} collected "
            f"for a run ({discarded / collected:.1%}). The orders learn only from the shorter ones."
        )
    return notes
