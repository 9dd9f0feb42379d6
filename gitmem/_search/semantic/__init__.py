"""Search by meaning: the `semantic` extra. `catalog` and `setup` load without it."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["fusion", "prompts", "setup"]

if TYPE_CHECKING:
    from gitmem._search.semantic import fusion, prompts, setup
else:
    __getattr__ = _lazy.modules(__name__, __all__)
