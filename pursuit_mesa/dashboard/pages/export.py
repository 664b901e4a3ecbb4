"""Export: preview and download tables, the episode and figures."""

from functools import partial

import solara

from pursuit_mesa.dashboard.state import exports
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.widgets import box, download, figure_download, menu, table_download, text
from pursuit_mesa.simulation.film import model_gif
from pursuit_mesa.simulation.playback import LOG_LIMIT

PREVIEW_ROWS = 8


@solara.component
def Export(lab: Lab) -> None:
    lab.stage.moved.watch()
    lab.bench.changed.watch()
    scene, results = lab.stage.scene, lab.bench.results
    wish, set_wish = solara.use_state("transitions")
    side, set_side = solara.use_state(0)
    side = min(side, len(scene.policies) - 1)
    model, tables = scene.playback.lanes[side].model, exports.tables(lab, side)
    name = wish if wish in tables else "transitions"
    frame = solara.use_memo(tables[name], [name, id(model), id(results) if name == "trials" else None])

    with box("line", "tools"):
        menu("table", name, list(tables), set_wish)
        sides = [str(each) for each in range(len(scene.policies))]
        menu(
            "board",
            str(side),
            sides,
            lambda each: set_side(int(each)),
            lambda each: scene.policies[int(each)].recipe.name,
        )
        for format_ in ("csv", "parquet"):
            table_download(name, format_, lambda: frame)
    text(f"{len(frame):,} rows" + (f", the last {PREVIEW_ROWS} shown" if len(frame) > PREVIEW_ROWS else ""), "rows")
    preview = frame.tail(PREVIEW_ROWS).astype(object).where(lambda cells: cells.notna(), "")
    solara.HTML("div", preview.to_html(index=False, border=0), classes=["scroll", "preview"])
    text(
        f"The transitions, model and agents tables are the DataCollector's. They hold this episode and up to "
        f"{LOG_LIMIT:,} earlier transitions. A move is logged once the hunter's next turn comes. Back takes moves out "
        "again, and an episode cut off or still under way is marked partial.",
        "muted",
    )

    text("Pictures", tag="h3")
    with box("line"):
        download("episode.gif", partial(model_gif, model))
        for title, figure in exports.figures(lab).items():
            for format_ in ("png", "svg"):
                figure_download(title, format_, figure)
    text("An experiment adds its trials table and its figures here, and the Inspect page its plot.", "muted")

    text("The same experiment from the command line", tag="h3")
    experiment = results.experiment if results else lab.bench.form.value
    text(experiment.command(), "command", tag="code")
    if experiment != lab.bench.form.value:
        text("That repeats the results shown. The settings now in the form would be:", "muted")
        text(lab.bench.form.value.command(), tag="code")
