"""One run of a writer, from taking its turn to recording how it ended."""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace

from gitmem._home import disk, state, trace
from gitmem._home.scope import Scope
from gitmem._privacy.findings import tally
from gitmem._privacy.pseudonyms import each_text
from gitmem._privacy.scrubber import Scrubber
from gitmem._store.message import Trailer, Trailers, one_line
from gitmem._store.scrubbing import Files
from gitmem._workspace import Workspace
from gitmem._writers import plan, run_log
from gitmem._writers.proposal import Proposal, land
from gitmem.errors import GitmemError, StoreError
from gitmem.records import Kind, Outcome, Run

_MOST_NOTES = 20


class Cancelled(Exception):
    """`runs cancel` asked this run to stop."""


class ActiveRun:
    """A run in progress. Its record is saved as it goes, unless it is a dry run."""

    def __init__(
        self,
        workspace: Workspace,
        kind: Kind,
        scope: Scope,
        *,
        dry_run: bool = False,
        automatic: bool = False,
        writer: str | None = None,
    ) -> None:
        self.workspace = workspace
        self.kind = kind
        self.writer = writer or kind
        self.scope = scope
        self.dry_run = dry_run
        self._is_kept = not dry_run
        self.id = os.urandom(4).hex()
        self.notes: list[str] = []
        self.record = run_log.RunRecord(
            run=self.id,
            kind=kind,
            scope=scope.name,
            status="running",
            started=time.time(),
            automatic=automatic,
            writer=self.writer,
        )

    def execute(
        self, work: Callable[[ActiveRun], Outcome], turn: str | None = None, wait: float = 0
    ) -> Run:
        """Whatever `work` raises becomes a failed run: writing is best-effort.

        In one scope, runs of one kind take turns, unless they name different ones.
        """
        if self.dry_run:
            return self._attempt(work)
        home = self.workspace.home
        self.workspace.require_writes()
        with ExitStack() as held:
            try:
                home.create()
                held.enter_context(home.lock(f"{turn or self.kind}-of-{self.scope.name}", wait))
                held.callback(self._tidy)
                held.enter_context(disk.lock(state.RUN_LOCKS.path(home, self.id), "the run"))
                self.save()
            except disk.Busy:
                what = "dream or `learn`" if self.writer == "learn" else self.kind
                raise StoreError(
                    f"a {what} of {self.workspace.name_of(self.scope)} is already running",
                    "wait for it, or stop it with `gitmem runs cancel RUN`",
                ) from None
            try:
                return self._attempt(work)
            finally:
                if self.record.status == "running":
                    self.record.status, self.record.ended = "cancelled", time.time()
                with trace.tolerating("saving a run's record", OSError):
                    self.save()

    def _attempt(self, work: Callable[[ActiveRun], Outcome]) -> Run:
        outcome = Outcome(rev=None)
        try:
            outcome = work(self)
            if self.record.status == "running":
                self.record.status = "applied" if outcome.rev or outcome.changes else "unchanged"
        except Cancelled:
            self.record.status = "cancelled"
        except Exception as error:
            if self.workspace.may_repair(error):
                # The caller repairs it and starts again, so this attempt leaves no record.
                self.discard()
                raise
            if os.environ.get("GITMEM_DEBUG") and not isinstance(error, GitmemError | OSError):
                raise
            self.record.status = "failed"
            self.blame(disk.cause(error))
        notes = [*self.notes, *outcome.notes]
        if len(notes) > _MOST_NOTES + 1:
            notes[_MOST_NOTES:] = [f"There are {len(notes) - _MOST_NOTES} more such notes."]
        self.record.ended, self.record.rev, self.record.notes = time.time(), outcome.rev, notes
        return replace(self.record.run_with(outcome), dry_run=self.dry_run)

    def discard(self) -> None:
        """Leave no record, unless that holds what `learn` has found."""
        if not self.record.plan:
            self._is_kept = False
            state.RUNS.remove(self.workspace.home, self.id)

    def blame(self, cause: GitmemError) -> None:
        """Record why the run failed, or had to do without its model."""
        self.record.error = one_line(self._harmless(cause.message), 500)
        self.record.hint = cause.hint

    def scrubber(self, *, for_model: bool = False) -> Scrubber:
        with disk.explained():
            files = Files(self.scope)
            found = files.of_model.scrubber if for_model else files.scrubber
        return found._replace(personal=True) if self.kind == "profile" else found

    def scrubbed(self, shape: plan.Shape) -> plan.Shape:
        """A plan or a reply, before any of it is hashed, quoted, held or cut to length."""
        scrubber = self.scrubber(for_model=True)
        kinds: list[str] = []

        def scrub(text: str) -> str:
            text, found = scrubber.scrub(text)
            kinds.extend(found)
            return text

        given = shape.model_dump(exclude_unset=True)
        value = each_text(given, scrub, skip=plan.NAMING)
        if value == given:
            return shape
        if kinds:
            self.notes.append(f"Redacted from the plan: {tally(kinds)}.")
        return plan.validated(type(shape), value, "the plan")

    def save(self) -> None:
        if self._is_kept:
            self.record.save(self.workspace.home)

    def _harmless(self, error: str) -> str:
        """A server's error may quote the key that it was sent."""
        try:
            return self.workspace.scrubber().clean(error)
        except GitmemError:
            return Scrubber().clean(error)

    def _tidy(self) -> None:
        for kind in (state.RUN_LOCKS, state.RUN_STOPS):
            with trace.tolerating("removing a run's file", OSError):
                kind.remove(self.workspace.home, self.id)
        run_log.prune(self.workspace.home)

    def check(self) -> None:
        if os.path.exists(state.RUN_STOPS.path(self.workspace.home, self.id)):
            raise Cancelled

    def land(
        self,
        proposal: Proposal,
        *,
        empty: bool = False,
        trailers: Mapping[Trailer, str | None] = {},
    ) -> Outcome:
        """With `empty`, a run that changed nothing is committed too, so other machines see it."""
        scope = proposal.base.repository.scope
        nothing = proposal.result.files == proposal.base.files
        if self.dry_run or (nothing and not (empty and scope.head())):
            return proposal.preview()
        with self.workspace.writing(scope) as work:
            self.check()
            self.workspace.require_writes()
            own: Trailers = {"Run": self.id, "Model": self.record.model, **trailers}
            return land(work, proposal, self.kind, own, empty=empty)
