"""The commands whose growth is measured. Each gives what to run in round n on one store."""

import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path
from uuid import uuid4

from bench.speed import layouts
from bench.speed.layouts import Layout
from bench.speed.scratch import Scratch
from bench.stores import Store
from bench.timing import Process

EVERYDAY = ("add", "search", "log -n 20", "diff", "rollback")
WHOLE = ("blame", "import", "merge", "index rebuild")
"""These have every entry to read."""


class Commands:
    def __init__(self, scratch: Scratch, layout: Layout) -> None:
        self._scratch, self._layout = scratch, layout
        self.store = layouts.store(scratch, layout)
        self._notes: Path | None = None
        self._other: Store | None = None
        self.by_name: dict[str, Callable[[], Process]] = {
            "add": self._add,
            "search": self._search,
            "log -n 20": lambda: self.store.command("log", "-n", "20", says="bench"),
            "diff": lambda: self.store.command("diff", "--json", says='"op"'),
            "rollback": self._rollback,
            "blame": lambda: self.store.command("blame", says="OPS-"),
            "import": self._import,
            "merge": self._merge,
            "index rebuild": self._rebuild,
        }

    def _add(self) -> Process:
        text = _new_text()
        return self.store.command("add", text, "--json", says=text)

    def _search(self) -> Process:
        return self.store.command("search", self._layout.query(), says="OPS-")

    def _rollback(self) -> Process:
        """Of a revision whose file has changed since, so that there is something to merge."""
        memory = self.store.memory
        memory.add(text := _new_text())
        memory.add(_new_text())
        return self.store.command("rollback", "HEAD~1", "--yes", "--json", says=text)

    def _import(self) -> Process:
        name = self._layout.name
        self._notes = self._notes or layouts.write_notes(
            self._scratch.fresh(f"{name}-notes"), self._layout.filed(), stamped=False
        )
        new = layouts.empty(self._scratch.fresh(f"{name}-import"))
        return new.command("import", self._notes, says=f"{self._layout.entries} added")

    def _merge(self) -> Process:
        """A sync after two machines each added to the same file."""
        if not self._other:
            folder = self._scratch.fresh(f"{self._layout.name}-other")
            subprocess.run(["git", "init", "-q", "--bare", folder / "remote.git"], check=True)
            self.store.memory.add_remote(str(folder / "remote.git"), all=True)
            self.store.memory.sync()
            self._other = self.store.copy(folder, "other")
        self._other.memory.sync()
        self._other.memory.add(_new_text())
        self._other.memory.sync()
        self.store.memory.add(_new_text())
        return self.store.command("sync", "--json", says='"merged"')

    def _rebuild(self) -> Process:
        shutil.rmtree(self.store.home / "cache", ignore_errors=True)
        return self._search()


def _new_text() -> str:
    return f"The benchmark stored entry {uuid4().hex[:8]}."
