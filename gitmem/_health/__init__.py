"""Looking after a store: status, doctor and gc."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["doctor", "gc", "status", "suggestions"]

if TYPE_CHECKING:
    from gitmem._health import doctor, gc, status, suggestions
else:
    __getattr__ = _lazy.modules(__name__, __all__)
