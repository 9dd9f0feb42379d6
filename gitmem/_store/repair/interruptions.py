"""Bringing a scope back to `main` from where plain git left it: detached, or half merged."""

import os
import re
import shutil

import pygit2

from gitmem._home import disk, state
from gitmem._home.scope import BRANCH, Scope
from gitmem._store import paths
from gitmem._store.merging import Merge
from gitmem._store.repository import OTHER_WORK, Repository
from gitmem._store.snapshot import Snapshot
from gitmem._store.worktree import Worktree, leads_out

_MARKER = re.compile(rb"^<{7} .*?^>{7} ", re.MULTILINE | re.DOTALL)
_LEFTOVERS = ("MERGE_MSG", "MERGE_MODE", "AUTO_MERGE", "REBASE_HEAD", "sequencer")


def return_to_main(scope: Scope) -> str:
    """Put the files as they should be, for the next capture to commit. Returns where a copy is.

    A merge is finished by entry, and work on another branch or none is merged in. A rebase, which
    would rewrite history, is given up. Call with the scope's lock held.
    """
    copy = state.aside_path(scope.home, scope.name)
    shutil.copytree(scope.path, copy, symlinks=True)
    repository, tree = Repository(scope), Worktree(scope)
    on_disk = {
        path: disk.read(scope.file(path)) or b"" for path in tree.scan() if paths.is_safe(path)
    }
    wanted = _wanted(repository, on_disk)
    for path in on_disk.keys() - wanted.files.keys():
        disk.unlink(scope.file(path))
    for path, blob in wanted.files.items():
        if on_disk.get(path) != wanted.data(blob) and not leads_out(tree.scope.path, path):
            disk.write(scope.file(path), wanted.data(blob))
    tree.forget(tree.folder)
    repository.write_index(repository.snapshot(scope.head()).files)
    disk.write(os.path.join(scope.git_dir, "HEAD"), f"ref: {BRANCH}\n".encode())
    for name in (*_LEFTOVERS, *OTHER_WORK):
        disk.remove(os.path.join(scope.git_dir, name))
    return copy


def _wanted(repository: Repository, on_disk: dict[str, bytes]) -> Snapshot:
    head = repository.scope.head()
    main, saved = repository.snapshot(head), repository.snapshot(None).changed(on_disk)
    under_way = {
        name for name in OTHER_WORK if os.path.exists(os.path.join(repository.git_dir, name))
    }
    if under_way & {"rebase-merge", "rebase-apply"}:
        return main
    other = _commit(repository, "MERGE_HEAD" if "MERGE_HEAD" in under_way else "HEAD") or head
    base = repository.snapshot(repository.merge_base(head, other) if head and other else None)
    if not under_way:
        return Merge(base, main, saved).run().snapshot
    merged = Merge(base, main, repository.snapshot(other)).run().snapshot
    unresolved = [path for path, data in on_disk.items() if _MARKER.search(data)]
    return saved.changed(
        {
            path: merged.data(merged.files[path]) if path in merged.files else None
            for path in unresolved
        }
    )


def _commit(repository: Repository, name: str) -> str | None:
    try:
        return str(repository.git.revparse_single(name).peel(pygit2.Commit).id)
    except (pygit2.GitError, KeyError, ValueError, OSError):
        return None
