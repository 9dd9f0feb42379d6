"""Everything that the code's commits took out, kept in the cache so that each is read once."""

from __future__ import annotations

import time
from functools import cached_property
from itertools import islice
from typing import Any

from gitmem._recall.stale import marks
from gitmem._recall.stale.departures import Departure, departures
from gitmem._recall.stale.mentions import FILE, Name
from gitmem._store.home import Home
from gitmem._store.project.code import Code

MOST_COMMITS = 10_000


class Ledger:
    """`complete` is false while older commits wait for a caller with more time."""

    def __init__(self, home: Home, code: Code, deadline: float) -> None:
        self._path = marks.cache_path(home, code.folder, "ledger")
        kept = marks.read_cache(self._path)
        self._commits: dict[str, list[Any]] = kept.get("commits", {})
        self.complete = kept.get("head") == code.head and bool(kept.get("complete"))
        if not self.complete:
            self._catch_up(code, deadline)

    def __bool__(self) -> bool:
        return bool(self._latest)

    def latest(self, name: Name) -> tuple[str, Departure] | None:
        """The last commit that took a name out. A file answers to any ending of its path."""
        return self._latest.get(name)

    @cached_property
    def _latest(self) -> dict[Name, tuple[str, Departure]]:
        exact: dict[Name, tuple[str, Departure]] = {}
        endings: dict[Name, tuple[str, Departure]] = {}
        for commit, rows in self._commits.items():
            for each in map(Departure._make, rows):
                exact.setdefault((each.kind, each.name), (commit, each))
                if each.kind == FILE:
                    for ending in spellings(each.name):
                        # A bare `web/` is as likely some other folder as `src/web/`.
                        if "/" in ending[:-1] or not ending.endswith("/"):
                            endings.setdefault((FILE, ending), (commit, each))
        return endings | exact

    def _catch_up(self, code: Code, deadline: float) -> None:
        known, self._commits = self._commits, {}
        self.complete = True
        for commit, parent in islice(code.commits(), MOST_COMMITS):
            if commit in known:
                self._commits[commit] = known[commit]
            elif time.monotonic() < deadline:
                self._commits[commit] = list(departures(code, parent, commit))
            else:
                self.complete = False
        kept = {"head": code.head, "complete": self.complete, "commits": self._commits}
        marks.write_cache(self._path, kept)


def spellings(path: str) -> list[str]:
    """`a/b.py` and `b.py` for the file `a/b.py`; `a/b/`, `a/b` and `b/` for the folder `a/b/`."""
    parts = path.rstrip("/").split("/")
    endings = ["/".join(parts[at:]) for at in range(len(parts))]
    return [f"{each}/" for each in endings] + endings[:-1] if path.endswith("/") else endings
