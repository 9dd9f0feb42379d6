"""What agent clients need: the text to inject, and their own settings and memory folders."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "adopt",
    "delivery",
    "export",
    "injection",
    "install",
    "preview",
    "recall",
    "recalled",
    "unfinished",
    "visited",
    "visits",
    "why",
    "why_at_start",
]

if TYPE_CHECKING:
    from gitmem._agents import (
        adopt,
        delivery,
        export,
        injection,
        install,
        preview,
        recall,
        recalled,
        unfinished,
        visited,
        visits,
        why,
        why_at_start,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
