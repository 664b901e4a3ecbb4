"""Draw the pictures of docs/findings.md, and print how well the prediction foretells the measured gaps.

First run each of the `STUDIES` into a folder of its name, as in `pursuit sweep studies/map.toml --out results/map`.
Then run `python studies/pictures.py results docs/images`.
"""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import typer
from matplotlib.axes import Axes
from matplotlib.colors import Normalize
from matplotlib.figure import Figure

from pursuit_mesa import Prediction, Rules, View, load_results

# Every gap of these studies is compared with its prediction. With each study are its legend, marker and colour.
COMPARED = {
    "games": ("other games and variations", "D", "#d55e00"),
    "settings": ("one setting changed", "o", "#0072b2"),
    "failures": ("failures and budget", "s", "#009e73"),
    "temperature": ("temperature", "^", "#cc79a7"),
}
STUDIES = (*COMPARED, "late-failures", "map")
LARGE_MISS = 30  # points; the plot names the gaps that are further off than this
LEADER = {"arrowstyle": "-", "color": "grey", "linewidth": 0.5}


def gaps(folder: Path) -> pd.DataFrame:
    """PN's success minus NP's in points, for each combination of a study's other settings."""
    found = load_results(folder).compare("PN", "NP").query("measure == 'success'").copy()
    found[["difference", "low", "high", "predicted"]] *= 100
    return found


def why(results: Path) -> Figure:
    figure = Figure((8.4, 2.9), layout="constrained")
    board, values, success = figure.subplots(1, 3, width_ratios=[0.55, 1, 1])
    board.pcolormesh(*[np.arange(6) - 2.5] * 2, np.zeros((5, 5)), cmap="Blues", vmin=-1, vmax=4, edgecolor="white")
    board.plot(0, 0, "o", color="#1b8a4c", markersize=14)
    board.plot(0, 2, "D", color="#d62f2f", markersize=11)
    board.annotate("", (0, 1.2), (0, 0.35), arrowprops={"arrowstyle": "->"})
    board.set(aspect="equal", title="The view", xticks=[], yticks=[], xlabel="prey two cells ahead,\npartner unseen")

    course = Prediction(Rules(), "PN", 10_000).values(View((0, 2), None), points=500).query("episodes >= 9000")
    for action, label, style in (("up", "up to the prey", "k-"), ("stay", "stay", "C4--"), ("left", "sideways", "C9-")):
        values.plot(course["episodes"] - 9000, course[action], style, label=label)
    values.plot(course["episodes"] - 9000, course["down"], "C7:", label="away")
    values.legend(frameon=False, fontsize="small")
    values.set(title="Its predicted values", xlabel="failures after 9,000 successes", ylabel="Q")

    late = load_results(results / "late-failures").summary.query("measure == 'success'")
    failures, mean = late["episodes"] - 9000, 100 * late["mean"]
    reach = [mean - 100 * late["low"], 100 * late["high"] - mean]
    success.errorbar(failures, mean, reach, fmt="o-", color="#d55e00", markersize=4, label="measured")
    success.plot(failures, 100 * late["predicted"], "kx", label="predicted")
    success.legend(frameon=False, fontsize="small", loc="lower right")
    success.set(title="The team's success", xlabel="failures after 9,000 successes", ylabel="%", ylim=(0, 105))
    for axes in (values, success):
        axes.spines[["top", "right"]].set_visible(False)
    return figure


def temperature(results: Path) -> Figure:
    figure = Figure((5.6, 3.2), layout="constrained")
    load_results(results / "temperature").curves("success", ax=(axes := figure.subplots()))
    axes.set_xlabel("temperature of play (0 is greedy, and the paper's is 0.1)")
    return figure


def draw_map(axes: Axes, predicted: pd.DataFrame, measured: pd.DataFrame) -> None:
    grid = predicted.pivot(index="ratio", columns="episodes", values="predicted")
    colours: dict[str, Any] = {"cmap": "RdBu", "norm": Normalize(-100, 100)}
    mesh = axes.pcolormesh(edges(grid.columns), edges(100 - 100 * grid.index), grid, **colours)
    shares = 100 - 100 * measured["ratio"]
    axes.scatter(measured["episodes"], shares, 330, measured["difference"], edgecolor="black", linewidth=0.7, **colours)
    for episodes, share, gap in zip(measured["episodes"], shares, measured["difference"], strict=True):
        ink = "white" if abs(gap) > 55 else "black"
        axes.text(episodes, share, f"{round(gap)}".replace("-", "−"), ha="center", va="center", size=8, color=ink)
    axes.set(xscale="log", yscale="log", xlabel="episodes", ylabel="share of failures")
    axes.set_xticks(measured["episodes"].unique(), [f"{each:,}" for each in measured["episodes"].unique()])
    axes.set_yticks(shares.unique(), [f"{each:.0f}%" for each in shares.unique()])
    axes.minorticks_off()
    axes.set_title("Predicted (cells) and measured (discs)")
    axes.figure.colorbar(mesh, ax=axes, label="the gap, points")


def edges(centres: pd.Index) -> np.ndarray:
    """Of cells around these values on a log scale."""
    logs = np.log(centres.to_numpy(float))
    padded = np.concatenate([[2 * logs[0] - logs[1]], logs, [2 * logs[-1] - logs[-2]]])
    return np.exp((padded[1:] + padded[:-1]) / 2)


def draw_comparison(axes: Axes, compared: pd.DataFrame) -> None:
    axes.axline((0, 0), slope=1, color="grey", linewidth=0.8)
    axes.axhline(0, color="lightgrey", linewidth=0.6, zorder=0)
    axes.axvline(0, color="lightgrey", linewidth=0.6, zorder=0)
    for study, (label, marker, colour) in COMPARED.items():
        own = compared[compared["study"] == study]
        reach = [own["difference"] - own["low"], own["high"] - own["difference"]]
        style: dict[str, Any] = {"fmt": marker, "color": colour, "markersize": 4, "elinewidth": 0.6}
        axes.errorbar(own["predicted"], own["difference"], np.maximum(reach, 0), label=label, **style)
    misses = compared[compared["miss"] > LARGE_MISS]
    games = compared[compared["game"].fillna("pursuit") != "pursuit"]
    for named, offset, align in ((misses, (-9, 32), "center"), (games, (24, -14), "left")):
        for row in named.itertuples():
            style = {"textcoords": "offset points", "ha": align, "size": 8, "arrowprops": LEADER}
            axes.annotate(row.label.removeprefix("game = "), (row.predicted, row.difference), offset, **style)
    axes.legend(frameon=False, fontsize="small", loc="upper left", handletextpad=0.2)
    axes.set(xlabel="predicted gap, points", ylabel="measured gap, points", xlim=(-122, 108), ylim=(-122, 108))
    axes.set_title(f"All {len(compared)} gaps")


def report(compared: pd.DataFrame) -> None:
    is_clear = (compared["low"] > 0) | (compared["high"] < 0)
    is_wrong = is_clear & (np.sign(compared["predicted"].round(1)) != np.sign(compared["difference"]))
    is_inside = compared["predicted"].round(1).between(compared["low"].round(1), compared["high"].round(1))
    shown = compared.assign(wrong_sign=is_wrong).sort_values("miss", ascending=False)
    columns = ["study", "label", "episodes", "difference", "low", "high", "predicted", "wrong_sign"]
    print(shown[columns].round(1).to_string(index=False))
    print(f"{len(compared)} gaps, correlation {compared['predicted'].corr(compared['difference']):.2f}")
    print(f"off by {compared['miss'].mean():.1f} points on average, and inside the interval for {is_inside.sum()}")
    print(f"the right sign for {(is_clear & ~is_wrong).sum()} of the {is_clear.sum()} whose interval excludes 0")


def main(results: Path, out: Path) -> None:
    """Read the studies' folders in RESULTS, and write the pictures to OUT."""
    found = {study: gaps(results / study).assign(study=study) for study in COMPARED}
    # Every study holds the default settings, with the same figures. That gap counts once.
    compared = pd.concat(found.values(), ignore_index=True).drop_duplicates(["difference", "low", "high"])
    compared["miss"] = (compared["predicted"] - compared["difference"]).abs()
    report(compared)
    prediction = Figure((9.6, 4.1), layout="constrained")
    left, right = prediction.subplots(1, 2)
    draw_map(left, gaps(results / "map"), found["failures"])
    draw_comparison(right, compared)
    out.mkdir(parents=True, exist_ok=True)
    for name, figure in {"why": why(results), "temperature": temperature(results), "prediction": prediction}.items():
        figure.savefig(out / f"{name}.png", dpi=100)


if __name__ == "__main__":
    typer.run(main)
