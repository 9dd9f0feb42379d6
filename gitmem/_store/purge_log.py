"""The record of each purge: in the commit that announces it, and in this machine's own list.

Neither holds the text. Both hold its fingerprint, and the ids of the entries that were erased.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from itertools import chain, repeat
from typing import TYPE_CHECKING, NamedTuple

from gitmem import _privacy
from gitmem._home import state
from gitmem._home.home import Home

if TYPE_CHECKING:
    from gitmem._store.message import Trailer, Trailers

MOST_TEXTS = 500
"""Of one announcement. A purge of more is made as several."""
TRAILERS = ("Purge", "Epoch")
"""How the names of an announcement's trailers begin."""


class Purge(NamedTuple):
    id: str
    entries: tuple[str, ...] = ()
    fingerprints: tuple[str, ...] = ()
    everywhere: bool = False
    """A text is erased from every private scope; an entry, from its own scope."""
    spared: tuple[str, ...] = ()
    """The ids of entries that look like rewordings, and that the person was shown and left."""

    def trailers(self) -> Trailers:
        # The counts stand apart, so that a version which does not know them still erases.
        parts = [each.split(".") for each in self.fingerprints]
        counts = [each[4] if each[4:] else "-" for each in parts]
        return {
            "Purge": self.id,
            "Purged-Entries": " ".join(self.entries),
            "Purged-Texts": " ".join(".".join(each[:4]) for each in parts),
            "Purged-After": " ".join(counts) if set(counts) - {"-"} else "",
            "Purge-Spares": " ".join(self.spared),
            "Purged-From": "store" if self.everywhere else "scope",
        }


def read(trailers: Mapping[Trailer, str]) -> Purge | None:
    """The purge that a commit announces. It may be a remote's, so what is malformed is dropped."""
    if "Purge" not in trailers or not re.fullmatch("[0-9a-f]{16}", trailers["Purge"]):
        return None
    counts = chain(trailers.get("Purged-After", "").split(), repeat("-"))
    texts = zip(trailers.get("Purged-Texts", "").split(), counts, strict=False)
    prints = (text if count == "-" else f"{text}.{count}" for text, count in texts)
    return Purge(
        trailers["Purge"],
        tuple(re.findall(r"\b[0-9a-f]{12}\b", trailers.get("Purged-Entries", ""))),
        tuple(filter(_privacy.fingerprints.is_valid, prints))[:MOST_TEXTS],
        trailers.get("Purged-From") == "store",
        tuple(re.findall(r"\b[0-9a-f]{12}\b", trailers.get("Purge-Spares", ""))),
    )


class PurgeLog:
    """The purges that this machine made or has heard of."""

    def __init__(self, home: Home) -> None:
        saved = state.PURGES.read(home)
        self.purges: dict[str, Purge] = {}
        self.scopes: dict[str, list[str]] = {}
        """For each purge, the scopes that it was aimed at or has changed."""
        self.withheld: dict[str, list[str]] = {}
        """For each, the shared scopes that it changed while they were private."""
        self.unfinished: dict[str, str] = {}
        """Those not yet carried out in the whole store, each `made` here or `heard` of."""
        self.teams: set[str] = set()
        """Those that came from a team's remote, which has no say over anything else here."""
        for row in saved.values():
            if isinstance(row, dict) and (purge := read({k: str(v) for k, v in row.items()})):
                self.purges[purge.id] = purge
                self.scopes[purge.id] = str(row.get("scopes", "")).split()
                self.withheld[purge.id] = str(row.get("withheld", "")).split()
                self.teams.update([purge.id] if row.get("team") else ())
                if row.get("unfinished"):
                    self.unfinished[purge.id] = row["unfinished"]

    def add(self, purge: Purge, scope: str | None, unfinished: str | None = None) -> None:
        if purge.id not in self.purges:
            self.purges[purge.id], self.scopes[purge.id] = purge, []
        if purge.everywhere and not self.purges[purge.id].everywhere:
            # It was first heard of in a scope whose word reaches no further, and is our own.
            self.purges[purge.id] = purge
            self.teams.discard(purge.id)
        if scope and scope not in self.scopes[purge.id]:
            self.scopes[purge.id].append(scope)
        if unfinished:
            self.unfinished.setdefault(purge.id, unfinished)

    def withhold(self, purge: Purge, private: str, shared: str) -> None:
        """It goes on redacting what this person writes to that scope, and is not told there."""
        self.add(purge, None)
        self.scopes[purge.id] = [name for name in self.scopes[purge.id] if name != private]
        self.withheld[purge.id] = sorted({*self.withheld.get(purge.id, ()), shared})

    def withheld_from(self, scope: str) -> list[Purge]:
        return [self.purges[id] for id, names in self.withheld.items() if scope in names]

    def made_in(self, scope: str) -> list[Purge]:
        return [purge for purge in self.purges.values() if scope in self.scopes[purge.id]]

    def of(self, scope: str | None, *, widely: bool = False) -> list[Purge]:
        """Those that bear on a scope; `widely`, or with none, also all of this person's own."""
        return [
            purge
            for purge in self.purges.values()
            if purge.everywhere
            or scope in self.scopes[purge.id]
            or scope in self.withheld.get(purge.id, ())
            or ((widely or scope is None) and purge.id not in self.teams)
        ]


@contextmanager
def editing(home: Home) -> Iterator[PurgeLog]:
    with state.PURGES.locked(home):
        known = PurgeLog(home)
        yield known
        rows = {
            id: {
                **purge.trailers(),
                "scopes": " ".join(known.scopes[id]),
                "withheld": " ".join(known.withheld.get(id, ())),
                "team": id in known.teams,
                "unfinished": known.unfinished.get(id, ""),
            }
            for id, purge in known.purges.items()
        }
        state.PURGES.write(home, rows)
