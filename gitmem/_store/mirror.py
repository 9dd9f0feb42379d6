"""Keeping Claude Code's own memory folder and a project's `claude-code/` the same, both ways.

A link would be simpler, but Claude Code asks for permission before each write through one.
"""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import TYPE_CHECKING, Any

from gitmem import _entries, _store
from gitmem._clients.claude_code import CLIENT
from gitmem._home import disk, kinds, state
from gitmem._home.scope import Scope
from gitmem._projects import checkout
from gitmem._projects.registry import Registry
from gitmem._store import paths, worktree

if TYPE_CHECKING:
    from gitmem._store.snapshot import Snapshot

_PREFIX = f"{paths.CLAUDE_FOLDER}/"
VIA = "Claude Code's memory"
_SUBAGENTS = f"{_PREFIX}agent-memory/"


def of(scope: Scope) -> Mirror | None:
    """The record may be under an id that the project had earlier."""
    if scope.kind is not kinds.PROJECT or not os.path.isdir(state.ADOPTED.place(scope.home)):
        return None
    ids = Registry(scope.home).aliases(scope.id)
    if ids[0] == scope.id:
        for id in ids:
            record = state.ADOPTED.read(scope.home, id)
            if isinstance(record.get("folder"), str):
                return Mirror(scope, id, found) if (found := _followed(scope, record)) else None
    return None


def is_adopted(scope: Scope) -> bool:
    ids = Registry(scope.home).aliases(scope.id) if scope.kind is kinds.PROJECT else []
    return any(state.ADOPTED.read(scope.home, id) for id in ids)


def _followed(scope: Scope, record: dict[str, Any]) -> dict[str, Any] | None:
    """The record, or a new one if the checkout or the store has moved. None if it is lost."""
    home, root, folder = scope.home, record.get("root"), record["folder"]
    is_here = record.get("home", home.path) == home.path
    if is_here and root and os.path.isdir(root):
        return record
    places = (checkout.find(each) for each in Registry(home).roots(scope.id) if os.path.isdir(each))
    usual = {CLIENT.project_memory_folder(each.root, each.git_dir): each for each in places}
    chosen = {CLIENT.chosen_memory_folder(place.root): place for place in usual.values()}
    if is_here and (place := (usual | chosen).get(folder)):
        return {**record, "root": place.root, "home": home.path}
    # A folder that a setting names may be any folder, so only a person's `adopt` moves there.
    if usual and not any(chosen):
        folder, place = next(iter(usual.items()))
        return {"folder": folder, "root": place.root, "home": home.path}
    return record if is_here and os.path.isdir(folder) else None


def is_clean(scope: Scope) -> bool:
    """Whether the scope has no edits to take in, in its own folder or in Claude Code's."""
    return worktree.Worktree(scope).is_clean() and (not (found := of(scope)) or found.is_clean())


def start(scope: Scope, folder: str, root: str) -> None:
    record = {"folder": folder, "root": root, "home": scope.home.path}
    state.ADOPTED.write(scope.home, record, scope.id, durable=True)


class Mirror:
    """The record holds the blob that each outside file had when the two sides last agreed."""

    def __init__(self, scope: Scope, key: str, record: dict[str, Any]) -> None:
        self.folder: str = record["folder"]
        self._scope = scope
        self._key = key
        self._record = record
        self._seen: dict[str, str] = {}
        self._unreadable: dict[str, str] = {}
        self._folders = {_PREFIX: self.folder}
        # Subagents' memory is in the checkout, where gitmem creates no folder.
        root = record.get("root")
        if root and os.path.isdir(inner := os.path.join(root, ".claude", "agent-memory")):
            self._folders[_SUBAGENTS] = inner

    def stop(self) -> None:
        state.ADOPTED.remove(self._scope.home, self._key)

    def is_clean(self) -> bool:
        """Whether neither side has changed. It loads neither git nor the parser."""
        same = self._record.get("signatures") == self._signatures()
        return same and self._record.get("head", "") == self._scope.head()

    def take_in(self, head: Snapshot, scrub: Callable[[str, bytes], bytes]) -> Snapshot:
        """`head` with what was changed outside."""
        repository = head.repository
        earlier = self._record.get("head")
        given = self._record.get("given", {})
        # With either side gone or replaced there is no common past, and nothing counts as deleted.
        if not (earlier and repository.contains(head.commit, earlier)):
            given = {}
        known = {
            path: repository.blob(blob)
            for path, blob in given.items()
            if repository.has(blob) and os.path.isdir(self._place(path)[0])
        }
        empty = head.changed(dict.fromkeys(filter(_is_mirrored, head.files)))
        found = self._read()
        found |= {path: known[path] for path in self._unreadable.keys() & known.keys()}
        self._seen = {path: worktree.blob_id(data) for path, data in found.items()}
        found |= {
            path: scrub(path, data) for path, data in found.items() if data != known.get(path)
        }
        base, saved = empty.changed(known), empty.changed(found)
        if saved.files == base.files:
            return head
        return (
            saved
            if base.files == head.files
            else _store.merging.Merge(base, head, saved).run().snapshot
        )

    def give_out(self, head: Snapshot) -> None:
        """Call after `take_in`. A file that was saved outside meanwhile waits for the next one."""
        wanted = {path: blob for path, blob in head.files.items() if _is_mirrored(path)}
        wanted = {path: blob for path, blob in wanted.items() if self._place(path)[0]}
        wanted = {path: blob for path, blob in wanted.items() if disk.is_possible_name(path)}
        signatures: dict[str, Any] | None = self._signatures()
        agreed = dict(self._seen)
        for path in (wanted.keys() | agreed.keys()) - self._unreadable.keys():
            file = self._file(path)
            data = disk.read(file) if not os.path.isdir(file) else b"\0"
            if (None if data is None else worktree.blob_id(data)) != agreed.get(path):
                signatures = None
            elif path not in wanted:
                disk.unlink(file)
                del agreed[path]
            elif wanted[path] != agreed.get(path) and not self._is_linked(path):
                disk.write(file, head.data(wanted[path]))
                agreed[path], signatures = wanted[path], None
        record = {**self._record, "head": head.commit, "given": agreed}
        if (record := {**record, "signatures": signatures}) != state.ADOPTED.read(
            self._scope.home, self._key
        ):
            state.ADOPTED.write(self._scope.home, record, self._key, durable=True)
            self._record = record

    def skipped(self) -> dict[str, str]:
        """The outside files that are not versioned, each with the reason."""
        self._read()
        others = {p: "it is not a markdown file" for p, _ in self._walk() if not _is_mirrored(p)}
        return {self._file(path): why for path, why in (self._unreadable | others).items()}

    def _read(self) -> dict[str, bytes]:
        found, names = {}, paths.Names()
        for path, item in sorted(self._walk(), key=lambda each: each[0]):
            if not _is_mirrored(path):
                continue
            try:
                if not item.is_file(follow_symlinks=False):
                    raise _entries.limits.Unreadable("it is a link")
                if not (paths.is_safe(path) and names.admit(path)):
                    raise _entries.limits.Unreadable("its name is not safe on every system")
                with open(item.path, "rb") as file:
                    found[path] = _entries.document.parse(
                        file.read(_entries.limits.FILE_BYTES + 1)
                    ).data
            except (OSError, _entries.limits.Unreadable) as error:
                self._unreadable[path] = disk.cause(error).message
        return found

    def _walk(self) -> Iterator[tuple[str, os.DirEntry[str]]]:
        for prefix, folder in self._folders.items():
            found = ((prefix + name, item) for name, item in worktree.walk(folder))
            yield from (each for each in found if self._place(each[0])[0] == folder)

    def _signatures(self) -> dict[str, worktree.Signature]:
        found = {}
        for name, item in self._walk():
            with suppress(FileNotFoundError):
                found[name] = worktree.signature(item.stat(follow_symlinks=False))
        return found

    def _is_linked(self, path: str) -> bool:
        return worktree.leads_out(*self._place(path)) or os.path.islink(self._file(path))

    def _place(self, path: str) -> tuple[str, str]:
        """The outside folder, which is empty if there is none, and the path within it."""
        prefix = _SUBAGENTS if path.startswith(_SUBAGENTS) else _PREFIX
        return self._folders.get(prefix, ""), path.removeprefix(prefix)

    def _file(self, path: str) -> str:
        folder, inner = self._place(path)
        return os.path.join(folder, *inner.split("/"))


def _is_mirrored(path: str) -> bool:
    return path.startswith(_PREFIX) and paths.is_markdown(path)
