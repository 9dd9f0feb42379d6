"""The text that an agent is given of a project other than the one that it began in."""

from __future__ import annotations

from collections.abc import Collection

from gitmem import _agents
from gitmem._agents import injection
from gitmem._agents.inert import inert
from gitmem._agents.memory_map import size
from gitmem._agents.recall import Found, Reader
from gitmem._agents.visits import Visit, mark_of
from gitmem._home import given, kinds
from gitmem._home.given import EntryKey
from gitmem._workspace import Workspace
from gitmem.records import Injection

_OPENING = (
    "<gitmem-memory>\nYou have touched a file of {name}, in {root}. These notes hold for its files "
    "alone. Read more with `memory_read` and the scope {scope}, or with `memory` and the scope_id "
    "{id}. `memory_store` does not write there, but to the project that you began in.\n"
)
_LABEL = "<gitmem-reminder>The next notes are for {name}, in {root}.</gitmem-reminder>"
_SHARE = 0.5
"""Of the usual room, since the agent may only be passing through."""
_LEAST_ROOM = 1500
_RECALL_ROOM = 2700


def tell(workspace: Workspace, visit: Visit, found: Found, reader: Reader, room: int) -> Injection:
    """Its start if that is due, and then what was found. What finds no room comes next time."""
    names = _names(workspace, visit)
    start = injection.Composed(Injection(text=""))
    for_start = room - _RECALL_ROOM
    if visit.is_first and for_start >= _LEAST_ROOM:
        start = _start(workspace, visit, reader, _OPENING.format(**names), for_start)
    found = without(found, start.entries)
    if not found or room - size(start.record.text) < _RECALL_ROOM:
        return start.record
    recalled = _agents.recalled.give(workspace, found, reader)
    if not recalled.text:
        return start.record
    label = Injection(text=_LABEL.format(**names))
    return joined(start.record if start.record.text else label, recalled)


def joined(*some: Injection) -> Injection:
    return Injection(
        text="\n".join(each.text for each in some if each.text),
        included=sum(each.included for each in some),
        left_out=sum(each.left_out for each in some),
    )


def _names(workspace: Workspace, visit: Visit) -> dict[str, str]:
    scope = workspace.project_of(visit.scopes[0])
    name, root = inert(workspace.name_of(scope)), inert(visit.root)
    return {"name": name, "root": root, "scope": scope.name, "id": scope.id}


def _start(
    workspace: Workspace, visit: Visit, reader: Reader, opening: str, room: int
) -> injection.Composed:
    share = int(injection.usual_room(workspace, reader.client) * _SHARE)
    room = min(room, max(share, _LEAST_ROOM))
    scopes = [scope for scope in visit.scopes if scope.kind is not kinds.GLOBAL]
    stock = injection.take_stock(workspace, scopes, reader.client, reader.situation, capture=False)
    start = injection.compose(stock, room, opening, "", is_subagent=bool(reader.agent))
    nothing = injection.Composed(Injection(text=""))
    # Tools run in parallel, and so do their hooks: only one may find the project new.
    with given.changing(workspace.home, reader.session, reader.timeout) as record:
        if mark_of(visit.project) in record.has(reader.agent):
            return nothing
        record.see(reader.agent, [mark_of(visit.project)])
        record.add(reader.agent, "file", start.entries)
        record.hold(reader.agent, _agents.delivery.versions_of(start.items))
    return start if any(source.is_stored for source in stock.sources) else nothing


def without(found: Found, entries: Collection[EntryKey]) -> Found:
    """A preview keeps no record, which would otherwise see to this."""
    had = set(entries)
    return [
        each
        for each in found
        if not had.issuperset((each.scope, p.id) for p in each.passage.entries())
    ]
