"""History as people read it: the log, and who changed each entry."""

import heapq
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice, repeat, takewhile

from gitmem import _history
from gitmem._entries import lifetimes
from gitmem._entries.diff import records, with_lapse
from gitmem._history.selection import Selection, select
from gitmem._home import conversations
from gitmem._home.scope import is_id
from gitmem._store import lookup
from gitmem._store.history import History, counted
from gitmem._store.lookup import resolve
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Blame, Revision


def log(
    workspace: Workspace, wanted: Selection, limit: int | None, changes: bool
) -> list[Revision]:
    if limit is not None and limit < 0:
        raise InvalidInput(f"the limit cannot be {limit}", "ask for 1 revision or more")
    walks = [zip(repeat(each.history), each.commits) for each in select(workspace, wanted)]
    merged = heapq.merge(*walks, key=lambda pair: -pair[0].clock(pair[1]))
    shown = counted((commit for _, commit in islice(merged, limit)), "Reading", workspace.progress)
    return [commit.record(changes=changes) for commit in shown]


def blame(workspace: Workspace) -> list[Blame]:
    with workspace.reading() as history:
        lapsed = history.state().lapsed(lifetimes.today())
        entries = [with_lapse(each, lapsed.get(each.id)) for each in history.state().entries()]
        waiting = {entry.id for entry in entries}
        found: dict[str, Revision] = {}
        for commit in counted(history.walk(), "Reading", workspace.progress):
            if not waiting:
                break
            made = (op for op in commit.operations if op.op != "removed" and not op.is_annotation)
            ids = waiting.intersection(op.id for op in made)
            if ids:
                found |= dict.fromkeys(ids, commit.record())
                waiting -= ids
        if waiting:
            found |= _by_text(history, {e.text: e.id for e in entries if e.id in waiting})
        last = history.commit(history.head).record() if history.head else None
        return [Blame(entry=e, revision=r) for e in entries if (r := found.get(e.id, last))]


def _by_text(history: History, waiting: dict[str, str]) -> dict[str, Revision]:
    """An unstamped copy's id changes, with no change of its own, when its twin comes or goes."""
    found = {}
    for commit in takewhile(lambda _: waiting, history.changes()):
        for delta in commit.deltas():
            if delta.after and delta.after.block.text in waiting:
                found[waiting.pop(delta.after.block.text)] = commit.record()
    return found


def life(workspace: Workspace, id: str) -> list[Blame]:
    with workspace.reading() as history:
        id = lookup.ever(history, id, workspace.name)
        found = list(_steps(workspace, history, id))
        # A rival is born in a merge, but its words come from the entry that was in conflict.
        if found and (original := found[-1].entry.conflict_id):
            born = found[-1].revision.rev
            earlier = _steps(workspace, History(history.repository, born), original)
            found += (step for step in earlier if step.revision.rev != born)
        # The newest step tells how the entry stands now.
        if found and (now := history.state().having([id]).by_id.get(id)):
            lapse = history.state().lapsed(lifetimes.today()).get(id)
            entry = with_lapse(now.record(history.repository.scope.name), lapse)
            found[0] = replace(found[0], entry=entry)
    return found


def _steps(workspace: Workspace, history: History, id: str) -> Iterator[Blame]:
    scope = history.repository.scope.name
    for commit, operation in history.life(id):
        deltas = commit.deltas() if commit.is_merge else commit.effects()
        if change := next((c for c in records(deltas, scope) if c.id == operation.id), None):
            revision, entry = commit.record(), change.after or change.before
            assert entry
            yield Blame(
                entry=entry,
                revision=revision,
                change=change,
                transcript=_transcript(workspace, revision.session),
            )


def _transcript(workspace: Workspace, session: str | None) -> str | None:
    """Clients delete old transcripts, and another machine's were never here."""
    if not (session and is_id(session)):
        return None
    return conversations.transcript(conversations.read(workspace.home, session))


def show(workspace: Workspace, rev: str) -> Revision:
    with workspace.reading() as history:
        commit = resolve(history, rev, workspace.name)
        changes = _history.fates.changes(workspace, history, _history.effects.on_agents([commit]))
        return replace(commit.record(), changes=tuple(changes))
