"""What one check has to say."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Finding(NamedTuple):
    status: str
    """`ok`, `warning` or `problem`."""
    detail: str
    hint: str = ""
    repair: Callable[[], str] | None = None
    """Returns what it did. It sets things aside, and never deletes what cannot be made again."""
