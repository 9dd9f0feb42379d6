"""What a hook injects: the start or, for an agent that has had one, only what has changed since."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from gitmem._agents import missing_rules
from gitmem._agents.inert import inert
from gitmem._agents.injection import Composed, inject, usual_room
from gitmem._agents.memory_map import size
from gitmem._agents.page import Item, Page
from gitmem._clients.client import Client, Situation
from gitmem._entries.passages import LEAD_IN, Passage
from gitmem._home import trace
from gitmem._home.given import EntryKey, Given, Version
from gitmem._home.scope import Scope
from gitmem._projects.agent_scopes import agent_scopes
from gitmem._view.contents import Contents
from gitmem._workspace import Workspace
from gitmem.errors import StoreError

_OPENING = "<gitmem-memory>\nAn update to the notes that you were given earlier.\n"
_CLOSING = "</gitmem-memory>"
_WITHDRAWN = "\n# No longer in memory, so do not rely on these\n"
_MORE = "[and {:,} more; check a note with the `memory` tool before you rely on it]\n"
_WITHDRAWN_SHARE = 0.3
_LONGEST_QUOTE = 200


class Delivery(NamedTuple):
    text: str
    entries: Sequence[EntryKey]
    versions: Sequence[Version]
    withholds: bool
    """Whether it leaves something to the client's own instructions."""
    withdrawn: Sequence[Version] | None = None
    """None for a whole start."""
    names_work: bool = False

    def record(self, record: Given, agent: str) -> None:
        if self.withdrawn is None:
            record.start(agent)
        else:
            record.withdraw(self.withdrawn)
        record.add(agent, "start", self.entries)
        record.hold(agent, self.versions)


def compose(
    workspace: Workspace, client: Client, situation: Situation, earlier: Given | None
) -> Delivery:
    """`earlier` is the conversation's record, if the agent still has what that lists."""
    start = inject(workspace, None, client, situation)
    withholds = start.leaves_to_client
    if not earlier or earlier.versions is None:
        given = versions_of(start.items)
        return Delivery(start.record.text, start.entries, given, withholds, None, start.names_work)
    held = earlier.held()
    known = {each.note for each in held}
    memory = [*(source.contents for source in start.sources), *_visited(workspace, start, held)]
    standing = {note for contents in memory for note in contents.in_force(known)}
    withdrawn = [each for each in held if each.note not in standing]
    room = usual_room(workspace, client)
    warning = _warning(workspace, withdrawn, int(room * _WITHDRAWN_SHARE)) if withdrawn else ""
    new = (item for item in start.items if any(v.note not in known for v in versions_of([item])))
    page = Page()
    for_notice = missing_rules.room_for_notice(room)
    page.fill(new, room - size(_OPENING + warning + _CLOSING) - for_notice)
    body = warning + page.text(counts_missing=False)
    if body:
        body += missing_rules.notice(_rules_not_had(start, known, page), for_notice)
    versions = versions_of(page.items.values())
    entries = [(each.scope, each.id) for each in versions]
    text = _OPENING + body + _CLOSING if body else ""
    return Delivery(text, entries, versions, withholds, withdrawn)


def _visited(workspace: Workspace, start: Composed, held: list[Version]) -> Iterator[Contents]:
    """The other projects of which the agent was given notes, when it touched their files."""
    own = {source.scope for source in start.sources}
    others = {Scope(workspace.home, name) for name in {each.scope for each in held}} - own
    projects = {scope.id for scope in others if scope.kind.is_by_project}
    for scope in {each for id in projects for each in agent_scopes(workspace.home, id)} - own:
        yield Contents(scope).refresh()


def _rules_not_had(start: Composed, known: set[str], update: Page) -> missing_rules.Missing:
    lasting = [source for source in start.sources if source.scope.kind.is_lasting]
    missing = missing_rules.of_all(lasting, update.items.values())
    shown = {(item.source, part.id) for item in update.items.values() for part in item.rules}
    for source, path in list(missing):
        if source.contents.holds_any(path, known):
            rules = (part for item in source.items(path) for part in item.rules)
            had = [p for p in rules if p.note in known and (source, p.id) not in shown]
            missing[source, path] -= len(had)
    return +missing


def versions(scope: Scope, passage: Passage, ids: Collection[str]) -> list[Version]:
    """Of those entries of a passage that were given."""
    head = (scope.head() or "")[:16]
    parts = (part for part in passage.entries() if part.id in ids and part.bullet != LEAD_IN)
    return [Version(scope.name, part.id, part.note, head) for part in parts]


def versions_of(items: Iterable[Item]) -> list[Version]:
    """A session's own notes are left out. They only say what happened in it."""
    lasting = (item for item in items if item.source.scope.kind.is_lasting)
    return [v for item in lasting for v in versions(item.source.scope, item.passage, item.ids)]


def _warning(workspace: Workspace, withdrawn: list[Version], room: int) -> str:
    text, quotes = "", list(_quotes(workspace, withdrawn))
    for number, quote in enumerate(quotes):
        if size(text + quote) > room:
            return _WITHDRAWN + text + _MORE.format(len(quotes) - number)
        text += quote
    return _WITHDRAWN + text if text else ""


def _quotes(workspace: Workspace, withdrawn: list[Version]) -> Iterator[str]:
    """Each in the words that the agent was given. After a purge those are not to be had."""

    def origin(version: Version) -> tuple[str, str]:
        return version.scope, version.revision

    scrubber = workspace.scrubber(personal=True)
    for (name, revision), some in groupby(sorted(withdrawn, key=origin), origin):
        ids, scope = {each.id for each in some}, Scope(workspace.home, name)
        with (
            trace.tolerating("reading what an agent was given", StoreError, ValueError),
            workspace.reading(scope, capture=False) as history,
        ):
            repository = history.repository
            earlier = repository.snapshot(repository.find_commit(revision))
            for entry in (n.record(name) for n in earlier.having(ids).entries if n.id in ids):
                words = " ".join(scrubber.clean(" ".join([*entry.lead_ins, entry.text])).split())
                yield inert(f"- {words[:_LONGEST_QUOTE]}{'…' if words[_LONGEST_QUOTE:] else ''}\n")
