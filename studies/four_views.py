"""Where does the gap between PN and NP sit? Swap parts of their tables, and score each mixture exactly.

Run `python studies/four_views.py`. `--help` lists the options.
"""

import numpy as np
import pandas as pd
import typer
from scipy import stats

from pursuit_mesa import ACTIONS, Experiment, Policy, View, contrast, evaluate

# The view of the paper's Fig. 6 and its rotations: the prey is two cells straight ahead, and the partner is out of
# sight. With each view is the action that steps up to the prey.
FOUR_VIEWS = {
    View((0, 2), None): "up",
    View((0, -2), None): "down",
    View((-2, 0), None): "left",
    View((2, 0), None): "right",
}


def with_four_views(base: Policy, donor: Policy) -> Policy:
    """`base`, but acting as `donor` does in the four views."""
    array = base.array.copy()
    for hunter in range(base.rules.players):
        for view in FOUR_VIEWS:
            array[base.row(view, hunter)] = donor.at(view, hunter)
    return Policy(base.rules, array)


def mixtures(pn_policy: Policy, np_policy: Policy) -> dict[str, Policy]:
    np_mended = with_four_views(np_policy, pn_policy)
    return {
        "PN": pn_policy,
        "NP": np_policy,
        "NP, with PN's four views": np_mended,
        "PN, with NP's four views": with_four_views(pn_policy, np_policy),
        "NP, at random in the four views": with_four_views(np_policy, Policy.random(np_policy.rules)),
        "hunter 1 of PN, hunter 2 of NP": Policy.team(pn_policy, np_policy),
        "hunter 1 of NP, hunter 2 of PN": Policy.team(np_policy, pn_policy),
        "NP, with PN's four views for hunter 2": Policy.team(np_policy, np_mended),
    }


def figures(policy: Policy) -> dict[str, float]:
    """The exact score, and what hunter 1 does in the four views."""
    score = evaluate(policy.rules, policy)
    steps_up = [policy.at(view, 0)[ACTIONS.index(action)] for view, action in FOUR_VIEWS.items()]
    return {
        "success, %": 100 * score.success,
        "failure, %": 100 * score.failure,
        "timeouts, %": 100 * score.timeout,
        "rounds": score.steps,
        "steps up, %": 100 * float(np.mean(steps_up)),
        "likeliest action, %": 100 * float(np.mean([policy.at(view, 0).max() for view in FOUR_VIEWS])),
    }


def with_interval(trials: pd.Series) -> str:
    """The mean and its 95% interval."""
    return f"{trials.mean():.1f} ± {stats.t.ppf(0.975, len(trials) - 1) * trials.sem():.1f}"


def main(
    trials: int = 40,
    episodes: int = 10_000,
    seed: int = 0,
    preset: str = "literal",
    failure_reward: float = -1,
    search: bool = False,
) -> None:
    """Score the mixtures. --search also tries each of the 601 views alone, which takes some minutes."""
    experiment = Experiment(seed=seed).replace(preset=preset, failure_reward=failure_reward)
    scores, gains = [], []
    for trial in map(experiment.trial, range(trials)):
        pn_policy, np_policy = (trial.train(experiment.run(order, episodes)).policy() for order in ("PN", "NP"))
        scores.append(pd.DataFrame({name: figures(each) for name, each in mixtures(pn_policy, np_policy).items()}).T)
        if search:
            gains.append(100 * contrast(experiment.rules, np_policy, pn_policy)["gain"])
    print(pd.concat(scores).groupby(level=0, sort=False).agg(with_interval).to_string())
    if search:
        by_view = pd.concat(gains).groupby(level=0)
        print("\nThe points that NP gains by acting as PN does in one view, the largest mean effect first:")
        for number in by_view.mean().abs().nlargest(8).index:
            print(f"{with_interval(by_view.get_group(number)):>12}  {experiment.rules.views[number]}")
        four = [experiment.rules.views.number(view) for view in FOUR_VIEWS]
        found = np.mean([each.index[:4].isin(four).sum() for each in gains])
        print(f"On average, {found:.1f} of a single trial's four largest effects are among the four views.")


if __name__ == "__main__":
    typer.run(main)
