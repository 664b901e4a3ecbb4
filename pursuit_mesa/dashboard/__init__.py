"""The Solara dashboard: `pages/` shows what `state/` holds for a browser tab, and `logic/` works it out."""
