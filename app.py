"""The dashboard, for `solara run app.py`. `pursuit dashboard` serves the same page."""

from pursuit_mesa.dashboard.page import Layout, Page

__all__ = ["Layout", "Page"]
