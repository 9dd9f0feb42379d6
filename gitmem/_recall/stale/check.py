"""Checks entries against the code."""

from __future__ import annotations

from collections.abc import Iterable

from gitmem._recall.stale.departures import Departure
from gitmem._recall.stale.ledger import Ledger, spellings
from gitmem._recall.stale.mentions import FILE, Name, mentions
from gitmem._recall.stale.presence import Presence
from gitmem._store.home import Home
from gitmem._store.message import one_line
from gitmem._store.project.code import Code
from gitmem.records import Entry, Missing

_MOST_RENAMES = 20
_SYMBOL_SECONDS = 0.25
"""Looking for symbols has time of its own, or a long history would leave it none."""


class Check:
    """Past `deadline`, a reading of `time.monotonic`, it makes do with what it has read."""

    def __init__(self, home: Home, folder: str, head: str, deadline: float) -> None:
        self._code = Code(folder, head)
        self._ledger = Ledger(home, self._code, deadline)
        self._presence = Presence(home, self._code, deadline + _SYMBOL_SECONDS)

    @property
    def complete(self) -> bool:
        return self._ledger.complete and self._presence.complete

    @property
    def has_losses(self) -> bool:
        return bool(self._ledger)

    def missing(self, entries: Iterable[Entry]) -> list[tuple[Entry, list[Missing]]]:
        """The entries that name something missing, with what that is."""
        root = self._code.folder.replace("\\", "/")
        named = [(entry, mentions(entry.text, root)) for entry in entries]
        once = {n: left for _, names in named for n in names if (left := self._ledger.latest(n))}
        heirs = {name: self._heirs(departure) for name, (_, departure) in once.items()}
        absent = self._presence.absent([*once, *(h for each in heirs.values() for h in each)])
        facts = {
            name: self._fact(name, *once[name], [h for h in heirs[name] if h not in absent])
            for name in absent & once.keys()
            if name[0] != FILE or not self._code.is_kept_out_of_git(once[name][1].name)
        }
        found = [
            (entry, [facts[n] for n in names if n in facts and not _knows(facts[n], names)])
            for entry, names in named
        ]
        return [(entry, missing) for entry, missing in found if missing]

    def _heirs(self, departure: Departure) -> list[Name]:
        """The names that it went on to have, in order."""
        names: list[Name] = []
        while departure.successor and len(names) < _MOST_RENAMES:
            names.append((departure.kind, departure.successor))
            later = self._ledger.latest(names[-1])
            if not later or later[1].name != departure.successor:
                break
            departure = later[1]
        return names

    def _fact(self, name: Name, commit: str, departure: Departure, heirs: list[Name]) -> Missing:
        time, summary = self._code.describe(commit)
        return Missing(
            kind=name[0],
            name=name[1],
            file=one_line(departure.file, 300),
            renamed_to=one_line(heirs[0][1], 300) if heirs else None,
            commit=commit,
            time=time,
            summary=summary,
        )


def _knows(fact: Missing, names: list[Name]) -> bool:
    """An entry that has both the old name and the new is about the change."""
    new = fact.renamed_to
    return bool(new) and any((fact.kind, each) in names for each in spellings(new or ""))
