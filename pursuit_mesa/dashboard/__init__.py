"""The Solara dashboard: `state/` holds what a browser tab has chosen and made, and `pages/` shows it."""
