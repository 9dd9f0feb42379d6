"""What the parts of `Memory` share."""

from __future__ import annotations

from collections.abc import Callable
from functools import wraps
from types import FunctionType
from typing import Any

from gitmem._api.context import Context


class Base:
    """Every command imports every part, so a part imports its work inside the method.

    A method that runs into damage has changed nothing, so it is run again after a repair.
    An `OSError` leaves every method as a `StoreError`.
    """

    _context: Context

    def __init_subclass__(cls) -> None:
        for name, method in list(vars(cls).items()) if Base in cls.__bases__ else ():
            if isinstance(method, FunctionType) and not name.startswith("_"):
                setattr(cls, name, _mending(method))


def _mending(method: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(method)
    def call(self: Base, /, *args: Any, **options: Any) -> Any:
        return self._context.mending(lambda: method(self, *args, **options))

    return call
