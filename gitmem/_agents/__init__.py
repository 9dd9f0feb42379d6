"""What agent clients need: the text to inject, and their own settings and memory folders."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "adopt",
    "checks",
    "delivery",
    "export",
    "injection",
    "install",
    "preview",
    "recall",
    "recalled",
    "reminders",
    "stopping",
    "unfinished",
    "visited",
    "visits",
    "why",
    "why_at_start",
]

if TYPE_CHECKING:
    from gitmem._agents import (
        adopt,
        checks,
        delivery,
        export,
        injection,
        install,
        preview,
        recall,
        recalled,
        reminders,
        stopping,
        unfinished,
        visited,
        visits,
        why,
        why_at_start,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
