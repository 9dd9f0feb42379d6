"""The view: what a given reader gets of memory. `view.py` decides it, and every consumer asks."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["building", "contents", "roles"]

if TYPE_CHECKING:
    from gitmem._view import building, contents, roles
else:
    __getattr__ = _lazy.modules(__name__, __all__)
