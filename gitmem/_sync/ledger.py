"""How each scope stood at the last contact with its remote. Losing this loses no memory."""

from __future__ import annotations

from collections import defaultdict
from contextlib import suppress
from typing import Any, TypedDict

from gitmem._store import disk
from gitmem._store.home import Home
from gitmem._store.remote.address import Address


class Row(TypedDict, total=False):
    tips: dict[str, str]
    """The commit of each of the scope's branches there."""
    shared: str | None
    """The last commit that both sides were known to hold."""
    success: str
    error: str | None


class Ledger:
    def __init__(self, home: Home, address: Address) -> None:
        self._path = home.state("sync", f"{address.key}.json")
        saved: dict[str, Any] = disk.read_json(self._path)
        self.rows: defaultdict[str, Row] = defaultdict(lambda: Row())
        self.rows.update({name: saved[name] for name in saved if isinstance(saved[name], dict)})

    def save(self) -> None:
        with suppress(OSError):
            disk.write_json(self._path, self.rows, durable=False)
