"""The rules of a scope that have a gate, or for which one is proposed.

Every tool call asks for them, so they are cached by the scope's head, as plain lists.
"""

from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple

from gitmem import _entries, _view
from gitmem._home import state
from gitmem._home.scope import Scope
from gitmem.errors import InvalidInput

if TYPE_CHECKING:
    from gitmem._entries.gates import Gate
    from gitmem._entries.passages import Part

_LONGEST_TEXT = 1500


class Rule(NamedTuple):
    scope: str
    file: str
    id: str
    text: str
    """After its lead-ins, without which it may say the opposite."""
    standing: str
    """`armed`, `proposed`, `declined`, or `unreadable` after a hand edit.

    One that is `named` forbids something too unclearly for a proposal, and is only said again.
    """
    parts: list[Any]
    """The fields of its `Gate`."""

    @property
    def gate(self) -> "Gate":
        commands, writes, needs, asks = self.parts
        return _entries.gates.Gate(tuple(commands), tuple(writes), tuple(needs), asks)


def of(scope: Scope) -> list[Rule]:
    """Those in force."""
    source = {"head": scope.head(), "day": _entries.lifetimes.today()}
    if not source["head"]:
        return []
    kept = state.GATES.current(scope.home, source, lambda _: _in_force(scope), scope.folder)
    return [Rule(scope.name, *row) for row in kept["rows"]]


def _in_force(scope: Scope) -> dict[str, Any]:
    """Only the files that have changed are read again."""
    contents = _view.contents.Contents(scope).refresh()
    last, files = state.GATES_BY_FILE.read(scope.home, scope.folder), {}
    for path in contents.files:
        version, rows = last.get(path, ("", []))
        if version != contents.version(path):
            rows = list(_rows(part for _, part in contents.rules(path)))
        files[path] = contents.version(path), rows
    state.GATES_BY_FILE.write(scope.home, files, scope.folder)
    every = ((path, row) for path, (_, rows) in files.items() for row in rows)
    return {"rows": [[path, *row] for path, row in every if row[0] not in contents.lapsed]}


def _rows(parts: "Iterable[Part]") -> Iterator[list[Any]]:
    for part in parts:
        if found := _gate_of(part):
            standing, gate = found
            text = " ".join(" ".join([*part.lead_ins, part.text]).split())
            cut = text[:_LONGEST_TEXT] + ("…" if text[_LONGEST_TEXT:] else "")
            yield [part.id, cut, standing, list(gate)]


def _gate_of(part: "Part") -> "tuple[str, Gate] | None":
    gates, values = _entries.gates, part.values
    if values.get("gate"):
        try:
            return "armed", gates.read(values["gate"])
        except InvalidInput:
            return "unreadable", gates.Gate()
    if "out_of_force" in values:
        return None
    proposed = values.get("proposed_gate")
    gate = gates.usable(proposed)
    is_given = part.is_rule and "on_request" not in values
    if not gate and is_given:
        paths = values.get("paths", ())
        gate = _entries.prohibitions.gate_for(part.text, part.lead_ins, part.section, paths)
    if not gate:
        named = _entries.prohibitions.named_in(part.text) if is_given else None
        return ("named", named) if named else None
    return "declined" if proposed == gates.DECLINED else "proposed", gate
