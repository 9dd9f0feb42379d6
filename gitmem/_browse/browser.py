"""`Browser`: each view of a store, at a cost that does not grow with the store.

A view calls the features that `Memory` calls, and `looking` gives it the same upkeep and repair.
It leaves even hand edits uncommitted: changes go through `memory()`. Apart from `here`, `token`
and `edited`, a `Browser` is for one thread at a time.
"""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from datetime import date
from functools import partial
from itertools import islice
from typing import Any, TypeVar

from gitmem import _gates, _health, _recovery
from gitmem._browse import entry_index, summaries, team_notes
from gitmem._browse.history_index import HistoryIndex, IndexedHistory
from gitmem._browse.listings import Listings
from gitmem._browse.looking import TIMEOUT, Looking
from gitmem._browse.records import (
    Cursor,
    EntryPage,
    EntryWithOrigin,
    Inbox,
    Life,
    Listing,
    RevisionView,
    ScopeSummary,
    Timeline,
)
from gitmem._entries import grouping
from gitmem._entries.gates import Gate as Patterns
from gitmem._entries.weighing import only_adds_cues
from gitmem._history import authors, diff, effects, fates, log, selection
from gitmem._history.rollback import state_at
from gitmem._history.selection import Selection
from gitmem._home import disk, kinds, trace
from gitmem._home.scope import Scope, scopes
from gitmem._memory import Memory, workspace_of
from gitmem._projects import projects, sessions
from gitmem._search import listing, past, reading, search
from gitmem._search.stale import marks
from gitmem._store import lookup, side_effects
from gitmem._store.history import Commit, History
from gitmem._store.message import SHARED
from gitmem._store.snapshot import Snapshot
from gitmem._store.worktree import Worktree
from gitmem._team import marks as team_marks
from gitmem._workspace import Listener
from gitmem._writers import approval, run_log
from gitmem.errors import GitmemError, InvalidInput, NotFound
from gitmem.records import (
    Change,
    Diff,
    Enforcement,
    Entry,
    Gate,
    Hit,
    Incoming,
    Outcome,
    Revision,
    Run,
    Usage,
)

_T = TypeVar("_T")
_E = TypeVar("_E", bound=Entry)


class Browser:
    def __init__(self, memory: Memory) -> None:
        """`memory` gives the store, and the project that is listed even while it is empty."""
        self._warnings: list[str] = []
        self._workspace = Looking(workspace_of(memory), self._warnings.append)
        self._wanted = self._workspace.wanted
        self._home = self._workspace.home
        self._once = self._workspace.once
        self._summaries = summaries.Summaries(self._workspace)
        self.listings = Listings(self._workspace)
        self.store = self._home.path
        self.machine = self._home.machine

    @property
    def here(self) -> str:
        """The scope of the project in which the page was started."""
        return self._workspace.scope.name

    def looking(self, view: Callable[[], _T]) -> _T:
        """Run a view as any call is run: after the upkeep that is due, and again after a repair."""
        return _recovery.call(self._workspace, view)

    def take_warnings(self) -> list[str]:
        """Those that no page has shown yet, such as that something was repaired."""
        found = list(dict.fromkeys(self._warnings))
        self._warnings.clear()
        return found

    def memory(self, scope: str, on_warning: Listener = lambda _: None) -> Memory:
        memory = Memory(
            **self.arguments(scope), home=self.store, machine=self.machine, on_warning=on_warning
        )
        workspace_of(memory).timeout = TIMEOUT
        return memory

    def arguments(self, scope: str) -> dict[str, Any]:
        """What picks this scope, for a `Memory` here or in another process."""
        found = self._scope(scope)
        if found.name == self._workspace.scope.name:
            return {"scope": "project", "project": self._wanted}
        return {
            "scope": found.name,
            "project": None if found.kind is kinds.PROJECT else self._wanted,
        }

    def token(self, scope: str | None) -> str:
        """It changes whenever a page about that scope could."""
        with disk.explained():
            return summaries.token(self._home, Scope(self._home, scope) if scope else None)

    def edited(self, scope: str | None) -> list[str]:
        """The scopes with hand edits: that one, or else global memory and the projects."""
        with disk.explained():
            return summaries.edited(self._home, Scope(self._home, scope) if scope else None)

    def places(self) -> list[ScopeSummary]:
        """Global memory, and then the projects by name."""
        names = {self.here, *(each.name for each in scopes(self._home, kinds.PROJECT))}
        present = {each.name: each for each in map(self._scope, names)}
        listed = [Scope.of_global(self._home), *present.values(), *scopes(self._home, kinds.TEAM)]
        first, *rest = self._summaries.describe(listed)
        rest = self._summaries.told_apart(rest)
        return [first, *sorted(rest, key=lambda place: (place.name.casefold(), place.scope))]

    def place(self, scope: str) -> ScopeSummary:
        found = self._scope(scope)
        listed = self.places() if found.kind is kinds.PROJECT else self._summaries.describe([found])
        return next(each for each in listed if each.scope == found.name)

    def sessions(self, project: str, skip: int, size: int) -> tuple[list[ScopeSummary], int]:
        """Some of a project's sessions, the most recently active first, and their number."""
        found = self._sessions(self._scope(project))
        return self._summaries.describe(found[skip : skip + size]), len(found)

    def entries(
        self,
        scope: str,
        start: Cursor | None,
        size: int,
        *,
        at: str | None = None,
        only: str | None = None,
    ) -> EntryPage:
        """`only` is `pinned`, `stale` or `type:<type>`, and applies to the present."""
        with self._reading(scope) as (history, index):
            now = history.entries()
            position, marks = None, {}
            if at:
                position = history.position(at, self._name(history), state=True)
                then = index.commits[position]
                state = self._once(("at", then.id, history.head), lambda: state_at(history, then))
                files: dict[str, int | None] = dict.fromkeys(entry_index.markdown(state))
                total = None

                def read(path: str) -> Sequence[Entry]:
                    key = "file", scope, path, state.files[path]
                    return self._once(key, lambda: now.alone(state, path))

            else:
                state, marks = history.state(), self._marks(history)
                chosen = _filtered(now.files, only, marks)
                files = {path: len(entries) for path, entries in chosen.items() if entries}
                total = sum(map(len, chosen.values()))

                def read(path: str) -> Sequence[Entry]:
                    return chosen[path]

            entries, earlier, later = entry_index.page(list(files), read, start, size)
            if not at:
                entries = self._marked(listing.with_standing(entries, now.lapsed()))
            layout, own = partial(entry_index.layout, state), history.repository.scope
            return EntryPage(
                rev=history.head,
                at=None if position is None else index.commits[position].revision,
                entries=[index.with_origin(_marked(entry, marks), position) for entry in entries],
                earlier=earlier,
                later=later,
                total=total if earlier or later else len(entries),
                files=files,
                sections=entry_index.sections(read(entries[0].file)) if entries else {},
                types=now.types,
                lost=[] if position is None else self._lost(history, state),
                layouts={
                    path: self._once(("layout", state.files[path]), partial(layout, path))
                    for path in {entry.file for entry in entries}
                },
                from_team=[] if at or only else self._from_team(own),
                given={} if at else self._given(own),
            )

    def _marked(self, entries: Sequence[_E]) -> list[_E]:
        return team_marks.marked(self._workspace, entries)

    def _unaccepted(self, scope: Scope) -> Mapping[str, Incoming]:
        return team_marks.of(self._workspace, scope).changes if scope.kind is kinds.TEAM else {}

    def _given(self, scope: Scope) -> Mapping[str, Entry]:
        return team_marks.of(self._workspace, scope).given if scope.kind is kinds.TEAM else {}

    def _from_team(self, scope: Scope) -> list[EntryWithOrigin]:
        team = summaries.team_at(scope)
        given = team_notes.given(self._workspace, team) if team else []
        if scope.kind is not kinds.TEAM:
            return given
        removed = {id for id, each in self._unaccepted(scope).items() if not each.change.after}
        return [each for each in given if each.entry.id in removed]

    def _lost(self, history: History, past: Snapshot) -> list[Change]:
        """What a restore to that state would remove or change."""

        def find() -> list[Change]:
            found = side_effects.changes(history.state(), past)
            return [change for change in found if change.before or change.side_effects]

        return self._once(("lost", history.head, *past.files.values()), find)

    def timeline(self, scope: str, size: int, wanted: Selection, before: str | None) -> Timeline:
        with self._reading(scope) as (history, index):
            where, end = self._name(history), len(index.commits)
            if before:
                end = history.position(before, where, state=True)
            if wanted.revs:
                named = selection.commits(history, wanted, where)
                fitting = (each for each in named if history.position(each.id, where) < end)
                commits = list(islice(fitting, size + 1))
            else:
                earlier = history.narrowed(index.before(end, wanted.kind))
                commits = list(islice(selection.commits(earlier, wanted, where), size + 1))
            found = [commit.record() for commit in commits[:size]]
            return Timeline(
                revisions=found,
                more=len(commits) > size,
                rolled_back=frozenset(each.rev for each in found if self._is_undone(history, each)),
                entries=len(history.entries().by_id),
                kinds={name: len(positions) for name, positions in sorted(index.by_kind.items())},
                machines=dict(sorted(index.machines.items())),
                sizes=index.points(range(len(index.commits)), 200),
                dreams=index.points(index.by_kind.get("dream", []), 40),
            )

    def _is_undone(self, history: IndexedHistory, revision: Revision) -> bool:
        index, position = history.index, history.position(revision.rev, "")
        later = (index.commits[i] for i in index.by_kind.get("rollback", ()) if i > position)
        change = index.commits[position].change
        if not any(change in each.trailers.get("Undoes", "") for each in later):
            return False
        found = self._changes(history, index.commits[position])
        return {each.fate.name for each in found if each.fate} == {"rolled back"}

    def selected(self, scope: str, wanted: Selection) -> Diff:
        """A selection's revisions and their net effect."""
        return diff.of_selection(self._workspace.within(self._scope(scope)), wanted)

    def listing(self, scope: str | None, earlier: str | None) -> Listing:
        """The inbox of the whole store, or of one scope with its team."""
        among = None
        if scope:
            own = self._scope(scope)
            team = summaries.team_at(own)
            among = list(dict.fromkeys((own, team, team.accepted) if team else (own,)))
        return self.listings.listing(among, self.token(scope), earlier)

    def sharing(self, scope: str, id: str) -> Outcome | None:
        """What sharing an entry would publish, if it can be shared."""
        with trace.tolerating("previewing a share", GitmemError):
            return self.memory(scope).share(id, dry_run=True)
        return None

    def _changes(self, history: History, commit: Commit) -> list[Change]:
        """With their fates, which depend on the other scopes that agents read too."""
        token = self.token(history.repository.scope.name)

        def find() -> list[Change]:
            return fates.changes(self._workspace, history, effects.on_agents([commit]))

        return self._once(("changes", commit.id, token), find)

    def revision(self, scope: str, rev: str) -> RevisionView:
        with self._reading(scope) as (history, index):
            position = history.position(rev, self._name(history))
            commit = index.commits[position]
            older, newer = index.beside(position)
            return RevisionView(
                revision=commit.revision,
                changes=tuple(sorted(self._changes(history, commit), key=only_adds_cues)),
                is_merge=commit.is_merge,
                older=older,
                newer=newer,
            )

    def life(self, scope: str, id: str, skip: int, size: int) -> Life:
        with self._reading(scope) as (history, index):
            own, entries = history.repository.scope, history.entries()
            if id not in index.touches and id not in entries.by_id:
                id = lookup.ever(history, id, self._name(history))
            workspace = self._workspace.within(own)
            steps = self._once(
                ("life", own.name, history.head, id), partial(log.life, workspace, id)
            )
            now, latest, author = entries.by_id.get(id), None, None
            passage: Sequence[Entry] = ()
            if now:
                (now,) = self._marked(listing.with_standing([now], entries.lapsed()))
                find = partial(self._in_place, history, id)
                passage, author = self._once(("in place", own.name, history.head, id), find)
            elif steps and steps[0].change:
                changes = self._changes(history, history.commit(steps[0].revision.rev))
                latest = next((each for each in changes if each.id == steps[0].change.id), None)
            return Life(
                id=id,
                rev=history.head,
                rivals=[e for e in entries.by_id.values() if e.conflict_id == id != e.id],
                now=now and _marked(now, self._marks(history)),
                above=[e.id for e in entries.files[now.file]].index(id) if now else 0,
                passage=passage,
                author=author,
                uses=reading.with_uses(workspace, steps)[0].uses if steps else (),
                gate=_gates.listing.with_gate(workspace, steps)[0].gate if steps else None,
                unaccepted=self._unaccepted(own).get(id),
                given=self._given(own).get(id),
                latest=latest,
                latest_rev=steps[0].revision if steps else None,
                events=[(s.revision, s.change) for s in steps[skip : skip + size] if s.change],
                total=len(steps),
            )

    def _in_place(
        self, history: IndexedHistory, id: str
    ) -> tuple[Sequence[Entry], Revision | None]:
        """The entries of an entry's passage, and the revision that wrote its words."""
        node = lookup.find(history.state(), id, self._name(history))
        passage = grouping.by_entry(history.state().file_tree(node.path), "")[id]
        found = [history.entries().by_id[part.id] for part in passage.parts]
        touches = history.index.around(id) + history.index.around(
            node.block.value("conflict") or id
        )
        life = authors.steps(history.narrowed(sorted(set(touches))), [node])
        written = authors.of_words(life).get(node)
        return found, written[0].record() if written else None

    def entry(self, scope: str, id: str) -> Entry:
        with self._workspace.reading(self._scope(scope)) as history:
            node = lookup.find(history.state(), id, self._name(history))
            return node.record(history.repository.scope.name)

    def gates(self, scope: str) -> tuple[list[Gate], str | None]:
        """A scope's own, and the revision that they were read at."""
        own = self._scope(scope)
        head, listing = own.head(), _gates.listing
        return [*listing.armed_in(self._workspace, own.for_agents), *listing.proposed_in(own)], head

    def usage(self, since: str | None) -> tuple[Usage, Mapping[date, Mapping[str, int]]]:
        """With each day's tokens. Gates and notes are those of the project that is `here`."""
        return _health.usage.with_days(self._workspace, since)

    def setting(self, key: str) -> Any:
        return self.memory("global").setting(key)

    def replayed(self, scope: str, id: str, gate: Patterns) -> Enforcement:
        own = self._scope(scope)
        replay = partial(_gates.arming.arm, self._workspace.within(own), id, gate, True, None, None)
        return self._once(("replay", own.name, own.head(), id, gate, time.time() // 60), replay)

    def inbox(self, scope: str, size: int) -> Inbox:
        with self._reading(scope) as (history, index):
            own = history.repository.scope
            team = summaries.team_at(own)
            changes = self._unaccepted(team).values() if team and team.exists() else ()
            return Inbox(
                runs=[run for run in self._summaries.runs() if run.scope == own.name][:size],
                dreams=index.revisions(index.by_kind.get("dream", [])[::-1][:size]),
                skipped=Worktree(own).skipped,
                rejected=[each for each in changes if each.rejected],
                team=team.name if team else None,
                team_rev=team.head() if team else None,
            )

    def run(self, id: str) -> tuple[Run, str | None]:
        """With the changes that a held one would make, and the revision that this was read at."""
        row = run_log.find(self._home, id)
        scope = row.scope_now(self._workspace.home)
        run, base = replace(row, scope=scope.name).run_with(), scope.head()
        if not row.plan:
            return run, base
        key = "run", run.run, base, run.status
        try:
            shown = self._once(key, lambda: approval.show(self._workspace, row))
        except GitmemError as error:
            return replace(run, error=error.message, hint=error.hint), base
        return replace(shown, scope=scope.name), base

    def search(self, scope: str | None, query: str, size: int) -> tuple[list[Hit], list[Hit]]:
        """Present and removed entries, of one scope or else of global memory and every project.

        One scope's present entries are those that `gitmem search` finds there.
        """
        if scope:
            places = [self._scope(scope)]
            workspace, among = self._workspace.within(places[0]), None
        else:
            places = [Scope(self._home, each.scope) for each in self.places() if not each.error]
            workspace = self._workspace
            among = [each.for_agents for each in places]
            among += (session for each in places for session in self._sessions(each))
        find = partial(
            search.search, workspace, query, None, None, None, size, None, is_unfinished=True
        )
        hits = self._marked(find(removed=False, among=among))
        if not query.strip():
            return hits, []
        with ExitStack() as indexed:
            for place in places:
                indexed.enter_context(self._workspace.indexed(place))
            gone = find(removed=True, among=places)
        return hits, [hit for hit in gone if not self._is_shared(hit)]

    def _is_shared(self, hit: Hit) -> bool:
        """Whether a removed entry only moved to the team."""
        if not hit.removed or hit.removed.reason != SHARED:
            return False
        with self._reading(hit.scope) as (history, _):
            changes = self._changes(history, history.commit(hit.removed.revision.rev))
        return any(c.id == hit.id and c.fate and c.fate.name == "shared" for c in changes)

    def prepare(self) -> Iterator[None]:
        """Read ahead what this project's views need, in steps that requests can come between."""
        scope = self.looking(lambda: self._workspace.scope)
        with self._workspace.indexed(scope) as history:
            for _ in _steps_ahead(history):
                yield
                # After a purge, what was read so far must not reach the cache.
                if scope.head() != history.head:
                    return

    def forget(self, scope: str, id: str, base: str, on_warning: Listener) -> Outcome:
        """Forget an entry that was seen at `base`. As in a merge, a change of text beats that."""
        memory = self.memory(scope, on_warning)
        now = memory.get(id)
        with self._reading(scope) as (history, index):
            position = history.position(base, memory.name, state=True)
            seen = history.repository.snapshot(index.commits[position].id)
            if lookup.find(seen, id, memory.name).block.text != now.text:
                raise InvalidInput(
                    "the entry was changed meanwhile, so it was not forgotten",
                    "read it as it is now, and forget it again if need be",
                )
        return memory.forget(id)

    def _scope(self, name: str) -> Scope:
        scope = Scope(self._home, name)
        if scope.kind is kinds.PROJECT:
            scope = projects.scope_of(self._home, scope.id)
        if not scope.kind.people_read or not (
            scope.exists() or scope.name in ("global", self._workspace.scope.name)
        ):
            raise NotFound(
                f"this store has no {scope.kind.name} {scope.id}", "pick one from the list"
            )
        return scope

    def _sessions(self, scope: Scope) -> list[Scope]:
        ids = sessions.sessions_of(self._home, scope.id) if scope.kind is kinds.PROJECT else []
        found = (Scope.of_session(self._home, id) for id in reversed(ids))
        return [each for each in found if each.exists()]

    @contextmanager
    def _reading(self, scope: str) -> Iterator[tuple[IndexedHistory, HistoryIndex]]:
        with self._workspace.indexed(self._scope(scope)) as history:
            yield history, history.index

    def _name(self, history: History) -> str:
        return self._workspace.name_of(history.repository.scope)

    def _marks(self, history: History) -> dict[str, str]:
        return marks.marks(self._workspace, history.repository.scope)


def _steps_ahead(history: IndexedHistory) -> Iterator[object]:
    yield None
    yield history.entries()
    yield from past.removals(history.repository.scope, history.changes())


def _filtered(
    files: dict[str, Sequence[Entry]], only: str | None, marks: dict[str, str]
) -> dict[str, Sequence[Entry]]:
    def fits(entry: Entry) -> bool:
        if only in ("pinned", "stale"):
            return entry.pinned if only == "pinned" else entry.id in marks
        return only == f"type:{entry.type}"

    return {path: list(filter(fits, each)) for path, each in files.items()} if only else files


def _marked(entry: Entry, marks: dict[str, str]) -> Entry:
    return replace(entry, stale=marks[entry.id]) if entry.id in marks else entry
