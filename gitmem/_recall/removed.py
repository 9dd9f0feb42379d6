"""The entries that a scope once held and holds no more."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

from gitmem._recall import documents
from gitmem._store import disk
from gitmem._store.history import Commit, History
from gitmem._store.scope import Scope
from gitmem.records import Entry


class Gone(NamedTuple):
    """An entry as it last was, and what took it away."""

    entry: Entry
    commit: Commit
    reason: str | None
    merged_into: str | None


def removed(history: History) -> list[Gone]:
    """Newest first. An entry that was only reworded, or that came back, is not here."""
    found = list(removals(history.repository.scope, history.changes()))
    return still_gone(found, history.state().entries() if found else [])


def still_gone(found: Iterable[Gone], now: Sequence[Entry]) -> list[Gone]:
    seen = {entry.id for entry in now}
    texts = {entry.text for entry in now}
    gone = []
    for each in found:
        if each.entry.id not in seen and each.entry.text not in texts:
            seen.add(each.entry.id)
            texts.add(each.entry.text)
            gone.append(each)
    return gone


def removals(scope: Scope, commits: Iterable[Commit]) -> Iterator[Gone]:
    """Each revision's are cached, since finding them means parsing both its sides."""
    path = scope.home.cache("removed", scope.folder, "entries.json")
    known: dict[str, Any] = {}
    with suppress(OSError):
        known = disk.read_json(path).get(documents.VERSION, {})
    rows = {}
    for commit in commits:
        if commit.id in known or any(op.op in ("removed", "merged") for op in commit.operations):
            rows[commit.id] = known[commit.id] if commit.id in known else _rows(commit)
            for fields, reason, merged_into in rows[commit.id]:
                entry = Entry(**{**fields, "section": tuple(fields["section"])})
                yield Gone(entry, commit, reason, merged_into)
    if rows.keys() != known.keys():
        with suppress(OSError):
            disk.write_json(path, {documents.VERSION: rows}, durable=False)


def _rows(commit: Commit) -> list[Any]:
    scope = commit.repository.scope.name
    return [
        (vars(node.record(scope)), delta.reason, delta.after.id if delta.after else None)
        for delta in commit.deltas()
        if delta.op in ("removed", "merged")
        for node in delta.sources or [delta.node]
    ]
