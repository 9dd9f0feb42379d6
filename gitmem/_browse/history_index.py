"""A scope's commits in memory, extended as its head moves.

This is a cache behind `History`. What a log lists, and what an entry's life is, are decided there
and in `_history`, by the code that the command line runs.
"""

from __future__ import annotations

import heapq
import weakref
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from typing import Any

from gitmem._browse.entry_index import EntryIndex, IndexedState
from gitmem._browse.memo import Memo
from gitmem._browse.records import EntryWithOrigin, Point
from gitmem._entries.diff import Delta, Operation
from gitmem._history.selection import is_listed
from gitmem._home.scope import Scope
from gitmem._store import lookup
from gitmem._store.history import Commit, History
from gitmem._store.repository import Repository
from gitmem._store.snapshot import Snapshot
from gitmem.records import Entry, Revision

_IN_ADDRESS = 12
"""How many digits of a revision the page's addresses have."""


class KeptCommit(Commit):
    """A commit that has been read. It holds nothing of git's, which would keep files open."""

    def __init__(self, index: HistoryIndex, commit: Commit, clock: int) -> None:
        self._index = index
        self.clock = clock
        self.revision = commit.record()
        self.lost_in_merge = _lost_in_merge(commit)
        self._is_empty = commit.is_empty
        self.id, self.parents, self.tree = commit.id, commit.parents, commit.tree
        self.time, self.message, self.kind = commit.time, commit.message, commit.kind
        self.trailers, self.operations = commit.trailers, commit.operations

    def __getattr__(self, name: str) -> Any:
        """What was not kept, such as its repository, comes from the commit as git has it."""
        return getattr(self._read(), name)

    @property
    def is_empty(self) -> bool:
        return self._is_empty

    def deltas(self) -> list[Delta]:
        key = "deltas", self.revision.scope, self.id
        return list(self._index.memo.once(key, lambda: self._read().deltas()))

    def effects(self) -> list[Delta]:
        key = "effects", self.revision.scope, self.id
        return list(self._index.memo.once(key, lambda: self._read().effects()))

    def record(self, *, changes: bool = False) -> Revision:
        if not changes:
            return self.revision
        key = "record", self.revision.scope, self.id
        return self._index.memo.once(key, lambda: Commit.record(self, changes=True))

    def _read(self) -> Commit:
        return Commit(self._index.repository(), self.id)


def _lost_in_merge(commit: Commit) -> list[str]:
    """What a merge that raised conflicts removed, not all of which its message records."""
    if not (commit.is_merge and commit.number("Conflicts")):
        return []
    return [
        delta.before.id
        for delta in commit.deltas()
        if delta.before and not (delta.after and delta.after.id == delta.before.id)
    ]


class IndexedHistory(History):
    """A `History` that answers from the index. With `among`, it walks only those positions."""

    def __init__(
        self, repository: Repository, index: HistoryIndex, among: Sequence[int] | None = None
    ) -> None:
        super().__init__(repository, index.head)
        self.index = index
        self._among = range(len(index.commits)) if among is None else among

    def narrowed(self, among: Sequence[int]) -> IndexedHistory:
        """For a question to which no commit at another position can be an answer."""
        return IndexedHistory(self.repository, self.index, among)

    def state(self) -> Snapshot:
        return IndexedState(super().state(), self.index.entries)

    def entries(self) -> EntryIndex:
        return self.index.entries.of(super().state())

    def commit(self, id: str) -> Commit:
        position = self.index.position(id)
        return super().commit(id) if position is None else self.index.commits[position]

    def walk(self, without: str | None = None, stop: Container[str] = ()) -> Iterator[Commit]:
        if without or stop:
            return super().walk(without, stop)
        return map(self.index.commits.__getitem__, reversed(self._among))

    def life(self, id: str) -> Iterator[tuple[Commit, Operation]]:
        return History.life(self.narrowed(self.index.around(id)), id)

    def position(self, name: str, where: str, *, state: bool = False) -> int:
        """Of a revision, however it is named."""
        position = self.index.position(name)
        if position is None:
            position = self.index.position(lookup.resolve(self, name, where, state=state).id)
        assert position is not None
        return position


class HistoryIndex:
    def __init__(self, scope: Scope, memo: Memo) -> None:
        self.memo = memo
        self.head: str | None = None
        self.entries = EntryIndex()
        self._scope = scope
        self._in_use: weakref.ref[Repository] | None = None
        self._start()

    def _start(self) -> None:
        self.commits: list[KeptCommit] = []
        """Oldest first. Everything else here refers to a commit by its position."""
        self.listed: list[int] = []
        self.by_kind: defaultdict[str, list[int]] = defaultdict(list)
        self.machines: Counter[str] = Counter()
        self.touches: dict[str, list[int]] = {}
        self._born: dict[str, int] = {}
        self._sources: defaultdict[str, set[str]] = defaultdict(set)
        self._sizes: list[int] = []
        self._positions: dict[str, int] = {}
        self._alive: set[str] = set()

    def repository(self) -> Repository:
        """The one that is being read, or else a new one."""
        return (self._in_use and self._in_use()) or Repository(self._scope)

    def behind(self, history: History) -> IndexedHistory:
        """The same history, with this index brought up to its head."""
        self._in_use = weakref.ref(history.repository)
        if history.head != self.head:
            self._update(history)
        return IndexedHistory(history.repository, self)

    def _update(self, history: History) -> None:
        # After a purge nothing that was read before may be shown again.
        is_extended = self.head and history.repository.contains(history.head, self.head)
        walk = history.walk(without=self.head if is_extended else None)
        fresh = [KeptCommit(self, commit, history.clock(commit)) for commit in walk][::-1]
        if not is_extended:
            self._start()
        elif fresh[0].clock <= self.commits[-1].clock:
            # A sync brought revisions that belong among the old ones.
            by_name = sorted([*self.commits, *fresh], key=lambda each: each.id, reverse=True)
            fresh = sorted(by_name, key=lambda each: each.clock)
            self._start()
        for commit in fresh:
            self._append(commit)
        self.head = history.head

    def _append(self, commit: KeptCommit) -> None:
        position = len(self.commits)
        self.commits.append(commit)
        self._positions[commit.id[:_IN_ADDRESS]] = position
        if is_listed(commit):
            self.listed.append(position)
            self.by_kind[commit.kind].append(position)
            self.machines[commit.machine] += 1
        # Counting ids, and not the sums in each revision, counts once what two machines both added.
        self._alive.difference_update(id for op in commit.operations for id in op.ids)
        self._alive.difference_update(commit.lost_in_merge)
        for op in commit.operations:
            if op.op != "removed":
                self._alive.add(op.id)
                self._born[op.id] = min(self._born.get(id, position) for id in op.ids)
            if op.sources:
                self._sources[op.id].update(op.sources)
            for id in set(op.ids):
                self.touches.setdefault(id, []).append(position)
        self._sizes.append(len(self._alive))

    def position(self, rev: str) -> int | None:
        position = self._positions.get(rev[:_IN_ADDRESS])
        if position is not None and self.commits[position].id.startswith(rev):
            return position
        return None

    def before(self, end: int, kind: str | None = None) -> list[int]:
        """The positions of the listed revisions, or those of one kind, that come before `end`."""
        positions = self.by_kind.get(kind.lower(), []) if kind else self.listed
        return positions[: bisect_left(positions, end)]

    def beside(self, position: int) -> tuple[Revision | None, Revision | None]:
        """The listed revisions just before and just after one."""
        older = self.revisions(self.before(position)[-1:])
        newer = self.revisions(self.listed[bisect_right(self.listed, position) :][:1])
        return next(iter(older), None), next(iter(newer), None)

    def revisions(self, positions: Iterable[int]) -> list[Revision]:
        return [self.commits[position].revision for position in positions]

    def around(self, id: str) -> list[int]:
        """The positions of all that touched an entry, or any that it ever came from."""
        ids, waiting = {id}, [id]
        while waiting:
            new = self._sources.get(waiting.pop(), set()) - ids
            ids |= new
            waiting += new
        return sorted({position for each in ids for position in self.touches.get(each, ())})

    def with_origin(self, entry: Entry, at: int | None = None) -> EntryWithOrigin:
        touches = [i for i in self.touches.get(entry.id, ()) if at is None or i <= at]
        if not touches:
            return EntryWithOrigin(entry=entry, born=None, edited=None)
        first = self._born.get(entry.id, touches[0])
        last = next((i for i in reversed(touches) if not self._only_annotates(i, entry.id)), first)
        edited = self.commits[last].revision if last != first else None
        return EntryWithOrigin(entry=entry, born=self.commits[first].revision, edited=edited)

    def _only_annotates(self, position: int, id: str) -> bool:
        commit = self.commits[position]
        return any(o.id == id and o.is_annotation for o in commit.operations)

    def points(self, positions: Sequence[int], most: int) -> list[Point]:
        """Of too many: the first, the last in each stretch of time, and the largest losses."""

        def clock(position: int) -> int:
            return self.commits[position].clock

        chosen = positions
        if len(positions) > most:
            start, end = clock(positions[0]), clock(positions[-1])
            ends = (start + (end - start) * step // most for step in range(most + 1))
            lasts = (positions[max(bisect_right(positions, at, key=clock) - 1, 0)] for at in ends)
            losses = heapq.nsmallest(5, (i for i in positions if self._step(i) < 0), key=self._step)
            chosen = sorted({positions[0], *losses, *lasts})
        return [
            Point(
                clock=clock(i) / 1000,
                entries=self._sizes[i],
                step=self._step(i),
                revision=self.commits[i].revision,
            )
            for i in chosen
        ]

    def _step(self, position: int) -> int:
        return self._sizes[position] - (self._sizes[position - 1] if position else 0)
