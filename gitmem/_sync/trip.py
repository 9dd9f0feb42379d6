"""One scope's part in a sync: what it takes in, what it offers, and how that ended."""

from __future__ import annotations

from collections.abc import Mapping
from datetime import UTC, datetime

from gitmem._store import mirror, transfer
from gitmem._store.hub import Hub
from gitmem._store.repository import Repository
from gitmem._store.transaction import transaction
from gitmem._sync import receiving
from gitmem._sync.branches import Lane
from gitmem._sync.ledger import Row
from gitmem._sync.receiving import Received
from gitmem.errors import GitmemError
from gitmem.records import Change, SyncResult

_STATUS = {(0, 0): "unchanged", (1, 0): "pulled", (0, 1): "pushed", (1, 1): "merged"}


class Trip:
    def __init__(self, lane: Lane, hub: Hub, row: Row) -> None:
        self.lane = lane
        self.scope = lane.scope
        self.error: GitmemError | None = None
        self._hub = hub
        self._row = row
        self._arrived: list[Change] = []
        self._left: list[Change] = []
        self._notes: list[str] = []
        self._pulled = self._pushed = False

    def is_idle(self) -> bool:
        """Whether neither side has moved. This costs a few `stat` calls, and opens no git."""
        lane, head = self.lane, self.scope.head()
        if lane.tips.get(lane.branch) != head or (lane.tips and not head):
            return False
        known = self._row.get("shared") == head and self._row.get("tips") == lane.tips
        return (known or not lane.tips) and mirror.is_clean(self.scope)

    def take_in(self, trailers: Mapping[str, str | None]) -> str | None:
        """Merge what the remote has, and return the commit to push, if there is one."""
        source = self._hub.view(self.scope)
        rewritten = self._inspect(source)
        with transaction(self.scope, trailers, tell=self._tell) as work:
            for tip in self.lane.tips.values():
                summary = "Merge changes from the remote"
                self._note(receiving.receive(work, source, tip, summary, rewritten=rewritten))
        there = self._row["shared"] = self.lane.tips.get(self.lane.branch)
        head = self.scope.head()
        if not head or head == there:
            return None
        transfer.copy(Repository(self.scope), source, head)
        return head

    def foresee(self) -> None:
        """A dry run: the same merges, made in the remote's copy and never committed."""
        source = self._hub.view(self.scope)
        rewritten = self._inspect(source)
        side = receiving.as_it_stands(self.scope, source)
        head, there = self.scope.head(), self.lane.tips.get(self.lane.branch)
        for tip in self.lane.tips.values():
            side, received = receiving.foresee(side, tip, rewritten=rewritten)
            self._note(received)
        self._left = receiving.changes(source.snapshot(there), side.snapshot, head, there)
        self._pushed = bool(self._left) or not all(source.contains(there, t) for t in side.tips)

    def _inspect(self, source: Repository) -> bool:
        """Refuse what may not be merged, and say whether the remote has dropped commits."""
        self._row["tips"] = self.lane.tips
        for tip in self.lane.tips.values():
            receiving.check_format(source, tip)
        shared, tips = self._row.get("shared"), self.lane.tips.values()
        if not shared or any(source.contains(tip, shared) for tip in tips):
            return False
        if self.scope.head():
            what = "history was rewritten" if tips else "copy was gone"
            self._notes.append(f"The remote's {what}. Nothing is deleted here because of that.")
        return True

    def _tell(self, words: str) -> None:
        self._notes.append(f"{words[:1].upper()}{words[1:]}.")

    def _note(self, received: Received | None) -> None:
        if received:
            self._pulled = True
            self._arrived += received.changes
            self._notes += received.notes

    def delivered(self, commit: str) -> None:
        source, there = self._hub.view(self.scope), self.lane.tips.get(self.lane.branch)
        self._pushed = True
        self._row["shared"] = commit
        self._row["tips"] = {**self.lane.tips, self.lane.branch: commit}
        before, after = source.snapshot(there), source.snapshot(commit)
        self._left += receiving.changes(before, after, commit, there)

    def conclude(self, name: str, *, dry_run: bool) -> SyncResult:
        if not dry_run:
            self._row["error"] = self.error.message if self.error else None
            if not self.error:
                self._row["success"] = datetime.now(UTC).isoformat(timespec="seconds")
        flagged = {change.after.conflict_id for change in self._arrived if change.after}
        return SyncResult(
            scope=self.scope.name,
            name=name,
            remote=self._hub.address.shown,
            status="failed" if self.error else _STATUS[self._pulled, self._pushed],
            rev=self.scope.head(),
            arrived=tuple(self._arrived),
            left=tuple(self._left),
            conflicts=len(flagged - {None}),
            error=self.error.message if self.error else None,
            hint=self.error.hint if self.error else None,
            notes=tuple(dict.fromkeys(self._notes)),
        )
