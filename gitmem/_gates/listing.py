"""Gates as people are shown them: each with its rule, and with how often it fired here."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import UTC, datetime

from gitmem import records
from gitmem._entries import gates
from gitmem._entries.gates import Gate
from gitmem._gates import rules
from gitmem._home import given, kinds
from gitmem._home.scope import Scope
from gitmem._projects.registry import Registry
from gitmem._view.contents import Contents
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Blame, Entry, Firing

_MOST_FIRINGS = 10


def record(entry: Entry, gate: Gate, *, is_armed: bool) -> records.Gate:
    commands, writes, needs, asks = gate
    return records.Gate(
        entry=entry, armed=is_armed, commands=commands, writes=writes, needs=needs, ask=asks
    )


def every(workspace: Workspace) -> list[records.Gate]:
    """Those that hold for an agent in this scope, and then those that are proposed."""
    scopes = [each for each in workspace.agent_scopes() if each.kind.is_lasting]
    workspace.capture_all(scopes)
    armed = [gate for scope in scopes for gate in armed_in(workspace, scope)]
    return [*armed, *(gate for scope in scopes for gate in proposed_in(scope))]


def armed_in(workspace: Workspace, scope: Scope) -> list[records.Gate]:
    """With those that stop nothing, since they cannot be read or their rule has lapsed."""
    contents = Contents(scope).refresh()
    entries = [each for each in _entries(contents, contents.files) if each.gate]
    found = [_of_entry(each, contents.lapsed.get(each.id)) for each in entries]
    return _with_firings(workspace, scope, found)


def proposed_in(scope: Scope) -> list[records.Gate]:
    """What an agent or a writer proposes comes first. A team's gates are nobody's to be asked."""
    every = [] if scope.kind.is_of_team else rules.of(scope)
    wanted = {rule.id: rule for rule in every if rule.standing == "proposed"}
    if not wanted:
        return []
    entries = _entries(Contents(scope).refresh(), {rule.file for rule in wanted.values()})
    found = [record(e, wanted[e.id].gate, is_armed=False) for e in entries if e.id in wanted]
    return sorted(found, key=lambda each: not each.entry.proposed_gate)


def _entries(contents: Contents, files: Collection[str]) -> Iterator[Entry]:
    for path in (each for each in contents.files if each in files):
        scope = contents.scope.for_people.name
        yield from (passage.entry(part, scope) for passage, part in contents.rules(path))


def _of_entry(entry: Entry, lapsed: str | None) -> records.Gate:
    try:
        found = record(entry, gates.read(entry.gate or ""), is_armed=True)
    except InvalidInput as error:
        return replace(record(entry, Gate(), is_armed=True), problem=error.message)
    return replace(found, problem=f"its rule is not in force: {lapsed}") if lapsed else found


def _with_firings(
    workspace: Workspace, scope: Scope, found: Sequence[records.Gate]
) -> list[records.Gate]:
    ids = Registry(workspace.home).aliases(scope.id) if scope.kind is kinds.PROJECT else []
    names = {scope.for_agents.name, *(f"project:{id}" for id in ids)}
    by_id = defaultdict[str, list[Firing]](list)
    every = given.firings(workspace.home) if found else ()
    for session, fired in reversed(sorted(every, key=lambda each: each[1].time)):  # noqa: C413
        if fired.scope in names:
            time = datetime.fromtimestamp(fired.time, UTC).astimezone().isoformat()
            firing = Firing(session=session, time=time, what=fired.what, outcome=fired.outcome)
            by_id[fired.id].append(firing)
    return [_fired(gate, by_id[gate.entry.id]) for gate in found]


def _fired(gate: records.Gate, firings: Sequence[Firing]) -> records.Gate:
    conversations = tuple(dict.fromkeys(each.session for each in firings))
    latest = tuple(firings[:_MOST_FIRINGS])
    return replace(gate, fired=len(firings), conversations=conversations, firings=latest)


def with_gate(workspace: Workspace, life: list[Blame]) -> list[Blame]:
    """An entry's life, with its gate on the newest step. One that was lifted keeps its record."""
    if not any(step.entry.gate for step in life):
        return life
    scope, latest = workspace.scope, life[0].entry
    found = [gate for gate in armed_in(workspace, scope) if gate.entry.id == latest.id]
    if not found:
        last = next(step.entry for step in life if step.entry.gate)
        lifted = replace(_of_entry(last, None), entry=latest, armed=False)
        found = _with_firings(workspace, scope, [lifted])
    return [replace(life[0], gate=found[0]), *life[1:]]
