"""Looking after a store: status, doctor, usage and gc."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["doctor", "gc", "status", "suggestions", "usage"]

if TYPE_CHECKING:
    from gitmem._health import doctor, gc, status, suggestions, usage
else:
    __getattr__ = _lazy.modules(__name__, __all__)
