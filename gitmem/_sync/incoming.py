"""Taking another repository's commit into a scope."""

from itertools import islice
from typing import NamedTuple

from gitmem._history import seen
from gitmem._home.home import FORMAT
from gitmem._home.scope import Scope
from gitmem._store import capture, side_effects, transfer
from gitmem._store.history import History
from gitmem._store.message import CommitSpec, Trailers, one_line
from gitmem._store.repository import Repository
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem._store.worktree import Worktree
from gitmem._sync import lost_gates
from gitmem._sync.combine import Side, combine
from gitmem.errors import StoreError
from gitmem.records import Change

_MOST_TO_EXPLAIN = 200


class Received(NamedTuple):
    changes: list[Change]
    notes: list[str]


def check_format(source: Repository, commit: str) -> None:
    """Refuse what a newer gitmem wrote, also from under commits made with plain git."""
    for each in History(source, commit).walk():
        if (version := each.number("Format")) > FORMAT:
            raise StoreError(
                f"the remote's copy has format {version}, "
                f"and this gitmem reads formats up to {FORMAT}",
                "upgrade gitmem on this machine; until then its memory works, but is not synced",
            )
        if version:
            return


def receive(
    work: Transaction, source: Repository, commit: str, summary: str, *, rewritten: bool = False
) -> Received | None:
    """Fast-forward or merge. None if the scope already holds that commit."""
    repository, before = work.repository, work.head
    if repository.contains(before.commit, commit):
        return None
    transfer.copy(source, repository, commit)
    seen.note_arrival(work.scope, History(repository, commit).walk(without=before.commit))
    incoming = repository.snapshot(commit)
    notes = _refusals(incoming)
    if not before.commit or repository.contains(commit, before.commit):
        work.fast_forward(commit)
        if incoming.refused:
            work.commit(
                work.head, CommitSpec("sync", "Leave out files that are not safe"), empty=True
            )
    else:
        merged = combine(Side.at(repository, before.commit), commit, rewritten=rewritten)
        trailers: Trailers = {"Conflicts": str(merged.conflicts) if merged.conflicts else None}
        work.commit_merge(merged.snapshot, CommitSpec("sync", summary, trailers=trailers), commit)
        notes += merged.notes
    arrived = changes(before, work.head, commit, before.commit)
    if not rewritten and (kept := lost_gates.put_back(work, before, commit, arrived)):
        return Received(changes(before, work.head, commit, before.commit), [*notes, *kept])
    return Received(arrived, notes)


def as_it_stands(scope: Scope, cache: Repository) -> Side:
    """A scope with its hand edits, in the remote's copy: a dry run works on this."""
    own, head = Repository(scope), scope.head()
    if head:
        transfer.copy(own, cache, head)
    committed = own.snapshot(head)
    given, saved, *_ = capture.read(Worktree(scope), committed)
    edits = {
        path: saved.data(saved.files[path]) if path in saved.files else None
        for path in given.differing(saved)
    }
    side = Side.at(cache, head)
    return side._replace(snapshot=side.snapshot.changed(edits))


def dry_run(side: Side, commit: str, *, rewritten: bool) -> tuple[Side, Received | None]:
    """What `receive` would do."""
    repository = side.snapshot.repository
    if any(repository.contains(tip, commit) for tip in side.tips):
        return side, None
    merged = combine(side, commit, rewritten=rewritten)
    arrived = changes(side.snapshot, merged.snapshot, commit, next(iter(side.tips), None))
    return merged, Received(arrived, [*_refusals(repository.snapshot(commit)), *merged.notes])


def changes(before: Snapshot, after: Snapshot, tip: str | None, since: str | None) -> list[Change]:
    """The net changes, with the reasons that the commits from `since` to `tip` give."""
    repository = after.repository
    commits = History(repository, tip if before.files else None).walk(since)
    recent = [each for each in islice(commits, _MOST_TO_EXPLAIN) if "Kind" in each.trailers]
    recorded = [operation for each in reversed(recent) for operation in each.operations]
    return side_effects.changes(before, after, recorded)


def _refusals(incoming: Snapshot) -> list[str]:
    notes = [
        f"Left out {one_line(path, 80)}: {reason}."
        for path, reason in islice(incoming.refused.items(), 10)
    ]
    more = len(incoming.refused) - len(notes)
    return notes + ([f"Left out {more:,} more files."] if more else [])
