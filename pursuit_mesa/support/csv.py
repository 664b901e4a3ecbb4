"""Tables of results as CSV."""

from typing import Any


def csv_bytes(frame: Any) -> bytes:
    return frame.to_csv(index=False, lineterminator="\n").encode()
