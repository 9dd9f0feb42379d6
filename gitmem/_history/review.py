"""What a person has not seen, in groups that can each be rolled back as one."""

from __future__ import annotations

import shlex
import time
from collections.abc import Collection, Container, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from gitmem import _clients, _entries, _history, _store
from gitmem._history import seen
from gitmem._history.seen import Seen
from gitmem._home import conversations, trace
from gitmem._home.scope import Scope, is_id, scopes
from gitmem._projects.agent_scopes import team_of
from gitmem._short import short_id, short_rev
from gitmem._workspace import Workspace
from gitmem.errors import StoreError
from gitmem.records import Change, Review

if TYPE_CHECKING:
    from gitmem._entries.diff import Delta
    from gitmem._history.effects import Effect
    from gitmem._store.history import Commit, History

_LONGEST_TITLE = 80
_MOST_LISTED = 3
_MOST_PLAIN = 8
"""How many of a group's plain changes are shown before the rest of them is folded."""


class _Part(NamedTuple):
    """A group's revisions in one scope, newest first, and what is new of their effects."""

    history: History
    commits: list[Commit]
    effects: list[Effect]


class News:
    """The revisions that are new in some scopes, by default in all."""

    def __init__(
        self, workspace: Workspace, among: Iterable[Scope] | None = None, *, capture: bool = True
    ) -> None:
        self._workspace = workspace
        self._seen = Seen(workspace.home)
        among = scopes(workspace.home) if among is None else among
        self._histories = list(self._with_news(among, capture))

    def _with_news(self, among: Iterable[Scope], capture: bool) -> Iterator[History]:
        workspace = self._workspace
        for scope in filter(_reaches_agents, among):
            try:
                if capture and scope.kind.is_lasting:
                    workspace.try_capture(scope)
                if not self._seen.is_current(scope):
                    with workspace.reading(scope, capture=False) as history:
                        history.commit(str(history.head))
                        yield history
            except StoreError as error:
                if workspace.may_repair(error):
                    raise
                workspace.warn(f"{workspace.name_of(scope)} was left out: {error.message}")

    def count(self) -> int:
        return sum(len(self._seen.unseen(history)) for history in self._histories)

    def mark_seen(self, revs: Collection[str], but: Collection[str] = ()) -> None:
        if self._histories:
            with seen.changing(self._workspace.home) as record:
                for history in self._histories:
                    record.add(history, set(revs), set(but))

    def groups(self, limit: int | None = None, only: Container[str] | None = None) -> list[Review]:
        """Those that weaken a rule come first, and then the latest.

        `limit` keeps the latest few, and spares the work of reading the others. `only` leaves out
        all but those revisions.
        """
        groups = [
            [self._part(history, commits) for history, commits in group.items()]
            for group in self._grouped(only)[:limit]
        ]
        effects: dict[History, list[Effect]] = {history: [] for history in self._histories}
        for part in (part for group in groups for part in group):
            effects[part.history] += part.effects
        fates = {h: _history.fates.Fates(self._workspace, h, its) for h, its in effects.items()}
        found = [
            self._review(group, [c for p in group for c in fates[p.history].changes(p.effects)])
            for group in groups
        ]
        return sorted(found, key=lambda each: not each.rules)

    def _grouped(self, only: Container[str] | None) -> list[dict[History, list[Commit]]]:
        """The latest first."""
        groups: dict[object, dict[History, list[Commit]]] = {}
        for history in self._histories:
            for commit in self._seen.unseen(history):
                if only is None or commit.id in only:
                    group = groups.setdefault(_group_key(commit), {})
                    group.setdefault(history, []).append(commit)
        return sorted(groups.values(), key=lambda its: -max(h.clock(c[0]) for h, c in its.items()))

    def _part(self, history: History, commits: list[Commit]) -> _Part:
        left = {commit.id: self._seen.left(commit) for commit in commits}

        def is_new(effect: Effect) -> bool:
            ids = left[effect.last.id]
            return ids is None or effect.delta.node.id in ids

        def is_alone(effect: Effect) -> bool:
            """If another machine made the same change meanwhile, its reversal is news."""
            since = (c for c in history.walk(without=effect.first.id) if c.id not in left)
            return all(effect.delta.node.id not in op.ids for c in since for op in c.operations)

        found = _history.effects.on_agents(commits, _effects_of, is_alone)
        return _Part(history, commits, list(filter(is_new, found)))

    def _review(self, group: list[_Part], found: list[Change]) -> Review:
        weighing = _entries.weighing
        standing = [each for each in found if not weighing.is_gone(each)]
        standing.sort(key=weighing.rank)
        # What stays new is an operation of one commit, so a sum of several cannot be folded.
        sums = {e.delta.node.id for part in group for e in part.effects if e.first is not e.last}
        plain = [each.id for each in standing if weighing.is_plain(each) and each.id not in sums]
        clocks = {commit: part.history.clock(commit) for part in group for commit in part.commits}
        commits = sorted(clocks, key=lambda commit: (-clocks[commit], commit.id))
        conversation = commits[0].trailers.get("Session")
        return Review(
            title=(conversation and intent(self._workspace, conversation)) or _title(group),
            conversation=conversation,
            agent=commits[0].trailers.get("Agent"),
            revisions=tuple(commit.record() for commit in commits),
            changes=tuple(standing),
            rules=tuple(each.id for each in standing if weighing.weakens_a_rule(each)),
            gone=tuple(filter(weighing.is_gone, found)),
            folded=tuple(plain[_MOST_PLAIN:]),
            notes=tuple(self._notes(group, standing)),
            commands=tuple(self._commands(group, conversation)),
        )

    def _notes(self, group: list[_Part], standing: Sequence[Change]) -> Iterator[str]:
        ids = {each.id for each in standing}
        for part in group:
            for delta, _, commit in part.effects:
                if delta.node.id in ids and delta.cause is None and "Again" in commit.trailers:
                    name, by = short_id(delta.node.id), short_rev(commit.trailers["Again"])
                    yield f"{name} stores again what a person took out in {by}."
            state = part.history.state()
            for path in dict.fromkeys(e.delta.node.path for e in part.effects if not e.delta.after):
                if path in state.files and not state.document(path):
                    yield f"{path} cannot be read any more, so agents get none of it."
        if "Purge" in group[0].commits[0].trailers:
            yield "Agents no longer get what it erased. That cannot be shown, or brought back."
        if any(self._seen.left(commit) is not None for part in group for commit in part.commits):
            yield "You have seen the rest of these revisions, which an undo covers too."
        for entry in (each.fate.now[0] for each in standing if each.fate and each.fate.now):
            if entry.proposed:
                id, flag = short_id(entry.id), self._flag(entry.scope)
                yield f"The agent proposes to share {id} with the team: gitmem share {id}{flag}"

    def _flag(self, scope: str) -> str:
        return self._workspace.flag(Scope(self._workspace.home, scope))

    def _commands(self, group: list[_Part], conversation: str | None) -> Iterator[str]:
        """What rolls back this group and nothing else, even if its conversation goes on."""
        if conversation:
            is_uuid = len(conversation) == 36 and conversation.count("-") == 4
            # A UUID's first digits tell it apart, unless they are a time, as in version 7.
            shown = conversation[:8] if is_uuid and conversation[14] == "4" else conversation
            names = " ".join(_names(part.commits) for part in group)
            yield f"gitmem rollback --conversation {shlex.quote(shown)} {names}"
            return
        for history, commits, _ in group:
            scope = history.repository.scope
            if commits[0].is_merge or commits[0].is_empty:
                continue
            if scope.kind.is_of_team:
                flag = self._workspace.flag(self._workspace.project_of(scope))
                yield f"gitmem team undo {' '.join(short_rev(c.id) for c in commits)}{flag}"
            else:
                yield f"gitmem rollback {_names(commits)}{self._flag(scope.name)}"


def _names(commits: Sequence[Commit]) -> str:
    names = [short_rev(commit.id) for commit in commits]
    is_run = all(a.parents == [b.id] for a, b in pairwise(commits))
    if is_run and len(commits) > _MOST_LISTED:
        return f"{short_rev(commits[-1].parent or '')}..{names[0]}"
    return " ".join(names)


def _reaches_agents(scope: Scope) -> bool:
    """A team's changes wait until they are accepted, whether they were seen or not."""
    return scope.kind.agents_read and not (
        scope.kind.is_of_team and not team_of(scope.home, scope.id)
    )


def _group_key(commit: Commit) -> object:
    """A conversation, a run, a purge, or else what one person did in one way on one day."""
    trailers, day = commit.trailers, (commit.time - time.timezone) // 86400
    scope, how = commit.repository.scope.name, (commit.kind, commit.is_merge, trailers.get("Via"))
    alike = scope, how, commit.machine, commit.author_and_address, day
    return trailers.get("Purge") or trailers.get("Session") or trailers.get("Run") or alike


def _effects_of(commit: Commit) -> list[Delta]:
    return _history.merges.own_effects(commit) if commit.is_merge else commit.effects()


def _title(group: list[_Part]) -> str:
    commits = [commit for part in group for commit in part.commits]
    if commits[0].is_merge:
        return "A sync combined changes from two places"
    if commits[0].trailers.get("Via") == _store.message.UNASKED:
        return "Teammates' changes, accepted unasked since team.review is never"
    deltas = [e.delta for part in group for e in part.effects if e.delta.cause is None]
    if len(commits) == 1 or not deltas:
        return commits[0].record().summary
    return _store.summary.summarise(deltas, ())


def mark_unseen(workspace: Workspace, revs: Collection[str]) -> None:
    with seen.changing(workspace.home) as record:
        for scope in scopes(workspace.home):
            with workspace.reading(scope, capture=False) as history:
                for rev in revs if history.head else ():
                    if _store.lookup.is_full_id(rev) and history.repository.has(rev):
                        record.remove(history.commit(rev))


def intent(workspace: Workspace, conversation: str) -> str | None:
    """What a conversation was for: its checkpoint's intent, or else the user's first words."""
    if not is_id(conversation):
        return None
    with trace.tolerating("reading a conversation's intent", StoreError, OSError):
        with workspace.reading(
            Scope.of_session(workspace.home, conversation), capture=False
        ) as past:
            for entry in past.state().entries(["checkpoint.md"]):
                if entry.section[-1:] == ("Intent",):
                    return _store.message.one_line(entry.text, _LONGEST_TITLE)
        if transcript := conversations.transcript(conversations.read(workspace.home, conversation)):
            turns = _clients.turns.Reader(transcript, scrub=workspace.scrubber().for_model().clean)
            if said := next((turn.text for turn in turns if turn.role == "user"), None):
                return _store.message.one_line(said, _LONGEST_TITLE)
    return None
