"""Long-term memory for coding agents that a person can review, undo and carry between machines.

The names here, and those in `gitmem.records`, `gitmem.errors` and `gitmem.memory_tool`, are the
whole public API.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem import _lazy
from gitmem.errors import Ambiguous, Disabled, GitmemError, InvalidInput, NotFound, StoreError

if TYPE_CHECKING:
    from gitmem import _hooks, _mcp, _recovery, _shell, _spelling, _workspace  # noqa: F401
    from gitmem._memory import Memory

__version__ = "0.3.0"
__all__ = [
    "Ambiguous", "Disabled", "GitmemError", "InvalidInput", "Memory", "NotFound", "StoreError",
]  # fmt: skip


_load = _lazy.modules(
    __name__,
    ["_hooks", "_mcp", "_memory", "_recovery", "_shell", "_spelling", "_workspace"],
)

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        return _load("_memory").Memory if name == "Memory" else _load(name)
