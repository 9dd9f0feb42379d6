"""Which of a scope's entries were written last. A file's order cannot tell, but history can."""

from __future__ import annotations

from itertools import islice
from typing import Any

from gitmem._home import state, trace
from gitmem._home.scope import Scope
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError

_MOST_COMMITS = 500
_MOST_AT_ONCE = 20
"""A revision with more changes, such as a first import, does not say which of them is newer."""


def written(workspace: Workspace, scope: Scope) -> dict[str, int]:
    """By id, the clock of the revision that last worded it. No git is loaded for a known head."""

    def make(_: dict[str, Any]) -> dict[str, Any]:
        return {"clocks": _clocks(workspace, scope)}

    if head := scope.head():
        with trace.tolerating("finding the newest entries", GitmemError, OSError):
            return dict(
                state.NEWEST.current(scope.home, {"head": head}, make, scope.folder)["clocks"]
            )
    return {}


def _clocks(workspace: Workspace, scope: Scope) -> dict[str, int]:
    clocks: dict[str, int] = {}
    with workspace.reading(scope, capture=False) as history:
        for commit in islice(history.walk(), _MOST_COMMITS):
            # Tidying makes nothing new, and what plain git changed would have to be parsed.
            is_tidying = commit.is_merge or commit.kind in ("dream", "scrub")
            if is_tidying or "Kind" not in commit.trailers:
                continue
            worded = [op.id for op in commit.operations if op.op in ("added", "changed")]
            if len(worded) <= _MOST_AT_ONCE:
                for id in worded:
                    clocks.setdefault(id, history.clock(commit))
    return clocks
