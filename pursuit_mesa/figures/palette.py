"""Colours that every picture shares. The board's are those of the paper's Fig. 6."""

HUNTER, PREY, VIEW = "#1b8a4c", "#d62f2f", "#cfe3fb"
GROUND, LINE, INK, MUTED = "#ffffff", "#c9ced6", "#1f2733", "#687385"
OUTCOME = {"success": "#2a7fd4", "failure": "#e8772e", "timeout": "#9aa3b0"}
VERDICT = {"holds": "#2a7fd4", "contradicted": "#e8772e", "undecided": "#d5d9e0"}

# Told apart with any colour vision (Okabe and Ito).
SERIES = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c6d31", "#7b4fb3")
METHOD = dict(zip(("P", "PN", "NP", "N", "mixed", "growing", "QL", "random", "planner"), SERIES, strict=True))
