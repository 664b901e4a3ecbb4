"""Random rules and policies for property tests."""

import numpy as np
from hypothesis import strategies as st

from pursuit_mesa import Policy, QTable, Rules

seeds = st.integers(0, 2**63 - 1)


@st.composite
def any_rules(draw, sizes=(3, 4, 5, 6, 7), caps=(1, 2, 7, 40)):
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


def random_policy(rules, seed, shared=True, concentration=1.0):
    rows = len(QTable(rules).array) * (1 if shared else 2)
    return Policy(rules, np.random.default_rng(seed).dirichlet([concentration] * 5, rows))
