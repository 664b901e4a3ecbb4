"""The page that a Solara server serves. It is loaded before the server starts, in time to set it up."""

import warnings

import solara
from solara.server import settings

from pursuit_mesa.dashboard.shell import Shell
from pursuit_mesa.dashboard.state.lab import Lab

settings.telemetry.mixpanel_enable = False
settings.main.mode = "production"  # development mode loads a page from Solara's site
settings.theme.show_banner = False
settings.theme.title = "pursuit-mesa"
settings.kernel.cull_timeout = "1h"  # how long a tab that lost its connection keeps its state
warnings.filterwarnings("ignore", "Cookies with samesite=none")  # of embedding in other sites

Lab()  # compiles the engine and trains the first policy now, so that no visitor waits for that


@solara.component
def Layout(children: list[solara.Element]) -> solara.Element:
    return solara.Div(children=children)


@solara.component
def Page() -> None:
    Shell(solara.use_memo(Lab, []))
