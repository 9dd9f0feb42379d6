"""Changing memory on request: single entries, whole files, and imports."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["cast", "conventions", "entries", "files", "imported", "imports", "sources"]

if TYPE_CHECKING:
    from gitmem._edit import cast, conventions, entries, files, imported, imports, sources
else:
    __getattr__ = _lazy.modules(__name__, __all__)
