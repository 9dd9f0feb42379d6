"""A scope's passages, and a summary of each file, cached by the scope's head.

Each file's passages are one line of the cache. So a reader loads neither git nor the parser, and
decodes only the files that it gives something of.
"""

import json
from collections.abc import Iterator
from itertools import groupby
from typing import Any, NamedTuple

from gitmem import _view
from gitmem._entries import lifetimes
from gitmem._entries.passages import FRONT, Part, Passage, Rank
from gitmem._home import state
from gitmem._home.scope import Scope
from gitmem._store import paths

_FEW_LAPSED = 20


class Summary(NamedTuple):
    """What the map needs to know of a file, and what tells whether to decode its passages."""

    title: str
    description: str
    sections: list[str]
    counts: list[int]
    """Its entries of each rank but filler."""
    rules: int
    size: int
    globs: list[str]
    listed: dict[str, str]
    """What it says of the files that it lists, as the index of a folder does. A pointer says ""."""
    is_index: bool
    has_conditions: bool
    """Whether any entry has some, or is out of force by what the file says."""
    has_plain_title: bool
    has_decision: bool


class Contents:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope
        self.files: dict[str, Summary] = {}
        self.lapsed: dict[str, str] = {}
        """The ids of the entries that have expired or are superseded, each with the reason."""

    def refresh(self) -> "Contents":
        """Read it, and first bring it up to the scope's head if it is behind."""
        self._header, self._lines = self._read()
        head = self.scope.head()
        if self._header.get("head") != head:
            self._header, self._lines = self._rebuild(head) if head else ({}, {})
        self.lapsed = lifetimes.lapsed(self._header.get("lifetimes", ()), lifetimes.today())
        self.files = {path: Summary(*row[1]) for path, row in self._header.get("files", {}).items()}
        return self

    def passages(self, path: str) -> list[Passage]:
        """A file's, without filler and lapsed entries, and with each procedure in one piece."""
        found = map(Passage.from_json, json.loads(self._lines[path].partition(b"\t")[2]))
        left = (each.without(self.lapsed) for each in found) if self.lapsed else found
        return list(_whole_procedures([each for each in left if each]))

    def rules(self, path: str) -> list[tuple[Passage, Part]]:
        """A file's rules and whatever has a proposed gate, even those that have lapsed."""
        line = self._lines[path]
        if not (self.files[path].rules or b'gate": ' in line):
            return []
        found = map(Passage.from_json, json.loads(line.partition(b"\t")[2]))
        parts = {part.id: (each, part) for each in found for part in (*each.lead, *each.parts)}
        return [
            pair for pair in parts.values() if pair[1].is_rule or "proposed_gate" in pair[1].values
        ]

    def version(self, path: str) -> str:
        return str(self._header["files"][path][0])

    def notes(self, path: str) -> list[bytes]:
        """What `Part.note` is for each of a file's entries."""
        line = self._lines[path]
        return line[: line.index(b"\t")].split()

    def is_for_the_map(self, passage: Passage) -> bool:
        """Whether it only describes one of the files, or points to one. A rule does more."""
        if passage.parts[-1].bullet == FRONT:
            return True
        summary = self.files[passage.file]
        line = _view.roles.index_line(passage, summary.is_index) if summary.listed else None
        if not line or line.file not in self.files or paths.is_artifact(line.file):
            return False
        return passage.rank != Rank.PINNED and not (passage.is_rule and line.words)

    def find(self, id: str) -> Passage | None:
        """The passage that an entry is part of or, for a lead-in, the first below it."""
        for path, line in self._lines.items():
            if id.encode() in line:
                for passage in self.passages(path):
                    if any(part.id == id for part in (*passage.lead, *passage.parts)):
                        return passage
        return None

    def holds_any(self, path: str, wanted: set[str]) -> bool:
        """Whether a file has one of these notes, which can be told without decoding it."""
        return not wanted.isdisjoint(map(bytes.decode, self.notes(path)))

    def in_force(self, wanted: set[str]) -> set[str]:
        """Which of these notes it has in force, whoever is given them."""
        holding = (path for path in self.files if self.holds_any(path, wanted))
        passages = (each.in_force() for path in holding for each in self.passages(path))
        return wanted & {part.note for each in passages if each for part in each.parts}

    def has_lapsed(self, path: str) -> bool:
        if len(self.lapsed) > _FEW_LAPSED:
            return not self.lapsed.keys().isdisjoint(self._lines[path].decode().split('"'))
        return any(id.encode() in self._lines[path] for id in self.lapsed)

    def _read(self) -> tuple[dict[str, Any], dict[str, bytes]]:
        data = state.INJECTION.load(self.scope.home, self.scope.folder)
        if data is None:
            return {}, {}
        first, *lines = data.split(b"\n")
        header = json.loads(first)
        return header, dict(zip(header["files"], lines, strict=True))

    def _rebuild(self, head: str) -> tuple[dict[str, Any], dict[str, bytes]]:
        before = self._header.get("files", {})
        header, lines = _view.building.build(self.scope, head, before, self._lines)
        data = b"\n".join([json.dumps(header).encode(), *lines.values()])
        state.INJECTION.save(self.scope.home, data, self.scope.folder)
        return header, lines


def _whole_procedures(found: list[Passage]) -> Iterator[Passage]:
    """A long procedure has a passage for each step, but none may come without those above."""
    for (steps, _), run in groupby(found, lambda each: (each.steps, each.headings)):
        some = list(run)
        is_split = steps > 1 and sum(p.is_item for each in some for p in each.parts) <= steps
        if is_split:
            yield some[0].joined(*some[1:])
        else:
            yield from some
