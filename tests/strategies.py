"""Random rules and policies for property tests."""

import numpy as np
from hypothesis import strategies as st

from pursuit_mesa import Policy, QTable, Rules, add_prey

seeds = st.integers(0, 2**63 - 1)


def skittish(hunters):
    """An added prey that depends on every hunter and on their order, and has unequal chances."""
    (dx, dy), (last_dx, last_dy) = hunters[0], hunters[-1]
    weights = [dy < 0, 2 * (dy > 0), 3 * (last_dx > 0), dx + last_dy < 0, 1 + sum(abs(x) for x, _ in hunters) % 3]
    return [each / sum(weights) for each in weights]


def prey_of(rules):
    """For the `prey` of `reference`."""
    return skittish if rules.flee == "skittish" else None


@st.composite
def any_rules(draw, sizes=(3, 4, 5, 6, 7), caps=(1, 2, 7, 40)):
    """Of the paper's game: two hunters from the corners."""
    size = draw(st.sampled_from(sizes))
    return Rules(
        size=size,
        view=draw(st.sampled_from(range(1, size + 1, 2))),
        success=draw(st.sampled_from(["pincer", "corner"])),
        flee=draw(st.sampled_from(["straight", "any"])),
        judge=draw(st.sampled_from(["always", "hunters"])),
        max_rounds=draw(st.sampled_from(caps)),
        failure_reward=draw(st.sampled_from([-1, 0, -2.5])),
    )


@st.composite
def any_game(draw, hunters=(2, 3, 4), caps=(1, 2, 7, 40)):
    """Rules with teams, random starts, a reward for each step and an added prey too, on boards that build quickly."""
    add_prey(skittish)
    count = draw(st.sampled_from(hunters))
    rules = draw(any_rules({2: (3, 4, 5, 6, 7), 3: (3, 4, 5), 4: (3, 4)}[count], caps))
    is_small = rules.replace(hunters=count).states < 4000  # an added prey is called for each state
    return rules.replace(
        hunters=count,
        placement=draw(st.sampled_from(["corners", "random"])),
        step_reward=draw(st.sampled_from([0, -0.25, 1])),
        flee=draw(st.sampled_from([rules.flee, "skittish" if is_small else rules.flee])),
    )


def random_policy(rules, seed, shared=True, concentration=1.0):
    rows = len(QTable(rules).array) * (1 if shared else rules.players)
    return Policy(rules, np.random.default_rng(seed).dirichlet([concentration] * len(rules.actions), rows))
