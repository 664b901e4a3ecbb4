"""The frame of a square SVG picture."""

from pursuit_mesa.figures import palette


def svg(parts: list[str], left: int, top: int, side: int, label: str, width: int | None) -> str:
    """Without a `width` in pixels, it fills its container."""
    extent = f'width="{width}" height="{width}" ' if width else ""
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" {extent}viewBox="{left} {top} {side} {side}" role="img" '
        f'aria-label="{label}" font-family="sans-serif" text-anchor="middle" fill="{palette.INK}">'
        f"{''.join(parts)}</svg>"
    )
