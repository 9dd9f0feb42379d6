"""Which project a folder or a session belongs to."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["git_query", "projects", "sessions", "shared"]

if TYPE_CHECKING:
    from gitmem._projects import git_query, projects, sessions, shared
else:
    __getattr__ = _lazy.modules(__name__, __all__)
