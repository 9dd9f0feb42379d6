"""The record of which entries each conversation was given. It never leaves this machine.

It holds ids and, where a gate fired, the command or the file that was stopped.
"""

import os
import time
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal, NamedTuple

from gitmem._home import state
from gitmem._home.home import Home

EntryKey = tuple[str, str]
"""An entry's scope and id."""


class Version(NamedTuple):
    """An entry as an agent was given it. `note` changes with its words, place or conditions."""

    scope: str
    id: str
    note: str
    revision: str


class Fired(NamedTuple):
    scope: str
    id: str
    time: int
    outcome: Literal["denied", "asked"]
    what: str


class Given:
    """One conversation's record. An `agent` is a subagent's id, or "" for the main agent."""

    def __init__(self, home: Home, session: str | None) -> None:
        kept = state.GIVEN.read(home, session) if session else {}
        self.in_context: dict[str, Any] = kept.get("in_context", {})
        """For each agent, the entries that it has seen since its context was last compacted."""
        self.uses: dict[str, Any] = kept.get("uses", {})
        """Under "SCOPE ID": for each way in which it was given, the last time."""
        versions = kept.get("versions")
        self.versions: dict[str, Any] | None = versions if isinstance(versions, dict) else None
        """Under "SCOPE ID": the `Version` that the main agent has. None until it has its start."""
        fired = kept.get("fired")
        rows = fired if isinstance(fired, list) else ()
        self.fired = [Fired(*row) for row in rows if _is_firing(row)]

    def has(self, agent: str) -> set[EntryKey]:
        """Two scopes may hold different words under one id."""
        keys = self.in_context.get(agent)
        parts = (key.rpartition("/") for key in (keys.split() if isinstance(keys, str) else ()))
        return {(scope, id) for scope, _, id in parts}

    def _keep(self, agent: str, entries: Iterable[EntryKey]) -> None:
        self.in_context[agent] = " ".join(sorted(map("/".join, entries)))

    def clear_context(self, agent: str) -> None:
        self.in_context.pop(agent, None)

    def start(self, agent: str) -> None:
        self.clear_context(agent)
        if not agent:
            self.versions = {}

    def held(self) -> list[Version]:
        rows = (f"{key} {value}".split() for key, value in (self.versions or {}).items())
        return [Version(*row) for row in rows if len(row) == len(Version._fields)]

    def hold(self, agent: str, versions: Iterable[Version]) -> None:
        if not agent and self.versions is not None:
            self.versions |= {f"{v.scope} {v.id}": f"{v.note} {v.revision}" for v in versions}

    def withdraw(self, versions: Collection[Version]) -> None:
        """The main agent has been told that these no longer hold."""
        self._keep("", self.has("") - {(each.scope, each.id) for each in versions})
        for each in versions:
            (self.versions or {}).pop(f"{each.scope} {each.id}", None)

    def see(self, agent: str, entries: Iterable[EntryKey]) -> None:
        self._keep(agent, self.has(agent).union(entries))

    def forget(self, ids: Collection[str]) -> None:
        self.uses = {key: v for key, v in self.uses.items() if key.partition(" ")[2] not in ids}
        self.fired = [each for each in self.fired if each.id not in ids]
        self.withdraw([each for each in self.held() if each.id in ids])
        for agent in self.in_context:
            self._keep(agent, (each for each in self.has(agent) if each[1] not in ids))

    def add(self, agent: str | None, how: str, entries: Collection[EntryKey]) -> None:
        """`how` is `start`, `prompt`, `file`, `command`, `again`, `search` or `read`."""
        if agent is not None:
            self.see(agent, entries)
        for key in map(" ".join, entries):
            self.uses[key] = {**_times(self.uses.get(key)), how: int(time.time())}

    def last(self, how: str, entry: EntryKey) -> int:
        """When it was last given in that way, or 0."""
        return _times(self.uses.get(" ".join(entry))).get(how, 0)


def _is_firing(row: object) -> bool:
    match row:
        case [str(), str(), int(when), "denied" | "asked", str()]:
            return 0 < when < 1 << 36
    return False


def _times(value: object) -> dict[str, int]:
    pairs = value.items() if isinstance(value, dict) else ()
    return {how: when for how, when in pairs if isinstance(when, int) and 0 < when < 1 << 36}


@contextmanager
def changing(home: Home, session: str | None, timeout: float = 10) -> Iterator[Given]:
    """Without a session, the record is empty and is not kept."""
    if not session:
        yield Given(home, None)
        return
    home.create()
    with state.GIVEN.locked(home, timeout):
        yield (record := Given(home, session))
        state.GIVEN.write(home, vars(record), session)


def uses(home: Home, scopes: Collection[str]) -> dict[str, dict[str, dict[str, int]]]:
    """By id and then by conversation, each way in which an entry was given, with the last time."""
    found: dict[str, dict[str, dict[str, int]]] = {}
    for session in state.GIVEN.keys(home):
        for key, value in Given(home, session).uses.items():
            scope, _, id = key.partition(" ")
            if scope in scopes and (times := _times(value)):
                found.setdefault(id, {})[session] = times
    return found


def firings(home: Home) -> Iterator[tuple[str, Fired]]:
    """Each after its conversation."""
    for session in state.GIVEN.keys(home):
        yield from ((session, each) for each in Given(home, session).fired)


def forget(home: Home, ids: Collection[str]) -> None:
    """An id is a hash of its entry's text, so a purge leaves none behind."""
    if ids:
        for session in state.GIVEN.keys(home):
            with changing(home, session) as record:
                record.forget(ids)


def prune(home: Home, before: float) -> None:
    for session in state.GIVEN.keys(home):
        with suppress(FileNotFoundError):
            if os.path.getmtime(state.GIVEN.path(home, session)) < before:
                state.GIVEN.remove(home, session)
