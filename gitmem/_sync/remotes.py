"""The remotes that were chosen. They are kept outside the repositories, which may be deleted."""

from __future__ import annotations

import json
from collections.abc import Iterator
from contextlib import contextmanager

from gitmem._store import disk
from gitmem._store.home import Home
from gitmem._store.remote.address import Address
from gitmem.errors import StoreError


class Remotes:
    def __init__(self, home: Home) -> None:
        self.path = home.state("remotes.json")
        try:
            data = json.loads(disk.read(self.path) or b"{}")
            self.personal = Address(data["personal"]) if data.get("personal") else None
            self.all = data.get("all") is True
            self.own: dict[str, Address | None] = {
                id: Address(url) if url else None for id, url in data.get("projects", {}).items()
            }
            """By project. None once its remote is removed: a team's memory is then kept here."""
        except (ValueError, TypeError, AttributeError):
            # Read as empty, it could later let a team's project go to the personal remote.
            raise StoreError(
                f"{self.path} is damaged", "delete that file, and add your remotes again"
            ) from None


@contextmanager
def editing(home: Home) -> Iterator[Remotes]:
    home.create()
    with home.lock("remotes"):
        remotes = Remotes(home)
        yield remotes
        record = {
            "personal": remotes.personal and remotes.personal.url,
            "all": remotes.all,
            "projects": {id: address and address.url for id, address in remotes.own.items()},
        }
        disk.write_json(remotes.path, record)
