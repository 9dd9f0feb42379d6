"""Putting Claude Code's own memory of a project under gitmem, and releasing it."""

import time
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, takewhile

from gitmem._clients import claude_code
from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._short import short_rev
from gitmem._store import mirror, paths, scrubbing, side_effects
from gitmem._store.history import Commit, History
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Outcome

_LOSS_DAYS = 7


def adopt(workspace: Workspace, dry_run: bool) -> Outcome:
    scope = _project(workspace)
    if not (folder := _folder(workspace)):
        raise InvalidInput(
            "Claude Code's setting autoMemoryDirectory gives all projects one folder",
            "set it in the project's own settings instead, or copy the folder with `gitmem import`",
        )
    outside = mirror.Mirror(scope, "", {"folder": folder, "root": workspace.root()})
    skipped = tuple(f"Skipped {file}: {why}." for file, why in outside.skipped().items())
    notes = (f"{folder} is kept the same as {paths.CLAUDE_FOLDER}/ in {workspace.name}.", *skipped)
    if dry_run:
        with workspace.reading() as history:
            head = history.state()
            files = scrubbing.Files(scope)
            taken = outside.take_in(head, lambda path, data: files.data(path, data)[0])
            changes = tuple(side_effects.changes(head, taken))
            return Outcome(rev=None, changes=changes, notes=skipped)
    with workspace.writing():
        pass  # A folder that was adopted earlier gives up its last changes first.
    with workspace.home.lock(scope.name):
        if not (earlier := mirror.of(scope)) or earlier.folder != folder:
            mirror.start(scope, folder, workspace.root())
    with workspace.writing() as work:
        return replace(work.captured.outcome(scope), notes=notes)


def _folder(workspace: Workspace) -> str | None:
    root, checkout = workspace.root(), workspace.project.checkout
    worktree, git_dir = (checkout.worktree, checkout.git_dir) if checkout else (root, None)
    return claude_code.CLIENT.checkout_memory_folder(root, worktree, git_dir)


def warnings(workspace: Workspace, history: History) -> Iterator[str]:
    """Where adopted memory is not protected, or was lost."""
    scope = workspace.scope
    if mirror.is_adopted(scope):
        found = mirror.of(scope)
        if not found or (workspace.project.checkout and found.folder != _folder(workspace)):
            yield "Claude Code's memory has moved, and is not versioned; run `gitmem adopt` again"
        if found:
            for file, why in found.skipped().items():
                yield f"{file} is not versioned: {why}"
    since = time.time() - _LOSS_DAYS * 86400
    for commit in takewhile(lambda each: each.time > since, islice(history.walk(), 500)):
        if commit.trailers.get("Via") == mirror.VIA and (count := _lost_files(history, commit)):
            yield (
                f"{count} files of Claude Code's memory were deleted on {commit.machine}; "
                f"`gitmem rollback {short_rev(commit.id)}{workspace.flag(scope)}` brings them back"
            )


def _lost_files(history: History, commit: Commit) -> int:
    """How many are still missing, if it deleted half of them or more."""
    before, after = map(history.repository.snapshot, (commit.parent, commit.id))
    adopted = {path for path in before.files if path.startswith(f"{paths.CLAUDE_FOLDER}/")}
    lost = adopted - after.files.keys() - history.state().files.keys()
    return len(lost) if 2 * len(lost) >= len(adopted) else 0


def release(workspace: Workspace, dry_run: bool) -> Outcome:
    scope = _project(workspace)
    if not (found := mirror.of(scope)):
        return Outcome(rev=None, notes=("gitmem does not keep Claude Code's memory here.",))
    if not dry_run:
        with workspace.writing():
            pass  # Whatever either side has changed reaches the other first.
        with workspace.home.lock(scope.name):
            found.stop()
    verb = "would no longer be" if dry_run else "is no longer"
    return Outcome(rev=None, notes=(f"{found.folder} {verb} versioned. Its history stays.",))


def _project(workspace: Workspace) -> Scope:
    if workspace.scope.kind is not kinds.PROJECT:
        raise InvalidInput("Claude Code keeps its memory by project", "run this in the project")
    return workspace.scope
