"""The dashboard's names for `PursuitModel.bookmark` and `PursuitModel.restore`."""

from pursuit_mesa.simulation.model import Bookmark, PursuitModel

bookmark, restore = PursuitModel.bookmark, PursuitModel.restore

__all__ = ["Bookmark", "bookmark", "restore"]
