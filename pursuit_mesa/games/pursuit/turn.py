"""The turn: who moves, when a transition completes, and when time is up.

An episode's *clock* counts all its moves, the prey's too, from 0 at the beginning of round 1. Logs and batches hold
only the hunters' moves, and count those as *places*. These take numbers or arrays, in Python or in compiled code.
"""

from typing import Any

from numba.extending import register_jitable


@register_jitable
def mover(clock: Any, hunters: int) -> Any:
    """The hunters move in the order of their numbers, from 0, and then the prey, whose number is `hunters`."""
    return clock % (hunters + 1)


@register_jitable
def round_of(clock: Any, hunters: int) -> Any:
    """The round, from 1, of the move made at this clock."""
    return clock // (hunters + 1) + 1


@register_jitable
def clock_at(round_: Any, agent: Any, hunters: int) -> Any:
    return (round_ - 1) * (hunters + 1) + agent


@register_jitable
def deadline(max_rounds: int, hunters: int) -> int:
    """The clock at which an episode that has not ended times out."""
    return clock_at(max_rounds + 1, 0, hunters)


@register_jitable
def place_of(clock: Any, hunters: int) -> Any:
    """How many moves the hunters have made by this clock."""
    return clock - clock // (hunters + 1)


@register_jitable
def clock_of(place: Any, hunters: int) -> Any:
    return place + place // hunters


@register_jitable
def completed_at(place: Any, hunters: int) -> Any:
    """A transition completes at that hunter's next move, or at the episode's end if that comes first."""
    return place + hunters


def is_judged(judge: str, moved: int, hunters: int) -> bool:
    """Whether the end is checked after this agent's move."""
    return judge == "always" or moved < hunters
