"""The first step on a machine or in a project: connecting clients, and importing notes."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["run"]

if TYPE_CHECKING:
    from gitmem._setup import run
else:
    __getattr__ = _lazy.modules(__name__, __all__)
