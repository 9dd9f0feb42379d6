"""Sync: which scope goes to which remote, and fetching, merging and pushing it."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = ["choosing", "joins", "routes", "run", "sync_log"]

if TYPE_CHECKING:
    from gitmem._sync import choosing, joins, routes, run, sync_log
else:
    __getattr__ = _lazy.modules(__name__, __all__)
