"""The one write path: lock, capture hand edits, commit, swap the files."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

import pygit2

from gitmem._entries import limits
from gitmem._entries.diff import Delta, records
from gitmem._home import conversations, disk, kinds, trace
from gitmem._home.home import FORMAT
from gitmem._home.scope import Damaged, Scope
from gitmem._privacy.findings import tally
from gitmem._projects import projects
from gitmem._short import short_id, short_rev
from gitmem._store import (
    acceptance,
    armed,
    capture,
    long_name,
    message,
    mirror,
    packing,
    paths,
    pending,
    pins,
    scrubbing,
    side_effects,
    swap,
)
from gitmem._store.history import Commit, History
from gitmem._store.merging import Merge
from gitmem._store.message import CommitSpec, Trailer, Trailers
from gitmem._store.repository import Repository, create, explained
from gitmem._store.snapshot import Snapshot
from gitmem._store.summary import of_side_effects, summarise
from gitmem._store.worktree import Worktree, leads_out
from gitmem.errors import InvalidInput, StoreError
from gitmem.records import Outcome

_OF_AGENTS: tuple[Trailer, ...] = ("Agent", "Session", "Branch", "Code")
HAND_EDIT = CommitSpec("manual", trailers={"Via": "hand edit", **dict.fromkeys(_OF_AGENTS)})
AGENT_EDIT = CommitSpec("agent", trailers={"Via": "hand edit"})


class Committed(NamedTuple):
    rev: str | None
    deltas: Sequence[Delta] = ()
    effects: Sequence[Delta] = ()
    """The same, with their side effects."""

    def outcome(self, scope: Scope) -> Outcome:
        return Outcome(rev=self.rev, changes=tuple(records(self.effects, scope.name)))


@contextmanager
def transaction(
    scope: Scope,
    trailers: Mapping[Trailer, str | None] = {},
    *,
    timeout: float = 120.0,
    edits: CommitSpec = HAND_EDIT,
    tell: Callable[[str], object] = lambda _: None,
) -> Iterator[Transaction]:
    """Lock a scope, creating it if need be. `trailers` go on every commit made meanwhile.

    `edits` says who changed the files, if they were changed. `tell` hears of each redaction.
    """
    with explained(scope.name):
        scope.home.create()
        with scope.home.lock(scope.name, timeout), disk.private(scope.git_dir):
            repository = Repository(scope)
            if not repository.exists():
                create(scope.git_dir)
            if busy := repository.interruption():
                if repository.is_abandoned():
                    raise Damaged(scope.name, f"plain git left it an hour ago: {busy}")
                raise StoreError(
                    f"plain git is at work in {scope.path}: {busy}",
                    "finish that there and run `git switch main`, or run `gitmem doctor --fix`",
                )
            if scope.kind in (kinds.PROJECT, kinds.TEAM):
                project = projects.describe(scope.home, scope.id)
                trailers = {**trailers, "Project": project.name, "Origin": project.origin}
            work = Transaction(repository, trailers, edits, tell)
            work.begin()
            yield work
            work.take_late_saves()
            work.give_out()
            packing.pack_if_due(repository)


class Transaction:
    """A locked scope. `head` is its state, and each `commit` moves the branch and the files."""

    def __init__(
        self,
        repository: Repository,
        trailers: Trailers,
        edits: CommitSpec,
        tell: Callable[[str], object],
    ) -> None:
        self.repository = repository
        self.scope = repository.scope
        self.head = repository.snapshot(self.scope.head())
        self.worktree = Worktree(self.scope)
        if self.worktree.head and not self.head.commit:
            raise Damaged(self.scope.name, "its branch is lost")
        self.files = scrubbing.Files(self.scope)
        self._trailers = trailers
        self._edits = edits
        self.tell = tell
        self._sayings: dict[tuple[str, scrubbing.Files], str] = {}
        self._seen: Mapping[str, str] = {}
        self._mirror = mirror.of(self.scope)
        self.captured = Committed(None)
        """The hand edits that were found, and committed, on taking the lock."""

    def begin(self) -> None:
        """Finish what a crash left half done, and commit what was changed outside gitmem."""
        if self.worktree.pending:
            self.repository.write_index(self.head.files)
            swap.conclude(self.worktree)
        given = self.worktree.given
        foreign = [path for path, blob in self.head.files.items() if given.get(path) != blob]
        self.captured = self._capture()
        self.rescrub(foreign, "a commit made with plain git")
        if self._mirror:
            taken = self._mirror.take_in(self.head, self.typed)
            if taken.files != self.head.files:
                trailers: Trailers = {"Via": mirror.VIA, "Agent": "claude-code"}
                self.captured = self._commit_saved(taken, CommitSpec("agent", trailers=trailers))

    @property
    def history(self) -> History:
        return History(self.repository, self.head.commit)

    def take_late_saves(self) -> None:
        """Take in saves that raced with a swap. They are safe on disk if this fails."""
        with trace.tolerating("taking in late saves", OSError, pygit2.GitError):
            for _ in range(3):
                if self.worktree.late and not self.worktree.pending:
                    self._capture()

    def give_out(self) -> None:
        """Pass changes on to Claude Code's folder. If that fails, the next command does it."""
        try:
            if self._mirror:
                self._mirror.give_out(self.head)
        except OSError as error:
            self.tell(f"Claude Code's memory was not updated: {disk.explain(error).message}")

    def _capture(self) -> Committed:
        tree = self.worktree
        was = tree.head, dict(tree.signatures), tree.skipped
        given, saved, self._seen, redacted = capture.read(tree, self.head, self.files)
        for each in redacted:
            self._set_aside(each)
        result = self.head
        late = list(tree.late)
        for path, base, name in late:
            if (data := swap.late_save(tree, name)) is not None:
                data = self.typed(path, data)
                before = Snapshot(self.repository, {**result.files, path: base})
                before = (
                    before if base and self.repository.has(base) else result.changed({path: None})
                )
                result = Merge(before, result, before.changed({path: data})).run().snapshot
        if saved.files != given.files:
            result = (
                saved if given.files == result.files else Merge(given, result, saved).run().snapshot
            )
        committed = None
        if result.files != self.head.files:
            spec = self._editor()
            # An editor may have read the file in the moment in which it lacked such a save.
            trailers: Trailers = {**spec.trailers, "Late": "yes" if late else None}
            committed = self._commit_saved(result, spec._replace(trailers=trailers))
        if not committed and self.head.commit and self._files_lag():
            self.advance(self.head.commit)
        elif not committed and was != (tree.head, tree.signatures, tree.skipped):
            tree.save(durable=False)
        if late:
            tree.late = [each for each in tree.late if each not in late]
            tree.save(durable=True)
            swap.clear_stage(tree)
        return committed or Committed(None)

    def _commit_saved(self, saved: Snapshot, spec: CommitSpec) -> Committed:
        """What was saved is always committed. If an agent saved it, gates are then put back."""
        before, done = self.head, self._commit(saved, spec)
        if spec.kind == "agent" and (found := armed.tampering(done.effects)):
            summary = f"Put gates back, since {armed.WHY}"
            self._commit(armed.put_back(before, self.head), spec._replace(summary=summary))
            ids = ", ".join(short_id(each.node.id) for each in found)
            self.tell(f"an agent's edit of the gate of {ids} was undone: {armed.WHY}")
        return done

    def _editor(self) -> CommitSpec:
        """Who changed the files. An agent's own hook is not always the first to find its edit."""
        record = conversations.editing(self.scope) if self._edits is HAND_EDIT else None
        if not record:
            return self._edits
        agent: Trailers = {"Agent": record.get("client"), "Session": record["session"]}
        return AGENT_EDIT._replace(trailers={**HAND_EDIT.trailers, **agent})

    def typed(self, path: str, data: bytes) -> bytes:
        """A file that a person wrote, scrubbed. The original goes to the quarantine."""
        clean, kinds = self.files.data(path, data)
        if kinds:
            self._set_aside(scrubbing.Redacted(path, kinds, data))
        return clean

    def _set_aside(self, redacted: scrubbing.Redacted) -> None:
        kept = scrubbing.quarantine(self.scope, redacted.path, redacted.original)
        self.tell(scrubbing.told(redacted.kinds, redacted.path, kept))

    def rescrub(self, wanted: Iterable[str], source: str | None) -> Committed:
        """Redact, in a commit of its own, what reached these files by another way than this one."""
        usable = (path for path in wanted if path not in self.worktree.skipped)
        new, redacted = self.files.common.snapshot(self.head, usable)
        if not redacted:
            return Committed(None)
        kinds = tally(kind for each in redacted for kind in each.kinds)
        done = self._commit(
            new, CommitSpec("scrub", f"Redact {kinds}", scrubbing.rewordings(self.head, new))
        )
        if source:
            self.tell(f"redacted from {source}: {kinds}; history still holds it: `gitmem scrub`")
        return done

    def fast_forward(self, commit: str) -> None:
        """Move to a later commit from elsewhere. A secret in it never reaches the files."""
        before, self.head = self.head, self.repository.snapshot(commit)
        if not self.rescrub(before.differing(self.head), "what arrived").rev:
            self.advance(commit)

    def _files_lag(self) -> bool:
        wanted = self.head.files.items()
        behind = (wanted ^ self._seen.items()) | (wanted ^ self.worktree.given.items())
        return any(path not in self.worktree.skipped for path, _ in behind)

    def commit(
        self, new: Snapshot, note: CommitSpec, *, empty: bool = False, by_model: bool = False
    ) -> Committed:
        """Make `new` the scope's state. Without `empty`, no change makes no commit.

        `by_model` says that a model wrote it, where the revision's kind does not.
        """
        files = self.files.of_model if by_model else self.files.for_kind(note.kind)
        new = self._scrubbed(new, files)
        if new.files == self.head.files and not empty:
            return Committed(None)
        for path in self.head.differing(new):
            behind_link = path not in self.head.files and leads_out(self.worktree.scope.path, path)
            if reason := "a link is on its way" if behind_link else self.worktree.skipped.get(path):
                raise InvalidInput(
                    f"gitmem leaves {self.scope.file(path)} alone: {reason}",
                    "fix or move that file, and try again",
                )
        return self._commit(new, note)

    def commit_merge(self, new: Snapshot, note: CommitSpec, other: str) -> Committed:
        return self._commit(self._scrubbed(new, self.files.common), note, other)

    def _scrubbed(self, new: Snapshot, files: scrubbing.Files) -> Snapshot:
        for path in new.files.keys() - self.head.files.keys():
            if new.files[path] in new.unwritten and files.scrubber.find(path):
                raise InvalidInput("the file's name holds a secret", "choose another name")
        new, redacted = files.snapshot(new, self.head.differing(new))
        to_model = files.scrubber.is_allowed is not None
        for each in redacted:
            self.tell(scrubbing.told(each.kinds, each.path, to_model=to_model))
        return new

    def _said(
        self, text: str | None, files: scrubbing.Files, most: int = message.LONGEST_REASON
    ) -> str | None:
        """Words for a commit's message, scrubbed both before and after they are cut to length."""
        if not text:
            return text
        if (text, files) not in self._sayings:
            clean, kinds = files.scrubber.scrub(text)
            self._sayings[text, files] = files.scrubber.clean(message.one_line(clean, most))
            if kinds:
                self.tell(f"redacted from the revision's message: {tally(kinds)}")
        return self._sayings[text, files]

    def _trailer(self, key: Trailer, value: str | None) -> str | None:
        """Whoever shares a project knows its name and origin."""
        return self._said(value, self.files.common if key in ("Project", "Origin") else self.files)

    def _commit(self, new: Snapshot, note: CommitSpec, other: str | None = None) -> Committed:
        files = self.head.differing(new)
        _check(new, files)
        speaker = self.files.of_model if note.kind == "agent" else self.files
        deltas = [
            delta._replace(reason=self._said(delta.reason or note.reason, speaker))
            for delta in self.head.diff(new, note.operations)
        ]
        if note.kind == "agent" and "Via" not in note.trailers:
            pins.require_spared(self.head, deltas)
        parents = [parent for parent in (self.head.commit, other) if parent]
        recorded = _made_by_merge(deltas, self.repository.snapshot(other)) if other else deltas
        effects = list(deltas) if other else side_effects.added_to(deltas, self.head, new)
        if not self._may_change_gates(note):
            armed.require_untouched(effects)
        history = self.history
        clocks = [history.clock(history.commit(parent)) + 1 for parent in parents]
        trailers: Trailers = {
            "Kind": note.kind,
            "Machine": message.one_line(self.scope.home.machine, 64),
            **{key: self._trailer(key, value) for key, value in self._trailers.items()},
            **self._inherited(parents),
            **note.trailers,
            "Effects": of_side_effects(effects),
            "Change": os.urandom(8).hex(),
            "Clock": str(max([time.time_ns() // 1_000_000, *clocks])),
            "Format": str(FORMAT),
        }
        summary = self._said(note.summary, self.files.for_kind(note.kind), message.LONGEST_SUMMARY)
        summary = summary or self.files.common.scrubber.clean(summarise(deltas, files))
        text = message.write(summary, [delta.operation() for delta in recorded], trailers)
        # A blob that git has already may be damaged there, so that one is read back.
        fresh = {id: data for id, data in new.unwritten.items() if not self.repository.has(id)}
        tree = self.repository.write_tree(new.files, new.unwritten)
        rev = self.repository.write_commit(tree, parents, text, self.files.is_purged)
        self.advance(rev, fresh)
        trace.note("committed %s to %s, as %s", short_rev(rev), self.scope.name, note.kind)
        if self.scope.kind is kinds.TEAM and note.kind not in ("sync", "scrub") and deltas:
            self._accept_own(history.commit(rev))
        return Committed(rev, deltas, effects)

    def _may_change_gates(self, note: CommitSpec) -> bool:
        """A sync only carries what was decided elsewhere, and a saved file cannot be refused."""
        if note.kind in ("sync", "scrub") or "Via" in note.trailers:
            return True
        return note.kind in ("manual", "rollback") and not self._trailers.get("Agent")

    def _inherited(self, parents: Sequence[str]) -> Trailers:
        histories = (History(self.repository, parent) for parent in parents)
        if self.scope.kind is kinds.TEAM and any(map(long_name.is_used, histories)):
            return {"Project": self._trailer("Project", long_name.of(self.scope))}
        return {}

    def _accept_own(self, commit: Commit) -> None:
        """Only here is it known that this person wrote it. If this fails, the change waits."""
        with (
            trace.tolerating("accepting one's own change", StoreError),
            transaction(self.scope.accepted, tell=self.tell) as work,
        ):
            difference = pending.Pending(self.history, work.history).difference
            own = difference.possible(acceptance.written(commit, work.history, difference.deltas))
            via = commit.trailers.get("Via")
            trailers: Trailers = {"Accepts": commit.change, "Own": "yes", "Via": via}
            work.commit(difference.applied(own), CommitSpec("manual", trailers=trailers))
            touched = {id for op in commit.operations for id in op.ids}
            left = set(difference.deltas).difference(own)
            if waiting := [d for d in left if touched.intersection(n.id for n in d.nodes)]:
                self.tell(acceptance.still_waits(waiting, self.scope.id))

    def advance(self, commit: str, blobs: Mapping[str, bytes] = {}) -> None:
        """Move the branch and the files to a commit that the repository holds.

        `blobs` need not be read from there.
        """
        tree, new = self.worktree, self.repository.snapshot(commit)
        if tree.pending:
            raise StoreError(
                "the last change could not be put in the files",
                "free some space, or close the program that has one of them open",
            )
        for path in new.files:
            if not disk.is_possible_name(path) or paths.is_editor_file(path.rpartition("/")[2]):
                tree.skipped[path] = "its name cannot be used on this system"
        swap.prepare(tree, commit, new.files, self._seen, lambda id: blobs.get(id) or new.data(id))
        self.repository.move_branch(commit)
        self.head = new
        # The change is made. If the rest fails, on a full disk say, the next command finishes it.
        with trace.tolerating("swapping files in", OSError, pygit2.GitError):
            swap.perform(tree)
            self.repository.write_index(new.files)
            swap.conclude(tree)
        self._seen = dict(tree.given)


def _check(new: Snapshot, changed: Sequence[str]) -> None:
    """Refuse a state that could not be read back whole."""
    names = paths.Names()
    if not changed:
        return
    for path in sorted(new.files, key=set(changed).__contains__):
        if not paths.is_safe(path) or not names.admit(path):
            raise InvalidInput(
                f'"{path}" is not a safe file name, or differs from another only in letter case',
                "choose another name",
            )
        if len(new.unwritten.get(new.files[path], b"")) > limits.FILE_BYTES:
            raise InvalidInput(f"{path} would pass the limit of 16 MB a file", "use another topic")


def _made_by_merge(deltas: Sequence[Delta], other: Snapshot) -> list[Delta]:
    """The changes that neither parent made: rivals, and entries whose lines were combined."""
    theirs = set(other.claimed())
    made = [d for d in deltas if d.after and d.after.block.claim not in theirs]
    made = [d for d in made if not d.before or d.before.id != d.node.id]
    in_conflict = {delta.node.block.metadata.get("conflict") for delta in made}
    gone = (delta for delta in deltas if not delta.after)
    return made + [
        d for d in gone if d.node.block.metadata.get("conflict", d.node.id) in in_conflict
    ]
