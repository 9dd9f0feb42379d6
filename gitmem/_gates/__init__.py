"""Gates: the part of a rule that stops a tool call. `_entries/gates.py` says how one is written."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "arming",
    "calls",
    "listing",
    "obstacles",
    "patterns",
    "proposing",
    "replay",
    "rules",
    "succession",
    "writes",
]

if TYPE_CHECKING:
    from gitmem._gates import (
        arming,
        calls,
        listing,
        obstacles,
        patterns,
        proposing,
        replay,
        rules,
        succession,
        writes,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
