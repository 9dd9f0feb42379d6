"""Where a scope stands against its remote, told without the network."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

from gitmem._store.history import History
from gitmem._store.remote.hub import Hub
from gitmem._store.repository import Repository, explained
from gitmem._store.scope import Scope
from gitmem._sync.ledger import Ledger
from gitmem._sync.routes import Routes
from gitmem.errors import StoreError
from gitmem.records import SyncState


def standing(scope: Scope, settings: Mapping[str, Any]) -> SyncState | None:
    address = Routes(scope.home, settings).address(scope)
    if not address:
        return None
    row = Ledger(scope.home, address).rows[scope.name]
    own, head, shared = Repository(scope), scope.head(), row.get("shared")
    if shared and not own.contains(head, shared):
        shared = None
    waiting: set[str] = set()
    copy = Hub(scope.home, address).view(scope)
    # The copy is a cache, and another process may be replacing it.
    with suppress(StoreError), explained(scope.name):
        for tip in row.get("tips", {}).values():
            if not own.contains(head, tip) and copy.has(tip):
                since = shared if shared and copy.has(shared) else None
                waiting |= {commit.id for commit in History(copy, tip).changes(since)}
    return SyncState(
        remote=address.shown,
        ahead=sum(1 for _ in History(own, head).changes(shared)),
        behind=len(waiting),
        last_success=row.get("success"),
        last_error=row.get("error"),
    )
