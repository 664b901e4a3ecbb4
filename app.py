"""The dashboard, for `solara run app.py`. `pursuit dashboard` serves the same page."""

from solara.server import settings

from pursuit_mesa.dashboard.page import Layout, Page
from pursuit_mesa.dashboard.server import installed_assets

settings.assets.proxy_cache_dir = installed_assets()

__all__ = ["Layout", "Page"]
