"""Staleness: finds the code that a scope is about, and marks the entries it has outgrown."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, TypeVar

from gitmem._store.project import checkout, code_head, projects
from gitmem._store.scope import Scope
from gitmem.errors import GitmemError, InvalidInput
from gitmem.records import Entry, Stale

if TYPE_CHECKING:
    from gitmem._api.context import Context

AnyEntry = TypeVar("AnyEntry", bound=Entry)
_PATIENCE = 0.25
"""Seconds that a caller who did not ask about staleness gives to reading new commits."""


def marks(context: Context, scope: Scope, deadline: float | None = None) -> dict[str, str]:
    """Short marks by entry id. It never fails, and loads no git while neither head has moved."""
    try:
        if not (code := _code(context, scope)):
            return {}
        from gitmem._recall.stale import marks as cached

        return cached.marks(scope, *code, deadline or time.monotonic() + _PATIENCE)
    except (GitmemError, OSError):
        return {}


def marked(context: Context, entries: Sequence[AnyEntry]) -> list[AnyEntry]:
    """Current entries or hits, of any scopes, with `stale` filled in."""
    deadline = time.monotonic() + _PATIENCE
    names = dict.fromkeys(entry.scope for entry in entries)
    found = {name: marks(context, Scope(context.home, name), deadline) for name in names}
    return [
        replace(entry, stale=mark) if (mark := found[entry.scope].get(entry.id)) else entry
        for entry in entries
    ]


def stale(context: Context) -> list[Stale]:
    from gitmem._recall.stale import marks as cached

    scope = context.scope
    if scope.kind == "global":
        raise InvalidInput("global memory has no code to be checked against", "name a project")
    if not (code := _code(context, scope)):
        context.warn(f"nothing was checked: {context.name} has no git checkout with a commit here")
        return []
    context.progress("Reading the code's history")
    with context.reading():
        return [
            Stale(entry=replace(entry, stale=cached.mark(missing)), missing=tuple(missing))
            for entry, missing in cached.findings(scope, *code)
        ]


def _code(context: Context, scope: Scope) -> tuple[str, str] | None:
    """The working folder and its commit: the caller's own worktree, if it is in that project."""
    home = context.home
    id = scope.id if scope.kind == "project" else projects.project_of(home, scope.id)
    if not id:
        return None
    own = context.project
    place = own.checkout if projects.follow(home, own.id) == id else None
    if not place and (roots := projects.describe(home, id).paths):
        place = next((each for each in map(checkout.find, roots) if each.root in roots), None)
    head = code_head.head(place.worktree) if place else None
    return (place.worktree, head) if place and head else None
