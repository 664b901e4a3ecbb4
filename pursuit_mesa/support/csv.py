"""Tables of results as CSV."""

from typing import Any


def csv_bytes(frame: Any) -> bytes:
    """UTF-8. Excel needs a byte-order mark to see that, so a table that is not plain ASCII gets one."""
    text = frame.to_csv(index=False, lineterminator="\n")
    return text.encode("ascii" if text.isascii() else "utf-8-sig")
