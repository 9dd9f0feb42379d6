"""Garbage collection: packing history, and pruning old sessions and old months of the ledger."""

import os
import time
from contextlib import suppress

from gitmem._home import disk, given, ledger, state
from gitmem._home.scope import Scope, scopes
from gitmem._projects import sessions
from gitmem._store import packing, worktree
from gitmem._store.repository import Repository, explained
from gitmem._workspace import Workspace
from gitmem.records import Upkeep


def gc(workspace: Workspace, dry_run: bool) -> Upkeep:
    home, days = workspace.home, workspace.settings["gc.session_days"]
    before = _size(home.memory())
    packed, pruned = [], []
    every = scopes(home)
    for number, scope in enumerate(every, 1):
        workspace.progress(f"Packing {number} of {len(every)} scopes")
        with explained(scope.name), home.lock(scope.name), disk.private(scope.git_dir):
            if not scope.kind.is_lasting and days and _idle_seconds(scope) > days * 86400:
                pruned.append(scope.name)
                if not dry_run:
                    _prune(scope)
            elif scope.head():
                packed.append(scope.name)
                if not dry_run:
                    packing.pack_all(Repository(scope))
    if days and not dry_run:
        given.prune(home, time.time() - days * 86400)
    if not dry_run:
        ledger.prune(home)
        state.drop_other_versions(home)
    return Upkeep(
        packed=tuple(packed),
        pruned=tuple(pruned),
        bytes_before=before,
        bytes_after=_size(home.memory()),
    )


def _idle_seconds(scope: Scope) -> float:
    """Since its files last changed, so that an uncommitted hand edit counts as use."""
    times = [item.stat(follow_symlinks=False).st_mtime for _, item in worktree.walk(scope.path)]
    return time.time() - max(times or [os.stat(scope.path).st_mtime])


def _prune(scope: Scope) -> None:
    # Moved out in one step, so that an interrupted deletion is not taken for a hand edit.
    aside = state.PRUNED.path(scope.home)
    disk.remove(aside)
    disk.make_dirs(scope.home.cache())
    disk.replace(scope.path, aside)
    disk.remove(aside)
    sessions.detach(scope.home, scope.id)
    state.drop_scope(scope)


def _size(folder: str) -> int:
    """The room taken on disk, where a small file fills a whole block."""
    total = 0
    for parent, _, names in os.walk(folder):
        for name in names:
            with suppress(OSError):
                stat = os.lstat(os.path.join(parent, name))
                total += getattr(stat, "st_blocks", 0) * 512 or stat.st_size
    return total
