"""Searching memory as it was, and what it has lost."""

from __future__ import annotations

import time
from contextlib import ExitStack
from dataclasses import replace

from gitmem._api.context import Context
from gitmem._recall import removed as removals
from gitmem._recall.search import Search
from gitmem._store import times
from gitmem._store.history import History
from gitmem._store.revisions import resolve
from gitmem._store.scope import Scope
from gitmem.errors import NotFound
from gitmem.records import Entry, Hit, Removal


def at(context: Context, scopes: list[Scope], rev: str, search: Search) -> list[Hit]:
    """A revision belongs to one scope. The others are taken as they were at its time."""
    with ExitStack() as stack:
        histories = [stack.enter_context(context.reading(each, capture=False)) for each in scopes]
        anchor, commit, moment = _anchor(context, histories, rev)
        entries: list[Entry] = []
        for history in histories:
            earlier = (each.id for each in history.walk() if each.time <= moment)
            state = commit if history is anchor else next(earlier, None)
            entries += history.repository.snapshot(state).entries()
    return search.of_entries(entries, time.strftime("%Y-%m-%d", time.localtime(moment)))


def removed(context: Context, scopes: list[Scope], search: Search) -> list[Hit]:
    gone: list[removals.Gone] = []
    for scope in scopes:
        with context.reading(scope, capture=False) as history:
            gone += removals.removed(history)
    return with_removals(context, search.of_entries([each.entry for each in gone], None), gone)


def with_removals(context: Context, hits: list[Hit], removed: list[removals.Gone]) -> list[Hit]:
    gone = {(each.entry.scope, each.entry.id): each for each in removed}
    return [replace(hit, removed=_removal(context, gone[hit.scope, hit.id])) for hit in hits]


def _anchor(context: Context, histories: list[History], rev: str) -> tuple[History, str, float]:
    """The first scope that has the revision, with its commit and the moment that it stands for."""
    errors = []
    for history in histories:
        try:
            commit = resolve(history, rev, context.name_of(history.repository.scope), state=True)
        except NotFound as error:
            errors.append(error)
            continue
        asked = None if commit.id.startswith(rev) else times.parse(rev, end_of_day=True)
        return history, commit.id, asked.timestamp() if asked else commit.time
    raise errors[0] if errors else NotFound(f'no revision "{rev[:200]}"', "nothing is stored there")


def _removal(context: Context, gone: removals.Gone) -> Removal:
    scope = gone.commit.repository.scope
    flag = " --global" if scope.kind == "global" else f" --{scope.kind} {scope.id}"
    if scope.kind == "project" and context.is_here(scope):
        flag = ""
    return Removal(
        revision=gone.commit.record(),
        reason=gone.reason,
        merged_into=gone.merged_into,
        command=f"gitmem rollback {gone.commit.id[:7]} --entry {gone.entry.id[:8]}{flag}",
    )
