"""Importing the notes that a project has, and offering those that are not to be taken unasked."""

import copy
import os
import shlex
from collections.abc import Iterable, Iterator, Sequence

from gitmem._clients import claude_code
from gitmem._edit import cast, conventions, imports, sources
from gitmem._edit.imported import Imported
from gitmem._entries import front_matter
from gitmem._home import disk
from gitmem._home.scope import Damaged, Scope
from gitmem._projects import shared
from gitmem._projects.checkout import Checkout
from gitmem._projects.ignored import Ignored
from gitmem._short import short_id
from gitmem._store import mirror
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError
from gitmem.records import Entry, SetupStep, Suggestion


class Notes:
    def __init__(self, workspace: Workspace, checkout: Checkout, dry_run: bool) -> None:
        self._workspace = workspace
        self._root = checkout.worktree
        self._dry_run = dry_run
        self._ignored = Ignored(checkout)
        self._is_shared = shared.goes_to_others(workspace.scope)
        self._record = Imported(workspace.scope, self._root)
        self._taken: list[str] = []
        self._counted: set[tuple[str, str]] = set()
        """A file would be counted again for each guide that points to it."""

    def steps(self) -> Iterator[SetupStep]:
        for path in self._found():
            try:
                yield self._step(path)
            except Damaged:
                raise
            except sources.LeadsOut as link:
                yield self._skipped(path, link.message, link.wanted)
            except (GitmemError, OSError) as error:
                cause = disk.cause(error)
                reason = cause.message.removeprefix(f"{path} cannot be imported: ")
                name = self._name(path)
                yield SetupStep(name=name, action="failed", reason=reason, hint=cause.hint)

    def _found(self) -> list[str]:
        self._workspace.progress("Looking for notes")
        nested, is_complete = conventions.in_packages(self._root, self._ignored.has)
        if not is_complete:
            self._workspace.warn(
                "the project is too large to search to its depths; "
                "`gitmem import PATH` takes any notes that were missed"
            )
        found = [*conventions.at_top(self._root), *nested]
        # Of two that say the same, the one that was imported before stays, or else the real file.
        return sorted(found, key=lambda path: (not self._record.has(path), os.path.islink(path)))

    def _name(self, path: str) -> str:
        relative = os.path.relpath(path, self._root).replace(os.sep, "/")
        return f"{relative}/" if os.path.isdir(path) else relative

    def _step(self, path: str) -> SetupStep:
        name, is_known = self._name(path), self._record.has(path)
        if not is_known and (twin := conventions.twin_of(path, self._taken, self._root)):
            return SetupStep(name=name, action="none", reason=f"the same as {self._name(twin)}")
        if not is_known:
            sources.require_inside(path, self._root, "it")
        if reason := self._why_private(path):
            return self._skipped(path, reason, path)
        warnings: list[str] = []
        listening = copy.copy(self._workspace)
        listening.warn = warnings.append
        done = imports.import_notes(listening, path, self._dry_run)
        self._taken.append(path)
        changed = self._uncounted(change.after or change.before for change in done.changes)
        count = len(_without_front_matter(changed))
        notes = (*warnings, *self._left_out(done.kept))
        if is_known and not changed:
            return SetupStep(name=name, action="none", reason="already imported", notes=notes)
        return SetupStep(
            name=name,
            action="update" if is_known else "import",
            reason="only front matter" if changed and not count else None,
            entries=count,
            rev=done.rev,
            notes=notes,
        )

    def _uncounted(self, entries: Iterable[Entry | None]) -> list[Entry]:
        """Those that no earlier step has counted. From now on they are counted."""
        by_place = {(entry.file, entry.id): entry for entry in entries if entry}
        found = [entry for place, entry in by_place.items() if place not in self._counted]
        self._counted.update(by_place)
        return found

    def _skipped(self, path: str, reason: str, wanted: str) -> SetupStep:
        command = f"gitmem import {shlex.quote(self._typed(wanted))}"
        hint = f"`{command}{self._workspace.flag(self._workspace.scope)}` takes it"
        return SetupStep(name=self._name(path), action="skip", reason=reason, hint=hint)

    def _left_out(self, kept: Sequence[Entry]) -> Iterator[str]:
        ids = [entry.id for entry in _without_front_matter(self._uncounted(kept))]
        if ids:
            command = (
                f"gitmem blame {short_id(ids[0])}{self._workspace.flag(self._workspace.scope)}"
            )
            yield (
                f"entries that stay removed or reworded here: {len(ids)}; "
                f"`{command}` shows the revision to roll back"
            )

    def _typed(self, path: str) -> str:
        is_near = self._workspace.folder == self._root and sources.is_in(path, self._root)
        return self._name(path) if is_near else path

    def _why_private(self, path: str) -> str | None:
        """It goes by every file that an import would read and that no person has imported."""
        for file in imports.files_of(self._workspace, path):
            if self._record.has(file):
                continue
            real = os.path.realpath(file)
            subject = "it" if file == path else self._name(file)
            if self._is_shared and any(map(self._is_private, (file, real))):
                return f"{subject} is private, and this project's memory has a remote of its own"
        return None

    def _is_private(self, file: str) -> bool:
        return conventions.is_private(file) or self._ignored.has(file)


def _without_front_matter(entries: Iterable[Entry]) -> list[Entry]:
    """It is stored as an entry, but a person who counts their notes does not count it."""
    return [entry for entry in entries if not front_matter.is_all(entry.text)]


def offers(workspace: Workspace, checkout: Checkout | None) -> Iterator[Suggestion]:
    if checkout and _has_claude_memory(checkout) and not mirror.is_adopted(workspace.scope):
        reason = "Claude Code has its own memory of this project, which gitmem can version"
        if shared.goes_to_others(workspace.scope):
            reason += ", and would send to the project's remote"
        yield Suggestion(command=f"gitmem adopt{workspace.flag(workspace.scope)}", reason=reason)
    if folder := cast.find(os.path.join("~", ".cast")):
        scopes = (Scope.of_global(workspace.home), workspace.scope)
        if not any(Imported(scope, None).has(folder) for scope in scopes):
            command = f"gitmem import {shlex.quote(folder)}"
            yield Suggestion(command=command, reason="Cast has memory on this machine")


def _has_claude_memory(checkout: Checkout) -> bool:
    client = claude_code.CLIENT
    folder = client.checkout_memory_folder(checkout.root, checkout.worktree, checkout.git_dir)
    return bool(folder and any(sources.walk(folder, [])))
