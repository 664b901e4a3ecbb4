"""Pictures: the board as SVG and as an image, and matplotlib figures."""
