"""Exact scores of trained policies."""

from collections.abc import Iterator

import numpy as np
from scipy import sparse

from benchmarks.measure import Ratio, best_seconds
from pursuit_mesa import Experiment, Policy, Rules, evaluate
from pursuit_mesa.data.qtable import as_policy
from pursuit_mesa.engine.chain import start_mass
from pursuit_mesa.games.pursuit.lookup import tables

ORDERS = ("P", "PN", "NP")


def plain_success(rules: Rules, policy: Policy) -> float:
    """A sparse matrix for each agent's move, applied in every round."""
    game, matrices = tables(rules), []
    choices = [*policy.array[policy.rows(rules)], game.prey_chances[game.prey_rows[:-2]]]
    for after, chances in zip(game.after, choices, strict=True):
        chances, sources = (
            np.vstack([chances, np.full((2, 5), 0.2)]),
            np.repeat(np.arange(len(after), dtype=np.int32), 5),
        )
        matrices.append(sparse.csr_array((chances.ravel(), (after.ravel().astype(np.int32), sources))))
        matrices[-1].eliminate_zeros()
    mass, _ = start_mass(rules, None)
    for _ in range(rules.max_rounds):
        for matrix in matrices:
            mass = matrix @ mass
    return float(mass[-2])


def ratios() -> Iterator[Ratio]:
    experiment = Experiment(rules=Rules(hunters=3))
    rules, policies = experiment.rules, [as_policy(experiment.train(order, 10_000)) for order in ORDERS]
    found: dict[str, list[float]] = {}
    ours, plain = best_seconds(
        lambda: found.update(ours=[evaluate(rules, each).success for each in policies]),
        lambda: found.update(plain=[plain_success(rules, each) for each in policies]),
        repeats=1,
    )
    np.testing.assert_allclose(found["ours"], found["plain"], rtol=1e-8)
    detail = f"{ours / len(ORDERS):.2f} and {plain / len(ORDERS):.2f} s for each of {', '.join(ORDERS)}"
    yield Ratio("an exact score, three hunters / a plain scipy loop", ours / plain, 0.2, False, detail)
