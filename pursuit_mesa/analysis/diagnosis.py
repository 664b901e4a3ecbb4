"""Why a policy scores as it does: what it does round the prey, where it spends its time, and the loops that trap it."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import sparse
from scipy.sparse.csgraph import connected_components

from pursuit_mesa.data.policy import Policy
from pursuit_mesa.data.qtable import QTable, as_policy
from pursuit_mesa.engine.chain import NEGLIGIBLE, Chain, Vector, chain_of, push, start_mass
from pursuit_mesa.engine.exact import evaluate
from pursuit_mesa.engine.score import Score
from pursuit_mesa.figures.diagnosis import diagnosis_maps
from pursuit_mesa.games.pursuit.board import ACTIONS, DIRECTIONS, Board
from pursuit_mesa.games.pursuit.rules import Rules
from pursuit_mesa.games.pursuit.starts import Start
from pursuit_mesa.games.pursuit.states import states_of
from pursuit_mesa.support.cancel import checkpoint

RARE = 1e-12  # a smaller chance of still being in play counts as none
LIKELY = 0.05  # a loop's positions lead to each other by moves with at least this chance
NOTABLE = 0.005  # share of the timeouts


class Loop(NamedTuple):
    share: float  # of the timeouts: those that are in it when time is up
    board: Board  # its most common position, to start from
    positions: int  # of the hunters round the prey, at the beginning of a round
    escape: float  # the chance of leaving it in a round
    description: str

    def __str__(self) -> str:
        positions = f"{self.positions:,} position{'s' * (self.positions > 1)}"
        escape = f"left with a chance of {self.escape:.1g} a round"
        return f"{self.share:.0%} of the timeouts: {self.description} ({positions}, {escape})"


@dataclass(frozen=True, eq=False)
class Diagnosis:
    rules: Rules
    score: Score
    cells: pd.DataFrame
    """For each `hunter` and offset from the prey (`dx`, `dy`): its expected `turns` there in an episode, and its chance
    of each action, averaged over where its partners then are."""
    loops: list[Loop]
    """The largest first."""

    def plot(self) -> Figure:
        return diagnosis_maps(self.rules, self.cells, str(self.score))

    def loops_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.loops, columns=Loop._fields).astype({"board": str})

    def __repr__(self) -> str:
        return "\n".join(
            [str(self.score), *(f"Loop {number}. {loop}" for number, loop in enumerate(self.loops, start=1))]
        )


def diagnose(rules: Rules, policy: Policy | QTable | None = None, start: Start = None) -> Diagnosis:
    """All of it exact: the distribution over states is pushed through every round."""
    policy = Policy.random(rules) if policy is None else as_policy(policy)
    chain, (mass, first_turn) = chain_of(rules, policy), start_mass(rules, start)
    visits = np.zeros((rules.hunters + 1, len(mass)))  # [agent to move, state]
    for round_ in range(rules.max_rounds):
        checkpoint()
        for agent in range(0 if round_ else first_turn, len(visits)):
            mass[-2:] = 0
            visits[agent] += mass
            mass = push(chain, agent, mass, np.empty_like(mass))
        mass[-2:], mass[mass < NEGLIGIBLE] = 0, 0
        if mass.sum() < RARE:
            break
    loops = _loops(rules, chain, visits, mass) if mass.sum() >= RARE else []
    return Diagnosis(rules, evaluate(rules, policy, start), _cells(rules, policy, visits[:, :-2]), loops)


def _cells(rules: Rules, policy: Policy, visits: Vector) -> pd.DataFrame:
    frames = []
    for hunter, ((dx, dy), rows) in enumerate(zip(states_of(rules).offsets, policy.rows(rules), strict=True)):
        weights = visits[hunter] + NEGLIGIBLE  # on a cell never reached, all positions of the partners count alike
        weighted = pd.DataFrame(policy.array[rows] * weights[:, None], columns=ACTIONS)
        sums = (
            weighted.assign(hunter=hunter + 1, dx=dx, dy=dy, turns=visits[hunter]).groupby(["hunter", "dx", "dy"]).sum()
        )
        chances = sums[list(ACTIONS)]
        frames.append(sums[["turns"]].join(chances.div(chances.sum(axis=1), axis=0)))
    return pd.concat(frames).reset_index()


def _loops(rules: Rules, chain: Chain, visits: Vector, left: Vector) -> list[Loop]:
    """The strongly connected parts of the graph of likely moves, whose nodes are an agent to move and a state."""
    agents, states = np.nonzero(visits > NEGLIGIBLE)
    sources = np.repeat(agents * len(left) + states, len(ACTIONS))
    targets = (((agents + 1) % len(visits) * len(left))[:, None] + chain.after[agents, states]).ravel()
    chances = chain.chances[chain.rows[agents, states]].ravel()
    likely, flows = chances >= LIKELY, visits.ravel()[sources] * chances
    graph = sparse.csr_array((chances[likely], (sources[likely], targets[likely])), (visits.size,) * 2)
    graph.sum_duplicates()  # on which scipy 1.13 would search for ever
    parts = connected_components(graph, connection="strong")[1]
    shares, by_turn = np.bincount(parts[: len(left)], left) / left.sum(), parts.reshape(visits.shape)
    loops = []
    for part in sorted(np.flatnonzero(shares >= NOTABLE), key=lambda part: -shares[part]):
        inside = np.where(by_turn == part, visits, 0)
        if not inside[-1].any():  # a single position that play passes through
            continue
        escape = flows[(parts[sources] == part) & (parts[targets] != part)].sum() / inside[0].sum()
        drift = inside[-1] @ chain.chances[chain.rows[-1]] @ DIRECTIONS / inside[-1].sum()
        board = states_of(rules).board(int(inside[0].argmax()), (rules.size // 2,) * 2)
        loops.append(
            Loop(float(shares[part]), board, int(np.count_nonzero(inside[0])), float(escape), _describe(drift))
        )
    return loops


def _describe(drift: Vector) -> str:
    """From the prey's mean move in a round."""
    along = np.array(DIRECTIONS) @ drift
    if along.max() < 0.5:
        return "the hunters drift about the prey and seldom close in"
    return f"the prey is chased {ACTIONS[along.argmax()]} round the board"
