"""What memory cost over a period, and what it did."""

import time
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date, datetime
from typing import Any, NamedTuple, get_args

from gitmem._entries import times
from gitmem._entries.limits import BYTES_PER_TOKEN
from gitmem._entries.passages import LEAD_IN, Part, Passage
from gitmem._home import given, kinds, ledger, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects.registry import Registry
from gitmem._store import paths
from gitmem._view.contents import Contents
from gitmem._workspace import Workspace
from gitmem._writers import run_log
from gitmem.errors import InvalidInput
from gitmem.records import Entry, GateUsage, GivenKind, GivenUsage, Usage, WriterUsage

_USUAL_PERIOD = "30 days ago"
_AGENTS = "agents"
"""In a day's tokens, it stands beside the writers for the text that agents were given."""
_RECALLS = ("prompt", "file", "command")
_FEW_UNUSED = 5
_MOST_IN_A_ROW = 1 << 40

Days = Mapping[date, Mapping[str, int]]
"""Each day's tokens, by writer."""


class _Asker(NamedTuple):
    writer: str
    backend: str | None
    model: str | None


class _Note(NamedTuple):
    scope: Scope
    passage: Passage
    part: Part

    @property
    def key(self) -> given.EntryKey:
        return self.scope.name, self.part.id

    def entry(self) -> Entry:
        return self.passage.entry(self.part, self.scope.for_people.name)


def usage(workspace: Workspace, since: str | None) -> Usage:
    return with_days(workspace, since)[0]


def with_days(workspace: Workspace, since: str | None) -> tuple[Usage, Days]:
    home, start = workspace.home, _start(since)
    costs = _Costs(home, int(start.timestamp()))
    scopes = [each for each in workspace.agent_scopes() if each.kind.is_lasting]
    for scope in scopes:
        workspace.try_capture(scope)
    contents = {scope.name: Contents(scope).refresh() for scope in scopes}
    used, firings = _uses(home, scopes)
    notes = [note for each in contents.values() for note in _in_force(each)]
    unused = _oldest_first(workspace, _unused(notes, used))
    texts = costs.given()
    found = Usage(
        since=start.isoformat(timespec="seconds"),
        writers=costs.writers(),
        given=texts,
        recalls=sum(each.times for each in texts if each.kind in _RECALLS),
        gates=_gates(contents, firings, int(start.timestamp())),
        conversations=len(state.GIVEN.keys(home)),
        notes=len(notes),
        unused=tuple(note.part.id for note in unused),
        oldest_unused=tuple(note.entry() for note in unused[:_FEW_UNUSED]),
    )
    return found, costs.days()


def _start(since: str | None) -> datetime:
    text = _USUAL_PERIOD if since is None else since
    moment = times.required(text)
    if moment.timestamp() > time.time():
        raise InvalidInput(f'"{text[:80]}" is in the future', 'use a time such as "7 days ago"')
    return moment


class _Costs:
    """The ledger's sums, with the runs that it does not know, such as an earlier release's."""

    def __init__(self, home: Home, since: int) -> None:
        self._asked = defaultdict[_Asker, Counter[str]](Counter)
        self._times, self._bytes = Counter[str](), Counter[str]()
        self._tokens_by_day = defaultdict[date, Counter[str]](Counter)
        self._bytes_by_day = Counter[date]()
        self._runs: set[str] = set()
        for row in ledger.rows(home, since):
            self._add_row(row)
        for record in run_log.records(home):
            if since <= record.started <= time.time() and record.run not in self._runs:
                self._add_run(record)

    def _add_row(self, row: dict[str, Any]) -> None:
        match row:
            case {"given": dict(sizes)}:
                self._add_given(row["time"], sizes)
            case {"run": str(run), "writer": str(writer), "tokens": None | [_, _] as tokens}:
                read, written = tokens or (0, 0)
                if _is_count(read) and _is_count(written):
                    asker = _Asker(writer, _name(row.get("backend")), _name(row.get("model")))
                    self._runs.add(run)
                    self._add_requests(row["time"], asker, 1, read, written)
                    self._asked[asker]["failed"] += tokens is None
                    self._asked[asker]["in_dry_runs"] += row.get("dry_run") is True

    def _add_given(self, when: int, sizes: dict[str, Any]) -> None:
        for kind, size in sizes.items():
            if kind in get_args(GivenKind) and _is_count(size):
                self._times[kind] += 1
                self._bytes[kind] += size
                self._bytes_by_day[date.fromtimestamp(when)] += size

    def _add_run(self, record: run_log.RunRecord) -> None:
        """A release kept a run's tokens, but not how many requests they took."""
        numbers = record.requests, record.input_tokens, record.output_tokens
        if all(map(_is_count, numbers)) and any(numbers) and record.status != "running":
            writer = str(record.writer or record.kind)
            asker = _Asker(writer, _name(record.backend), _name(record.model))
            self._add_requests(record.started, asker, record.requests or 1, *numbers[1:])

    def _add_requests(
        self, when: float, asker: _Asker, number: int, read: int, written: int
    ) -> None:
        self._asked[asker].update(requests=number, input_tokens=read, output_tokens=written)
        self._tokens_by_day[date.fromtimestamp(when)][asker.writer] += read + written

    def writers(self) -> tuple[WriterUsage, ...]:
        found = (
            WriterUsage(writer=writer, backend=backend, model=model, **sums)
            for (writer, backend, model), sums in self._asked.items()
        )
        return tuple(sorted(found, key=lambda each: -each.input_tokens - each.output_tokens))

    def given(self) -> tuple[GivenUsage, ...]:
        return tuple(
            GivenUsage(
                kind=kind,
                times=self._times[kind],
                bytes=self._bytes[kind],
                estimated_tokens=_tokens(self._bytes[kind]),
            )
            for kind in get_args(GivenKind)
            if self._times[kind]
        )

    def days(self) -> Days:
        found = {day: dict(tokens) for day, tokens in self._tokens_by_day.items()}
        for day, size in self._bytes_by_day.items():
            found.setdefault(day, {})[_AGENTS] = _tokens(size)
        return found


def _is_count(value: object) -> bool:
    return type(value) is int and 0 <= value < _MOST_IN_A_ROW


def _name(value: object) -> str | None:
    return value if isinstance(value, str) else None


def _tokens(size: int) -> int:
    return round(size / BYTES_PER_TOKEN)


def _uses(home: Home, scopes: Sequence[Scope]) -> tuple[set[given.EntryKey], list[given.Fired]]:
    """What was given and what fired, each under the name that its scope has now."""
    used: set[given.EntryKey] = set()
    now: dict[str, str] = {}
    for scope in scopes:
        ids = Registry(home).aliases(scope.id) if scope.kind is kinds.PROJECT else []
        names = {scope.name, *(f"project:{id}" for id in ids)}
        now |= dict.fromkeys(names, scope.name)
        used.update((scope.name, id) for id in given.uses(home, names))
    every = (fired for _, fired in given.firings(home))
    firings = [each._replace(scope=now[each.scope]) for each in every if each.scope in now]
    return used | {(each.scope, each.id) for each in firings}, firings


def _gates(
    contents: Mapping[str, Contents], firings: Sequence[given.Fired], since: int
) -> tuple[GateUsage, ...]:
    counts = Counter((each.scope, each.id) for each in firings if each.time >= since)
    return tuple(_gate(contents[scope], id, fired) for (scope, id), fired in counts.most_common())


def _gate(contents: Contents, id: str, fired: int) -> GateUsage:
    passage = contents.find(id)
    parts = (*passage.lead, *passage.parts) if passage else ()
    text = next((part.text for part in parts if part.id == id), None)
    return GateUsage(id=id, scope=contents.scope.for_people.name, text=text, fired=fired)


def _in_force(contents: Contents) -> Iterator[_Note]:
    """A skill is installed and never given, and a lead-in says nothing by itself."""
    files = (path for path in contents.files if not paths.is_artifact(path))
    passages = (each.in_force() for path in files for each in contents.passages(path))
    for passage in filter(None, passages):
        parts = (part for part in passage.entries() if part.bullet != LEAD_IN)
        yield from (_Note(contents.scope, passage, part) for part in parts)


def _unused(notes: Sequence[_Note], used: set[given.EntryKey]) -> list[_Note]:
    """A note that stands in two places is given from one of them."""
    said = {note.part.note for note in notes if note.key in used} - {""}
    return [note for note in notes if note.key not in used and note.part.note not in said]


def _oldest_first(workspace: Workspace, notes: Sequence[_Note]) -> list[_Note]:
    """One that no commit's message names, as after a commit with plain git, comes first."""
    clocks: dict[given.EntryKey, int] = {}
    for scope in {note.scope.name: note.scope for note in notes}.values():
        with workspace.reading(scope, capture=False) as history:
            for commit in history.walk():
                if "Kind" in commit.trailers and not commit.is_merge:
                    keys = ((scope.name, each.id) for each in commit.operations)
                    clocks |= dict.fromkeys(keys, history.clock(commit))
    return sorted(notes, key=lambda note: clocks.get(note.key, 0))
