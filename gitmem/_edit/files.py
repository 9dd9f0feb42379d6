"""Whole files: hand edits, saves of a copy, and plain git's merge and diff drivers."""

import os

from gitmem._entries import document, limits, parting
from gitmem._entries.diff import diff
from gitmem._entries.merge import merge
from gitmem._entries.tree import Tree
from gitmem._home import disk
from gitmem._store import lookup, scrubbing
from gitmem._store.merging import Merge
from gitmem._store.message import CommitSpec
from gitmem._store.paths import file_name
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Change, Outcome

_NAME = "MEMORY.md"


def reconcile(workspace: Workspace) -> Outcome:
    if not workspace.scope.exists():
        return Outcome(rev=None)
    with workspace.writing() as work:
        outcome = work.captured.outcome(work.scope)
        for path, reason in work.worktree.skipped.items():
            workspace.warn(f"skipped {path}: {reason}")
    return outcome


def read_file(workspace: Workspace, file: str) -> tuple[bytes, str | None]:
    with workspace.reading() as history:
        state = history.state()
        blob = state.files.get(file_name(file, state.files))
        return state.data(blob) if blob else b"", history.head


def save_file(workspace: Workspace, file: str, data: bytes, base: str | None) -> Outcome:
    file_name(file, ())
    files = scrubbing.Files(workspace.scope).for_kind(workspace.kind)
    clean, kinds = files.data(file, data)
    try:
        saved = document.parse(clean)
    except limits.Unreadable as error:
        raise InvalidInput(f"{file} cannot be stored: {error.message}", error.hint) from error
    with workspace.writing() as work:
        commit = lookup.resolve(work.history, base, workspace.name, state=True) if base else None
        seen = work.repository.snapshot(commit.id if commit else None)
        path = file_name(file, {**seen.files, **work.head.files})
        if kinds:
            kept = None if workspace.agent else scrubbing.quarantine(work.scope, path, data)
            workspace.warn(scrubbing.told(kinds, path, kept, to_model=bool(workspace.agent)))
        merged = Merge(seen, work.head, seen.changed({path: saved})).run()
        if merged.conflicts:
            workspace.warn(
                "some entries changed meanwhile, so both versions stay: `gitmem conflicts`"
            )
        return work.commit(merged.snapshot, CommitSpec(workspace.kind)).outcome(work.scope)


def merge_files(base: str, ours: str, theirs: str) -> int:
    """Write the merge over `ours`, and return how many entries became rivals."""
    sides = _tree(ours), _tree(theirs)
    merged = merge(_tree(base), *sides)
    merged = merged._replace(files=merged.files | parting.after_merge(merged.files, *sides))
    data = merged.files.get(_NAME, document.EMPTY).data
    disk.write(os.path.abspath(ours), data, durable=False)
    return merged.conflicts


def diff_files(old: str, new: str) -> list[Change]:
    return [delta.record("") for delta in diff(_tree(old), _tree(new))]


def _tree(file: str) -> Tree:
    data = b"" if file == "/dev/null" else disk.read(file)
    if data is None:
        raise InvalidInput(f"there is no file {file}", "git runs this command, on files of its own")
    try:
        return Tree({_NAME: document.parse(data)})
    except limits.Unreadable as error:
        raise limits.Unreadable(
            f"this file cannot be read as entries: {error.message}",
            "pick one version with `git checkout --ours` or `--theirs`",
        ) from None
