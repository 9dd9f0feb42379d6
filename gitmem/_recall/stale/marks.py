"""Each scope's stale marks, cached by its head and the code's.

While neither moves, reading them loads neither git nor the parser.
"""

from __future__ import annotations

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Any
from zlib import crc32

from gitmem._store import disk
from gitmem._store.home import Home
from gitmem._store.scope import Scope

if TYPE_CHECKING:
    from gitmem.records import Entry, Missing

VERSION = 2
"""Raise this with any change to what is cached, or to how it is found."""


def marks(scope: Scope, folder: str, code_head: str, deadline: float) -> dict[str, str]:
    """The marks by entry id. What cannot be read by `deadline` waits for a head to move."""
    head = scope.head()
    if not head:
        return {}
    kept = read_cache(cache_path(scope.home, folder, scope.name))
    if (kept.get("code"), kept.get("memory")) != (code_head, head):
        kept = _refresh(scope, head, folder, code_head, deadline, kept)[0]
    return {id: mark for id, (_, mark) in kept["marks"].items()}


def findings(scope: Scope, folder: str, code_head: str) -> list[tuple[Entry, list[Missing]]]:
    """All that is missing, however long that takes. It brings the marks up to date too."""
    head = scope.head()
    return _refresh(scope, head, folder, code_head, math.inf, {})[1] if head else []


def mark(missing: list[Missing]) -> str:
    first = missing[0]
    fate = f"renamed to {first.renamed_to}" if first.renamed_to else "removed"
    more = f", and {len(missing) - 1} more" if len(missing) > 1 else ""
    return f"{first.name} was {fate} in {first.commit[:7]}{more}"


def cache_path(home: Home, folder: str, name: str) -> str:
    """Each worktree has its own files. They name their commits, so a clash only costs time."""
    key = crc32(folder.encode("utf-8", "surrogatepass"))
    return home.cache("stale", f"{key:08x}", f"{name.replace(':', '-')}.json")


def read_cache(path: str) -> dict[str, Any]:
    with suppress(OSError):
        if (kept := disk.read_json(path)).get("version") == VERSION:
            return kept
    return {}


def write_cache(path: str, value: dict[str, Any]) -> None:
    with suppress(OSError):
        disk.write_json(path, {**value, "version": VERSION}, durable=False)


def _refresh(
    scope: Scope, head: str, folder: str, code_head: str, deadline: float, kept: dict[str, Any]
) -> tuple[dict[str, Any], list[tuple[Entry, list[Missing]]]]:
    from gitmem._recall.stale.check import Check
    from gitmem._store.repository import Repository, explained

    check = Check(scope.home, folder, code_head, deadline)
    with explained(scope.name):
        repository = Repository(scope)
        snapshot = repository.snapshot(head)
        paths, standing = set(snapshot.files), {}
        if kept.get("code") == code_head and kept["complete"] and repository.has(kept["memory"]):
            paths = snapshot.related(snapshot.differing(repository.snapshot(kept["memory"])))
            standing = {id: row for id, row in kept["marks"].items() if row[0] not in paths}
        found = check.missing(snapshot.entries(paths)) if check.has_losses else []
    rows = standing | {entry.id: [entry.file, mark(missing)] for entry, missing in found}
    fresh = {"code": code_head, "memory": head, "complete": check.complete, "marks": rows}
    write_cache(cache_path(scope.home, folder, scope.name), fresh)
    return fresh, found
