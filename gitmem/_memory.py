"""`Memory`: one scope, and everything that can be done with it.

Every command loads this module, so a feature is loaded only when a method hands over to it.
"""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any, TypedDict, TypeVar, Unpack

from gitmem import (
    _agents,
    _clients,
    _edit,
    _entries,
    _gates,
    _health,
    _history,
    _home,
    _inbox,
    _purge,
    _recovery,
    _search,
    _setup,
    _sync,
    _team,
    _writers,
)
from gitmem._home import kinds, settings
from gitmem._home.scope import Scope
from gitmem._projects import projects
from gitmem._recovery import recovering
from gitmem._search import semantic, stale
from gitmem._workspace import Listener, Path, Workspace
from gitmem.records import (
    Blame,
    Check,
    Diff,
    Digest,
    Enforcement,
    Entry,
    Export,
    Gate,
    Hit,
    Incoming,
    Injection,
    Installation,
    Learning,
    Message,
    Outcome,
    Price,
    Project,
    PurgeResult,
    Reading,
    Remote,
    Review,
    Revision,
    Run,
    ScrubResult,
    Setup,
    Skill,
    Stale,
    Status,
    Suggestion,
    SyncResult,
    Upkeep,
    Usage,
)

if TYPE_CHECKING:
    import pathlib

_E = TypeVar("_E", bound=Entry)


class Filters(TypedDict, total=False):
    """What narrows a selection of revisions, besides `kind` and `since`."""

    conversation: str | None
    """Its id, or the start of it. It covers every scope."""
    machine: str | None
    author: str | None
    branch: str | None
    file: str | None


class Memory:
    """One scope of a store. Making one writes nothing, and fixes the folder that it stands for.

    `scope` is `project`, `team`, `global`, or `project:`, `team:` or `session:` with an id.
    `project` is a path, id or name, and by default the current directory. All folders of one
    checkout are one project, so to keep an application's users apart, give each its own `home`.
    With `agent`, changes are that agent's: they have the kind `agent` and obey `write_enabled`.
    `conversation` is recorded with each change as the session that it came from.
    Methods raise `GitmemError`, and then have changed nothing.
    """

    def __init__(
        self,
        scope: str = "project",
        *,
        project: Path | None = None,
        home: Path | None = None,
        machine: str | None = None,
        agent: str | None = None,
        conversation: str | None = None,
        on_warning: Listener | None = None,
        on_progress: Listener | None = None,
    ) -> None:
        self._workspace = Workspace(
            scope=scope,
            project=project,
            home=home,
            machine=machine,
            agent=agent,
            conversation=conversation,
            warn=on_warning or (lambda text: warnings.warn(text, stacklevel=2)),
            progress=on_progress or str,
        )

    def __repr__(self) -> str:
        return f"Memory({self.scope!r})"

    @property
    def scope(self) -> str:
        """`global`, `project:<id>` or `session:<id>`."""
        return self._workspace.scope.name

    @property
    def name(self) -> str:
        """The scope as a person would say it, such as "project api"."""
        return self._workspace.name

    def scope_name(self, scope: str) -> str:
        """The same for any scope in the store."""
        return self._workspace.name_of(Scope(self._workspace.home, scope))

    # Entries

    @recovering
    def add(
        self,
        text: str,
        *,
        type: str | None = None,
        topic: str | None = None,
        section: str | None = None,
        file: str | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        expires: str | None = None,
        supersedes: str | None = None,
        pin: bool = False,
        paths: str | Sequence[str] | None = None,
        reason: str | None = None,
        when: str | None = None,
    ) -> Entry:
        """Store an entry. If its text is there already, that entry takes the metadata given.

        `when` is its cues: what a person would type when it is needed, with `;` between phrases.
        """
        wanted = _entries.metadata.checked(
            type=type,
            conf=confidence,
            imp=importance,
            expires=expires,
            pin=pin or None,
            paths=paths,
        )
        return _edit.entries.add(
            self._workspace, text, wanted, topic, section, file, supersedes, reason, when
        )

    @recovering
    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        pin: bool | None = None,
        type: str | None = None,
        topic: str | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        expires: str | None = None,
        paths: str | Sequence[str] | None = None,
        reason: str | None = None,
        base: str | None = None,
        when: str | None = None,
    ) -> Entry:
        """Change an entry; `expires="never"` clears its date, and "none" its `paths` or `when`.

        `base` is the revision that the caller saw. If the text has changed since, both versions
        stay, flagged as a conflict.
        """
        wanted = _entries.metadata.checked(
            type=type, conf=confidence, imp=importance, expires=expires, pin=pin, paths=paths
        )
        return _edit.entries.edit(self._workspace, id, text, wanted, topic, reason, base, when)

    @recovering
    def forget(self, *ids: str, reason: str | None = None) -> Outcome:
        """Remove entries. They stay in history."""
        return self._taken_back(_edit.entries.forget(self._workspace, ids, reason))

    @recovering
    def forget_all(self, *, reason: str | None = None) -> Outcome:
        """Remove every memory file of the scope, here and, after a sync, everywhere."""
        return self._taken_back(_edit.entries.forget_all(self._workspace, reason))

    def _taken_back(self, outcome: Outcome) -> Outcome:
        if self._workspace.scope.kind is not kinds.TEAM:
            return outcome
        return _team.sharing.with_note_if_unsent(self._workspace, outcome)

    @recovering
    def get(self, id: str) -> Entry:
        """The entry that an id, or a unique prefix of one, names."""
        return self._marked([_search.listing.get(self._workspace, id)])[0]

    @recovering
    def similar(self, id: str) -> list[Entry]:
        """The few entries in force that say nearly the same as this one, or the opposite."""
        return _search.similar.to(self._workspace, id)

    @recovering
    def read(self, name: str, *, line: int = 1, limit: int | None = None) -> Reading:
        """The whole passage of the entry with this id, or the file of this name.

        A file is read from `line` on, and for about `limit` characters if that is given.
        """
        return _search.reading.read(self._workspace, name, line, limit)

    @recovering
    def entries(self, *, type: str | None = None, at: str | None = None) -> list[Entry]:
        """The entries in reading order, now or at a revision."""
        found = _search.listing.entries(self._workspace, type, at)
        if self._workspace.scope.kind is kinds.TEAM and not at:
            _team.marks.warn_of_removed(self._workspace)
        return found if at else self._marked(found)

    def _marked(self, entries: list[_E]) -> list[_E]:
        is_of_team = self._workspace.scope.kind is kinds.TEAM
        return _team.marks.marked(self._workspace, entries) if is_of_team else entries

    @recovering
    def stale(self) -> list[Stale]:
        """The entries that name a file, symbol or script that the project's code has lost."""
        return stale.marks.stale(self._workspace)

    @recovering
    def conflicts(self) -> list[Entry]:
        """The entries that have rival versions."""
        return [entry for entry in self.entries() if entry.conflict]

    @recovering
    def resolve(self, id: str, *, base: str | None = None) -> Entry:
        """Keep one version of an entry, under the id its rivals once shared, and drop them.

        `base` is the revision that the caller saw. No version that came since is dropped, and in
        a team's memory the winner is accepted.
        """
        if base and self._workspace.scope.kind is kinds.TEAM:
            _team.deciding.accept_conflict(self._workspace, self._workspace.scope, id, base)
        return _edit.entries.resolve(self._workspace, id, base)

    @recovering
    def search(
        self,
        query: str,
        *,
        scope: str | None = None,
        scope_id: str | None = None,
        type: str | None = None,
        limit: int = 10,
        at: str | None = None,
        removed: bool = False,
    ) -> list[Hit]:
        """The best hits first. `scope` is `projects`, `sessions`, `cc`, `global` or `all`.

        `at` searches memory as it was at a revision, and `removed` the entries that are gone.
        """
        hits = _search.search.search(
            self._workspace, query, scope, scope_id, type, limit, at, removed
        )
        return hits if at or removed else self._marked(hits)

    # Whole files

    @recovering
    def path(self) -> pathlib.Path:
        """The scope's folder, a git repository, which is created if need be."""
        import pathlib  # noqa: PLC0415

        with self._workspace.writing() as work:
            return pathlib.Path(work.scope.path)

    @recovering
    def status(self) -> Status:
        """What needs attention: hand edits, conflicts, held runs, skipped files and sync."""
        return _health.status.status(self._workspace)

    @recovering
    def reconcile(self) -> Outcome:
        """Commit hand edits, and bring the search index up to date."""
        outcome = _edit.files.reconcile(self._workspace)
        _search.index.refresh(self._workspace.home, [self._workspace.scope])
        return outcome

    @recovering
    def read_file(self, file: str = "MEMORY.md") -> tuple[bytes, str | None]:
        """A file's bytes, empty if it is missing, and the revision to give to `save_file`."""
        return _edit.files.read_file(self._workspace, file)

    @recovering
    def save_file(self, file: str, data: bytes, *, base: str | None) -> Outcome:
        """Store a file that was read at `base`, merged with whatever was stored since."""
        return _edit.files.save_file(self._workspace, file, data, base)

    @recovering
    def import_notes(self, path: Path, *, dry_run: bool = False) -> Outcome:
        """Take in a markdown file or a folder of them. Doing it again follows its changes.

        Each project and session in a Cast memory folder goes to its own scope.
        """
        if folder := _edit.cast.find(path):
            return _edit.cast.import_folder(self._workspace, folder, dry_run)
        return _edit.imports.import_notes(self._workspace, path, dry_run)

    @recovering
    def export(
        self, to: Path | None = None, *, with_global: bool = False, with_profile: bool = False
    ) -> Export:
        """The rules and a map of the rest. With `to`, they go in a marked block of that file."""
        return _agents.export.export(self._workspace, to, with_global, with_profile)

    # History. A revision is named by a commit or its prefix, HEAD~2, a kind, or a time.
    # `A..B` is a range, and leaves out A.

    @recovering
    def log(
        self,
        *revs: str,
        limit: int | None = None,
        kind: str | None = None,
        since: str | None = None,
        entry: str | None = None,
        all_scopes: bool = False,
        empty: bool = False,
        changes: bool = False,
        **filters: Unpack[Filters],
    ) -> list[Revision]:
        """Revisions, newest first. `empty` adds runs that changed nothing."""
        wanted = _history.selection.Selection(
            revs, kind=kind, since=since, entry=entry, all_scopes=all_scopes, empty=empty, **filters
        )
        return _history.log.log(self._workspace, wanted, limit, changes)

    @recovering
    def diff(
        self,
        old: str | None = None,
        new: str | None = None,
        *,
        revs: Sequence[str] = (),
        kind: str | None = None,
        since: str | None = None,
        all_scopes: bool = False,
        **filters: Unpack[Filters],
    ) -> Diff:
        """The latest change, what one revision changed, or the difference between two.

        With a range, `revs` or filters, it is the net effect of that selection.
        """
        wanted = _history.selection.Selection(
            revs, kind=kind, since=since, all_scopes=all_scopes, **filters
        )
        return _history.diff.diff(self._workspace, old, new, wanted)

    @recovering
    def patch(self, old: str | None = None, new: str | None = None) -> bytes:
        """The same as `diff`, as a git patch."""
        return _history.diff.patch(self._workspace, old, new)

    @recovering
    def show(self, rev: str = "HEAD") -> Revision:
        """One revision, with its changes."""
        return _history.log.show(self._workspace, rev)

    @recovering
    def blame(self, id: str | None = None) -> list[Blame]:
        """Each entry with the revision that last changed it, or one entry's life, newest first."""
        if id is None:
            found = _history.log.blame(self._workspace)
        else:
            found = _history.log.life(self._workspace, id)
            found = _search.reading.with_uses(self._workspace, found)
            found = _gates.listing.with_gate(self._workspace, found)
        entries = self._marked([each.entry for each in found])
        return [replace(each, entry=entry) for each, entry in zip(found, entries, strict=True)]

    @recovering
    def rollback(
        self,
        rev: str | None = None,
        *more: str,
        entries: Sequence[str] = (),
        dry_run: bool = False,
        reason: str | None = None,
        kind: str | None = None,
        since: str | None = None,
        all_scopes: bool = False,
        **filters: Unpack[Filters],
    ) -> Outcome:
        """Undo all or part of a selection, by default the latest dream. Later work stays."""
        revs = more if rev is None else (rev, *more)
        wanted = _history.selection.Selection(
            revs, kind=kind, since=since, all_scopes=all_scopes, **filters
        )
        if not wanted.revs and not wanted.filters:
            _writers.approval.require_none_held(self._workspace)
        chosen = [entries] if isinstance(entries, str) else entries
        done = _history.rollback.rollback(self._workspace, wanted, chosen, dry_run, reason)
        return self._taken_back(done)

    @recovering
    def review(self, *, peek: bool = False, full: bool = True) -> list[Review]:
        """The inbox: what waits for this person and what they have not seen, in every scope.

        It then counts as seen, unless `peek`. Without `full`, what a group has `folded` stays new.
        """
        return _inbox.groups.review(self._workspace, peek, full)

    @recovering
    def mark_seen(self, *revs: str, but: Sequence[str] = ()) -> None:
        """Count revisions, given by their full ids, as seen, `but` for these entries' changes."""
        _history.review.News(self._workspace).mark_seen(revs, but)

    @recovering
    def mark_unseen(self, *revs: str) -> None:
        """Have the next review on this machine show these revisions again."""
        _history.review.mark_unseen(self._workspace, revs)

    @recovering
    def restore(
        self, rev: str, *, dry_run: bool = False, reason: str | None = None, base: str | None = None
    ) -> Outcome:
        """Make the scope exactly as it was at a revision, in a new one.

        Given `base`, as a dry run names it, it refuses if memory has changed since then.
        """
        done = _history.rollback.restore(self._workspace, rev, dry_run, reason, base)
        return self._taken_back(done)

    # Gates

    @recovering
    def enforce(
        self,
        id: str,
        *,
        command: str | Sequence[str] = (),
        write: str | Sequence[str] = (),
        needs: str | Sequence[str] = (),
        ask: bool = False,
        off: bool = False,
        dry_run: bool = False,
        base: str | None = None,
        reason: str | None = None,
    ) -> Enforcement:
        """Arm a gate on a rule, by default the proposed one. `off` lifts it, or declines it.

        A dry run replays it on past conversations. Given that one's `base`, it refuses if the rule
        or its gate has changed since then.
        """
        if off:
            return _gates.arming.lift(self._workspace, id, dry_run, base, reason)
        given = _entries.gates.Gate(_several(command), _several(write), _several(needs), ask)
        return _gates.arming.arm(self._workspace, id, given, dry_run, base, reason)

    @recovering
    def propose_gate(
        self,
        id: str,
        *,
        command: str | Sequence[str] = (),
        write: str | Sequence[str] = (),
        needs: str | Sequence[str] = (),
        ask: bool = False,
        reason: str | None = None,
    ) -> Entry:
        """Propose a gate for a rule. Nothing is stopped until a person arms it with `enforce`."""
        given = _entries.gates.Gate(_several(command), _several(write), _several(needs), ask)
        return _gates.proposing.propose(self._workspace, id, given, reason)

    @recovering
    def gates(self) -> list[Gate]:
        """The gates that hold for an agent here, with how often each fired; then proposed ones."""
        return _gates.listing.every(self._workspace)

    # Sync

    @recovering
    def add_remote(self, url: str, *, all: bool = False, own: bool = False) -> Remote:
        """Set the personal remote or, with `own`, this project's. Nothing is sent before `sync`.

        The personal remote receives global memory, and with `all` every project too.
        """
        return _sync.choosing.add(self._workspace, url, own, all)

    @recovering
    def remotes(self) -> list[Remote]:
        """The personal remote first, each with the scopes that it receives."""
        return _sync.routes.Routes(self._workspace.home, self._workspace.settings).records()

    @recovering
    def remove_remote(self, *, own: bool = False) -> Remote:
        """Stop syncing with the personal remote or, with `own`, this project's."""
        return _sync.choosing.remove(self._workspace, own)

    @recovering
    def sync(
        self, *, dry_run: bool = False, only: bool = False, pull: bool = False
    ) -> list[SyncResult]:
        """Fetch, merge and push every synced scope or, with `only`, this one.

        A scope that fails is reported in its result, and does not stop the others. With `pull`,
        nothing is sent.
        """
        # A checkout whose origin has just changed is joined to its new id before anything moves.
        if self._workspace.is_global and not dry_run:
            _recovery.follow_checkout(self._workspace)
        return _team.syncing.sync(self._workspace, only=only, dry_run=dry_run, pull=pull)

    @recovering
    def projects(self) -> list[Project]:
        """The projects that have memory in this store, by name."""
        return projects.known(self._workspace.home, self._workspace.project_scope.id)

    @recovering
    def link(self, id: str) -> Outcome:
        """Join this project's memory into another's, and use that one from now on."""
        return _sync.joins.link(self._workspace, id)

    # The project's team

    @recovering
    def join_team(
        self,
        url: str,
        *,
        confirm: Callable[[Sequence[Incoming]], bool] | None = None,
        same_as: str | None = None,
        separate: bool = False,
        is_same: Callable[[str], bool] | None = None,
    ) -> Outcome:
        """Attach the team scope at `url`, and accept what it holds unless `confirm` says no.

        If it holds a project with this one's name and another origin, give that origin as `same_as`
        for a fork, or else `separate`. With neither, `is_same` is asked, or `Ambiguous` is raised.
        """
        return _team.membership.join(self._workspace, url, confirm, same_as, separate, is_same)

    @recovering
    def leave_team(self) -> Outcome:
        """Stop syncing the team scope, and take its notes from this person's agents."""
        return _team.membership.leave(self._workspace)

    @recovering
    def share(
        self,
        *ids: str,
        file: str | None = None,
        reason: str | None = None,
        dry_run: bool = False,
        shown: Outcome | None = None,
    ) -> Outcome:
        """Move entries, or a file's, to the team scope. The changes are what is published.

        Given `shown`, a dry run's result, it publishes that or nothing.
        """
        return _team.sharing.share(self._workspace, ids, file, reason, dry_run, shown)

    @recovering
    def propose_sharing(self, id: str, *, reason: str | None = None) -> Entry:
        """Mark an entry as one that the team should have. The person decides."""
        return _team.sharing.propose(self._workspace, id, reason)

    @recovering
    def withdraw(self, *ids: str, reason: str | None = None) -> Outcome:
        """Move entries from the team scope to the project. The changes are the project's."""
        return _team.sharing.withdraw(self._workspace, self._workspace.joined_team(), ids, reason)

    @recovering
    def incoming(self, *, rejected: bool = False) -> list[Incoming]:
        """Teammates' changes that wait, or those that were `rejected`."""
        team = self._workspace.joined_team()
        found = _team.waiting.incoming(self._workspace, team, is_shown=True, rejected=rejected)
        for sentence in _team.waiting.unreadable(self._workspace, team):
            self._workspace.warn(sentence)
        return found

    @recovering
    def accept_incoming(
        self, *ids: str, all: bool = False, shown: Sequence[str] | None = None
    ) -> Outcome:
        """Give changes that wait to this person's agents, by their entries' ids or their keys.

        It does nothing but what `shown` names, which is taken from `Incoming.covers`. By default
        that is what `incoming` or `review` last listed, if either ever has.
        """
        team = self._workspace.joined_team()
        return _team.deciding.decide(self._workspace, team, None if all else ids, True, shown)

    @recovering
    def reject_incoming(self, *ids: str, shown: Sequence[str] | None = None) -> Outcome:
        """Keep changes from this person's agents. The team keeps them."""
        team = self._workspace.joined_team()
        return _team.deciding.decide(self._workspace, team, ids, False, shown)

    @recovering
    def undo_decision(self, *revs: str) -> Outcome:
        """Undo acceptances or rejections, by default the latest, so that they are open again."""
        return _team.deciding.undo(self._workspace, self._workspace.joined_team(), revs)

    # Writers. A run that fails is a result, not an exception.

    @recovering
    def dream(
        self,
        plan: Path | bytes | Mapping[str, Any] | None = None,
        *,
        transcripts: Sequence[Path] = (),
        offline: bool = False,
        if_due: bool = False,
        dry_run: bool = False,
        force: bool = False,
        confirm: Callable[[Price], bool] | None = None,
    ) -> Run:
        """Consolidate the scope. `plan` is a JSON file's path, its bytes or its value.

        Without one, a backend makes it, from the project's conversations and `transcripts`.
        Before a large run, `confirm` is given its price, and may cancel it.
        """
        return _writers.dispatch.dream(
            self._workspace,
            _writers.dispatch.Options(offline, dry_run, if_due),
            plan,
            transcripts,
            force,
            confirm,
        )

    @recovering
    def learn(
        self,
        *,
        since: str | None = None,
        max_requests: int | None = None,
        dry_run: bool = False,
        confirm: Callable[[Price], bool] | None = None,
    ) -> Learning:
        """Propose entries from the project's unread conversations, as one run to `approve`.

        A dry run only gives the price. Otherwise `confirm` is given that first, and may cancel.
        """
        return _writers.dispatch.learn(self._workspace, since, max_requests, dry_run, confirm)

    @recovering
    def checkpoint(self, transcript: Path, *, offline: bool = False, dry_run: bool = False) -> Run:
        """Record a session's state, from what is new in its transcript. Needs a session scope."""
        return _writers.dispatch.checkpoint(
            self._workspace, _writers.dispatch.Options(offline, dry_run), transcript
        )

    @recovering
    def distill(
        self,
        *,
        transcripts: Sequence[Path] = (),
        offline: bool = False,
        if_due: bool = False,
        dry_run: bool = False,
    ) -> Run:
        """Package the workflows that recur in the project's sessions and in `transcripts`."""
        return _writers.dispatch.distill(
            self._workspace, _writers.dispatch.Options(offline, dry_run, if_due), transcripts
        )

    @recovering
    def skills(self) -> list[Skill]:
        """The skills, personas and commands that the scope holds."""
        return _writers.skills.listing(self._workspace)

    @recovering
    def install_skill(
        self, name: str, *, client: str = "claude-code", to: Path | None = None, force: bool = False
    ) -> str:
        """Copy one into a client's folder, or into `to`, and return its path there."""
        return _writers.skills.install(self._workspace, name, client, to, force)

    @recovering
    def add_digest(self, text: str) -> Digest:
        """Record a short summary of activity. Every N-th one updates the profile."""
        return _writers.dispatch.add_digest(self._workspace, text, self._workspace.conversation)

    @recovering
    def digests(self) -> list[Digest]:
        """Newest first."""
        return _home.digests.latest(self._workspace.home)

    @recovering
    def profile(self) -> list[Entry]:
        """The bullets of the user's profile, which is in global memory."""
        return _search.listing.profile(self._workspace)

    @recovering
    def update_profile(self, *, dry_run: bool = False) -> Run:
        """Rewrite the profile from the latest digests."""
        return _writers.dispatch.profile(
            self._workspace, _writers.dispatch.Options(dry_run=dry_run)
        )

    @recovering
    def prompts(self) -> dict[str, str]:
        """The path of the prompt that each writer uses."""
        return {
            name: _writers.prompts.path(self._workspace.home, name)
            for name in _writers.prompts.WRITERS
        }

    @recovering
    def runs(self) -> list[Run]:
        """This machine's runs in every scope, newest first, without their changes."""
        return [record.run_with() for record in _writers.run_log.records(self._workspace.home)]

    @recovering
    def run(self, id: str) -> Run:
        """One run, with the changes that it made or, if it is held, would make."""
        return _writers.approval.show(
            self._workspace, _writers.run_log.find(self._workspace.home, id), is_shown=True
        )

    @recovering
    def approve(self, run: str, *, entries: Sequence[str] = (), base: str | None = None) -> Run:
        """Apply a held run or, with `entries`, only its changes to those; the rest is rejected.

        It makes no change that the run would not have made at `base`, which is by default the
        revision at which `run` or `review` last gave it.
        """
        return _writers.approval.decide(
            self._workspace, run, approve=True, entries=entries, base=base
        )

    @recovering
    def reject(self, run: str) -> Run:
        """Drop a held run. No machine proposes its changes again."""
        return _writers.approval.decide(self._workspace, run, approve=False)

    @recovering
    def reopen(self, run: str) -> Run:
        """Undo the rejection of a run, which is then held again."""
        return _writers.approval.reopen(self._workspace, run)

    @recovering
    def cancel(self, run: str) -> Run:
        """Stop a run before it writes."""
        return _writers.approval.cancel(self._workspace, run)

    # Agents

    @recovering
    def context(
        self,
        *,
        budget: int | None = None,
        client: str | None = None,
        prompt: str | None = None,
        file: Path | None = None,
        command: str | None = None,
        why: str | None = None,
    ) -> Injection:
        """The text that an agent starts with. A session's scope adds its checkpoint and notes.

        Without a `budget` in tokens, it fits the setting `prompt_budget` and the clients' limit.
        With `client`, it leaves out what that client loads by itself. With a `prompt`, a `file` or
        a `command`, it is what would be recalled at that moment instead, which may be nothing.
        With an entry's id as `why`, it also says why that entry is or is not in the text.
        """
        agent = _clients.known(client) if client is not None else _clients.named("agent")
        workspace = self._workspace
        if (prompt, file, command) == (None, None, None):
            if why is not None:
                return _agents.why.at_start(workspace, agent, budget, why)
            return _agents.injection.inject(workspace, budget, agent).record
        moment = prompt or "", os.fspath(file or ""), command or ""
        preview = _agents.preview.Preview(workspace, agent, *moment)
        if why is not None:
            return _agents.why.at_moment(workspace, preview, why)
        return preview.injection()

    @recovering
    def history(self, query: str, *, limit: int = 10, around: int = 1) -> list[Message]:
        """Messages of the project's past conversations, or of this session's, best match first."""
        return _search.conversations.history(self._workspace, query, limit, around)

    @recovering
    def suggestions(self, *, if_empty: bool = False) -> list[Suggestion]:
        """The first steps that are still to take. It reads no entries, and so is quick.

        With `if_empty`, there are none once anything has been stored in the scope.
        """
        is_empty = not self._workspace.scope.head()
        if if_empty and not is_empty:
            return []
        return _health.suggestions.first_steps(self._workspace, is_empty)

    @recovering
    def setup(self, *, dry_run: bool = False) -> Setup:
        """Connect the clients on this machine, import the project's notes, and check the result.

        It calls no model and changes no setting. A step that fails is reported, and not raised.
        """
        return _setup.run.setup(self._workspace, dry_run)

    @recovering
    def install(self, client: str, *, trust: bool = True, dry_run: bool = False) -> Installation:
        """Register the hooks and the MCP server with a client, such as `claude-code`.

        With `trust`, the client is also told to run them without asking.
        """
        return _agents.install.install(self._workspace, client, True, trust, dry_run)

    @recovering
    def uninstall(self, client: str, *, dry_run: bool = False) -> Installation:
        """Take out all that `install` put in. Memory stays."""
        return _agents.install.install(self._workspace, client, False, False, dry_run)

    @recovering
    def adopt(self, *, undo: bool = False, dry_run: bool = False) -> Outcome:
        """Keep Claude Code's own memory of this project in the project's scope, or stop."""
        return (_agents.adopt.release if undo else _agents.adopt.adopt)(self._workspace, dry_run)

    # Privacy

    @recovering
    def scrub(self, *, dry_run: bool = False) -> ScrubResult:
        """Redact the whole store by today's rules, and say what history still holds."""
        if not dry_run:
            _purge.run.finish(self._workspace)
        return _purge.scrub.scrub(self._workspace, dry_run)

    @recovering
    def purge(
        self,
        id: str | None = None,
        *,
        also: Sequence[str] = (),
        shown: PurgeResult | None = None,
        text: str | None = None,
        secrets: bool = False,
        dry_run: bool = False,
    ) -> PurgeResult:
        """Erase from all history, here and on the remotes. This cannot be undone.

        An entry goes from this scope and its sessions, and a team's also from the private project
        that it was shared from or withdrawn to. A `text`, or with `secrets` every secret that
        history holds, goes from the whole store. A remote that fails is in the result.
        `also` names more entries. Given `shown`, a dry run's result, it erases no more than that.
        """
        return _purge.run.purge(
            self._workspace,
            _sync.run.RemotesForPurge(self._workspace),
            [*([] if id is None else [id]), *also],
            text,
            secrets,
            dry_run,
            shown,
        )

    # The store as a whole

    @recovering
    def settings(self) -> dict[str, Any]:
        """Every setting, by its dotted key."""
        return self._workspace.settings

    @recovering
    def setting(self, key: str) -> Any:
        """One setting's value."""
        return self._workspace.settings[settings.check_key(key).key]

    @recovering
    def set_setting(self, key: str, value: Any) -> Any:
        """Save a value, or the text that a person would type for it, and return it as stored."""
        stored = settings.store(self._workspace.home, key, value)
        if key == "prompt_budget":
            _agents.injection.warn_of_cap(self._workspace, stored)
        return stored

    @recovering
    def unset_setting(self, key: str) -> Any:
        """Return a setting to its default, which is the result."""
        return settings.unset(self._workspace.home, key)

    @recovering
    def setup_semantic(self) -> int:
        """Download the models for search by meaning, let them read every entry, and count those."""
        return semantic.setup.setup(self._workspace)

    @recovering
    def remove_semantic(self) -> None:
        """Delete those models, and what they made."""
        semantic.setup.remove(self._workspace)

    @recovering
    def doctor(self, *, fix: bool = False, model: bool = False) -> list[Check]:
        """Check the store and each connected agent. `fix` repairs what can be repaired.

        With `model`, it also makes one tiny request to the writers' model.
        """
        return _health.doctor.doctor(self._workspace, fix, model)

    @recovering
    def usage(self, since: str | None = None) -> Usage:
        """What memory cost on this machine, and what it did. By default, in the last 30 days."""
        return _health.usage.usage(self._workspace, since)

    @recovering
    def gc(self, *, dry_run: bool = False) -> Upkeep:
        """Pack every scope, and delete the sessions idle for longer than `gc.session_days`."""
        return _health.gc.gc(self._workspace, dry_run)


def _several(given: str | Sequence[str]) -> tuple[str, ...]:
    return (given,) if isinstance(given, str) else tuple(given)


def workspace_of(memory: Memory) -> Workspace:
    """For `_browse` and `_toolbox`, which add to `Memory` without adding to what it promises."""
    return memory._workspace  # noqa: SLF001
