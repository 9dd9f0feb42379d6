"""Entries as pure values: parse, edit, diff and merge. Nothing here touches a file."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "conditions",
    "cues",
    "diff",
    "document",
    "front_matter",
    "gates",
    "grouping",
    "lifetimes",
    "limits",
    "metadata",
    "passages",
    "prohibitions",
    "times",
    "weighing",
]

if TYPE_CHECKING:
    from gitmem._entries import (
        conditions,
        cues,
        diff,
        document,
        front_matter,
        gates,
        grouping,
        lifetimes,
        limits,
        metadata,
        passages,
        prohibitions,
        times,
        weighing,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
