"""Orders that are composed by hand, as blocks of successes (P) and failures (N)."""

import re
from typing import NamedTuple

from pursuit_mesa.dashboard.logic.recipes import Recipe
from pursuit_mesa.experiments.experiment import Experiment
from pursuit_mesa.support.limits import MAX_EPISODES
from pursuit_mesa.support.settings import not_allowed

PRESETS = ("PN", "NP", "P", "N")
MAX_BLOCKS = 12
POINTS = 24  # of a curve, spread evenly; there are more after each change of class, where values move fastest


class Block(NamedTuple):
    letter: str
    size: int


def blocks_of(order: str, experiment: Experiment) -> list[Block]:
    """A preset takes its sizes from the experiment's ratio and its largest budget."""
    if order in PRESETS:
        demand = experiment.run(order, experiment.budgets[-1]).demand
        sizes = {"P": demand.positive, "N": demand.negative} if demand else {}
        return [Block(letter, sizes[letter]) for letter in order if sizes[letter]]
    if not re.fullmatch(r"([PN][1-9][0-9]{0,8})+", order):
        raise not_allowed("order", order, f"it should be {', '.join(PRESETS)}, or blocks with sizes such as P9000N300")
    blocks = [Block(letter, int(size)) for letter, size in re.findall(r"([PN])(\d+)", order)]
    if len(blocks) > MAX_BLOCKS or sum(each.size for each in blocks) > MAX_EPISODES:
        raise not_allowed("order", order, f"it may have {MAX_BLOCKS} blocks and {MAX_EPISODES:,} episodes at most")
    return blocks


def recipe_of(order: str, experiment: Experiment, trial: int) -> Recipe:
    """The budget is the sum of the blocks."""
    return Recipe(experiment, order, sum(each.size for each in blocks_of(order, experiment)), trial)


def stops_of(blocks: list[Block], is_quick: bool = True) -> list[int]:
    """The numbers of episodes at which curves have their points."""
    total, begin = sum(each.size for each in blocks), 0
    points = POINTS if is_quick else POINTS // 6
    stops = {round(total * each / points) for each in range(1, points + 1)}
    early = (0.02, 0.05, 0.1, 0.15, 0.2, 0.3, 0.4, 0.5, 0.65, 0.8) if is_quick and len(blocks) <= 4 else (0.2, 0.5)
    for _, size in blocks:
        stops |= {begin + round(share * min(size, total / 8)) for share in early if begin} | {begin + size}
        begin += size
    return sorted(stops - {0})
