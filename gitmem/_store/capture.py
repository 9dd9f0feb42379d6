"""Reading what a person or a program saved in a scope's folder."""

import os
import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitmem._entries import document, limits
from gitmem._entries.document import Document
from gitmem._home import disk
from gitmem._store import paths
from gitmem._store.scrubbing import Files, Redacted
from gitmem._store.snapshot import Snapshot
from gitmem._store.worktree import Worktree, blob_id, signature


class Found(NamedTuple):
    given: Snapshot
    saved: Snapshot
    """Scrubbed."""
    seen: Mapping[str, str]
    """The blob of each file as it is on disk."""
    redacted: Sequence[Redacted]


def read(tree: Worktree, head: Snapshot, files: Files | None = None) -> Found:
    """The files as gitmem left them and as they are now. Updates `tree`, but does not save it."""
    if tree.head != head.commit:
        # Plain git moved the branch, and it keeps the files in step itself.
        tree.head, tree.given, tree.signatures = head.commit, dict(head.files), {}
        tree.skipped = {}
    repository, files = head.repository, files or Files(tree.scope)
    tree.given = {
        path: blob if blob == head.files.get(path) or repository.has(blob) else head.files[path]
        for path, blob in tree.given.items()
        if path in head.files or repository.has(blob)
    }
    scanned = tree.scan()
    edits: dict[str, Document | bytes | None] = {}
    skipped = {}
    redacted: list[Redacted] = []
    names = paths.Names()
    for path in sorted(scanned, key=lambda path: (path not in tree.given, path)):
        try:
            if not paths.is_safe(path):
                raise limits.Unreadable("its name is not safe on every system")
            if not names.admit(path):
                raise limits.Unreadable("its name differs from another only in letter case")
            if path not in tree.given and files.scrubber.find(path):
                raise limits.Unreadable("its name holds a secret")
            if path in tree.skipped or not tree.is_unchanged(path, scanned[path]):
                if (data := _read_file(tree, path)) is None:
                    continue
                # Before parsing, since a pasted image can put an entry past its limit.
                clean, kinds = files.data(path, data)
                edits[path] = document.parse(clean) if paths.is_markdown(path) else clean
                if kinds:
                    redacted.append(Redacted(path, kinds, data))
        except limits.Unreadable as error:
            skipped[path], tree.signatures[path] = error.message, scanned[path]
    for path in (tree.given.keys() | head.files.keys()) - scanned.keys():
        file = tree.scope.file(path)
        if os.path.islink(file) or os.path.isdir(file):
            skipped[path] = "a link or a folder has taken its place"
        elif not disk.is_possible_name(path) or paths.is_editor_file(path.rpartition("/")[2]):
            skipped[path] = "its name cannot be used on this system"
        elif path in tree.given and not _reappears(file):
            edits[path] = None
    tree.skipped = skipped
    tree.signatures = {path: known for path, known in tree.signatures.items() if path in scanned}
    given = Snapshot(repository, dict(tree.given))
    saved = given.changed(edits)
    seen = {**saved.files, **{each.path: blob_id(each.original) for each in redacted}}
    return Found(given, saved, seen, redacted)


def _reappears(file: str) -> bool:
    """Some editors save by moving the file away and writing a new one. That is no deletion."""
    try:
        if time.time() - os.stat(os.path.dirname(file)).st_mtime < 0.05:
            time.sleep(0.05)
    except OSError:
        return False
    return os.path.lexists(file)


def _read_file(tree: Worktree, path: str) -> bytes | None:
    file = tree.scope.file(path)
    try:
        for _ in range(5):
            before = signature(os.lstat(file))
            if before[0] > limits.FILE_BYTES:
                raise limits.file_too_large()
            data = disk.read(file) or b""
            # A save in place empties the file first, so an empty one gets a moment to fill.
            if not data and time.time_ns() - before[1] < 50_000_000:
                time.sleep(0.05)
            if signature(os.lstat(file)) == before:
                break
    except FileNotFoundError:
        return None
    except PermissionError as error:
        raise limits.Unreadable("gitmem may not read it") from error
    if blob_id(data) == tree.given.get(path):
        tree.signatures[path] = before
        return None
    tree.signatures.pop(path, None)
    return data
