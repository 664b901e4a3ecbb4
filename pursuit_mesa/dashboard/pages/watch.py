"""Watch: one policy or two, playing from the same seed."""

from typing import Any

import solara

from pursuit_mesa.dashboard.pages.stage import lane_picture, player
from pursuit_mesa.dashboard.state.lab import Lab
from pursuit_mesa.dashboard.state.stage import NO_POLICY, Stage
from pursuit_mesa.dashboard.widgets import FileInput, FormField, box, menu, text
from pursuit_mesa.experiments.methods import method_label
from pursuit_mesa.game.board import AGENT_NAMES, PREY
from pursuit_mesa.simulation.playback import LOG_LIMIT

VIEWERS = {name: index for index, name in enumerate(AGENT_NAMES[:PREY])}


@solara.component
def Watch(lab: Lab) -> None:
    with box("split"):
        Boards(lab.stage)
        with box("panel"):
            Choices(lab.stage)


@solara.component
def Boards(stage: Stage) -> None:
    number, scene, lanes = stage.moved.watch(), stage.scene, []
    for side, (policy, lane) in enumerate(zip(scene.policies, scene.playback.lanes, strict=True)):
        picture = lane_picture(stage, side, lane, viewer=VIEWERS.get(stage.viewer))
        picture["captions"]["origin"] = policy.recipe.origin
        lanes.append(picture | {"title": f"{policy.recipe.name}: {policy.score}"})
    player(stage, number, lanes)


@solara.component
def Choices(stage: Stage) -> None:
    stage.chosen.watch()
    names = stage.shelf.names(stage.settings.value)

    def upload(about: dict[str, Any], buffers: tuple[bytes, ...] = ()) -> None:
        stage.upload(about["name"], about["size"], about["offset"], b"".join(buffers))

    with box("fields"):
        menu("policy", stage.choices[0], names, lambda name: stage.choose(0, name), method_label)
        menu("beside it", stage.choices[1], [NO_POLICY, *names], lambda name: stage.choose(1, name), method_label)
        menu("view of", stage.viewer, [*VIEWERS, "nobody"], lambda name: stage.command("viewer", name))
        FormField(stage.watching, "episodes", stage.refresh)
        FormField(stage.watching, "seed", stage.refresh)
        FileInput(event_piece=upload)
    text(
        "The green hunters end an episode by both standing next to the red prey: by default, a success on opposite "
        "sides and a failure at a right angle. A hunter sees only the blue cells, and the board wraps round."
    )
    text(
        "P learned from successful random episodes and N from failed ones. PN and NP replayed both, in that order; "
        "mixed shuffled them. QL learned while playing. Their settings are on the Experiment page."
    )
    text(
        f"Drag an agent to move it. The log keeps this episode and up to {LOG_LIMIT:,} earlier transitions. "
        "Reset, or another policy or seed, starts a new log.",
        "muted",
    )
