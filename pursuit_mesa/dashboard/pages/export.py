"""Export: preview and download tables, the episode and figures."""

from typing import Any

import pandas as pd
import solara

from pursuit_mesa.dashboard.logic.game import LOG_LIMIT
from pursuit_mesa.dashboard.state import exports
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.player import EARLIER_LOGS
from pursuit_mesa.dashboard.widgets import box, download, figure_downloads, pick_menu, table_download, text
from pursuit_mesa.figures.board_axes import episode_gif

PREVIEW_ROWS = 8


@solara.component
def Export(lab: Lab) -> None:
    moves, changes = lab.player.moved.watch(), lab.runner.changed.watch()
    game, results = exports.picked_game(lab), lab.runner.results
    tables = exports.tables(lab, game)
    name = lab.picked("table", list(tables))
    frame = solara.use_memo(tables[name], [name, id(game), changes if name == "trials" else moves])

    # These read the picked log again: a click can come before the page is drawn again.
    def table() -> pd.DataFrame:
        return (tables | exports.tables(lab, exports.picked_game(lab)))[name]()

    def episode() -> tuple[Any, ...]:
        model = exports.picked_game(lab).model
        return model.rules, model.boards, model.outcome

    text("Take away what you played and ran. Pick a table, check the preview, and download it for pandas.", "intro")
    with box("line", "tools"):
        pick_menu(lab, "table", list(tables))
        pick_menu(lab, "log", list(exports.games(lab)))
        for format_ in ("csv", "parquet"):
            table_download(lab, name, format_, table)
    about = "" if name == "trials" else f" of {game.policy.recipe.name} ({game.policy.describe()})"
    text(
        f"{len(frame):,} row{'s' * (len(frame) != 1)}{about}"
        + f", the last {PREVIEW_ROWS} shown" * (len(frame) > PREVIEW_ROWS),
        "rows",
    )
    preview = frame.tail(PREVIEW_ROWS).astype(object).where(lambda cells: cells.notna(), "")
    solara.HTML("div", preview.to_html(index=False, border=0), classes=["scroll", "preview"])
    text(
        f"The transitions, model and agents tables are the DataCollector's. A log holds its last episode and up to "
        f"{LOG_LIMIT:,} earlier transitions, and the last {EARLIER_LOGS} logs are kept. A move is logged once the "
        "hunter's next turn comes. Back takes moves out again, and an episode cut off or under way is marked partial.",
        "muted",
    )

    text("Pictures", tag="h3")
    with box("line"):
        download(lab, "episode.gif", episode, lambda it: episode_gif(*it))
        for title, figure in exports.figures(lab).items():
            figure_downloads(lab, title, figure)
    text("An experiment adds its trials table and its figures here, and the Inspect page its plots.", "muted")

    text("The same experiment from the command line", tag="h3")
    form = lab.runner.form.value
    text((results.experiment if results else form).command(), "command", tag="code")
    if results and results.experiment != form:
        text("That repeats the results shown. The settings now in the form would be:", "muted")
        text(form.command(), tag="code")
