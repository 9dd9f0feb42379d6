"""The one table of what a store keeps outside its scopes: this machine's state, and its caches.

Each kind is declared here once, and is reached through its row. Purge, gc, doctor and the web page
loop over the table, so a new row is all that they need.
"""

from __future__ import annotations

import json
import os
import time
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager, ExitStack, nullcontext, suppress
from typing import TYPE_CHECKING, Any, Literal

from gitmem._home import derived, disk, trace
from gitmem.errors import StoreError

if TYPE_CHECKING:
    from gitmem._home.home import Home
    from gitmem._home.scope import Scope

FIX = "run `gitmem doctor --fix`"
TABLE: list[State] = []


class DamagedState(StoreError):
    """A file that guards privacy cannot be read, and neither can its copy."""

    def __init__(self, kind: State, path: str) -> None:
        super().__init__(f"{path} is damaged, and gitmem does not guess at {kind.holds}", FIX)
        self.kind = kind


class SetAside(StoreError):
    """A damaged database was moved away, and the next use starts a new one."""


class State:
    """One kind of file or folder. `{}` in its pattern stands for a key, such as a session's id.

    `damage` says what happens to a file that cannot be read:

    - `rebuild`: it counts as absent, and is made again.
    - `set aside`: it counts as absent, and is kept in `state/set-aside/` before it is replaced.
    - `refuse`: it guards privacy, so it never counts as absent. A second copy stands in for it,
      and without one the work is refused.

    `text` says how it holds what users wrote, and so what a purge does to it:

    - `inside`: in the strings of a JSON file or a database, which are rewritten.
    - `files`: in copies of memory files or of repositories, which are rewritten or deleted.
    - `derived`: it is deleted, and made again when it is needed.
    - `names`: in paths and addresses that must keep working, so the purge only points to it.

    With `by_scope` the key is a scope's folder, and it goes when that scope is pruned. `lock` is
    held while it changes, and `shown` says that the web page shows something of it.
    """

    def __init__(
        self,
        pattern: str,
        holds: str,
        damage: Literal["rebuild", "set aside", "refuse"] = "rebuild",
        text: Literal["inside", "files", "derived", "names"] | None = None,
        *,
        by_scope: bool = False,
        lock: str | None = None,
        tables: tuple[str, ...] = (),
        shown: bool = False,
    ) -> None:
        self.pattern, self.holds, self.damage, self.text = pattern, holds, damage, text
        self.by_scope, self.lock, self.shown = by_scope, lock, shown
        self.tables = tables
        """The keys under which a sound file has JSON objects."""
        TABLE.append(self)

    def path(self, home: Home, key: str = "") -> str:
        return os.path.join(home.path, *self.pattern.format(key).rstrip("/").split("/"))

    def place(self, home: Home) -> str:
        """The file or, for a kind that has keys, the folder of all its files."""
        return os.path.join(home.path, *self.pattern.partition("/{")[0].split("/"))

    def keys(self, home: Home) -> list[str]:
        """Of the files or folders that exist."""
        if "{" not in self.pattern:
            return [""] if os.path.lexists(self.path(home)) else []
        suffix = self.pattern.partition("}")[2]
        try:
            names = os.listdir(self.place(home))
        except OSError:
            return []
        return sorted(name.removesuffix(suffix) for name in names if name.endswith(suffix))

    def locked(self, home: Home, timeout: float = 120.0) -> AbstractContextManager[None]:
        return home.lock(self.lock, timeout) if self.lock else nullcontext()

    def read(self, home: Home, key: str = "") -> dict[str, Any]:
        """A JSON file's value, which is empty if there is none."""
        path = self.path(home, key)
        value = self._parsed(path)
        if value is None and self.damage == "refuse":
            value = self._parsed(path + COPY)
            if value is None and (os.path.exists(path) or os.path.exists(path + COPY)):
                raise DamagedState(self, path)
        return value or {}

    def write(
        self, home: Home, value: dict[str, Any], key: str = "", *, durable: bool = False
    ) -> None:
        path = self.path(home, key)
        if self.damage != "rebuild" and os.path.exists(path) and self._parsed(path) is None:
            set_aside(home, path)
        if self.damage == "refuse":
            # The copy comes first, so that it is never the older of the two.
            disk.write_json(path + COPY, value, durable=True)
        disk.write_json(path, value, durable=durable or self.damage == "refuse")

    def keep(self, home: Home, value: dict[str, Any], key: str = "") -> None:
        """Write what only saves time, if the store can be written to."""
        with trace.tolerating(f"keeping {self.holds}", OSError):
            self.write(home, value, key)

    def remove(self, home: Home, key: str = "") -> None:
        disk.remove(self.path(home, key))

    def is_damaged(self, home: Home, key: str = "") -> bool:
        """For a JSON file. One that guards privacy is damaged too if only its copy is left."""
        path = self.path(home, key)
        is_expected = os.path.exists(path) or os.path.exists(path + COPY)
        return is_expected and self._parsed(path) is None

    def _parsed(self, path: str) -> dict[str, Any] | None:
        try:
            value = json.loads(data) if (data := disk.read(path)) else None
        except (ValueError, RecursionError):
            return None
        if isinstance(value, dict) and all(isinstance(value.get(t), dict) for t in self.tables):
            return value
        return None


class Cache(State):
    """A kind of derived data. It is read only by the version that wrote it, and only if whole."""

    def __init__(
        self, name: str, holds: str, *, by_scope: bool = False, lock: str | None = None
    ) -> None:
        pattern = f"cache/{derived.FOLDER}/{name}"
        super().__init__(pattern, holds, text="derived", by_scope=by_scope, lock=lock)

    def load(self, home: Home, key: str = "") -> bytes | None:
        return derived.load(self.path(home, key))

    def save(self, home: Home, data: bytes, key: str = "") -> None:
        """If the store can be written to."""
        with trace.tolerating(f"keeping {self.holds}", OSError):
            derived.make_folder(home.cache())
            derived.save(self.path(home, key), data)

    def read(self, home: Home, key: str = "") -> dict[str, Any]:
        data = self.load(home, key)
        return dict(json.loads(data)) if data else {}

    def write(
        self, home: Home, value: dict[str, Any], key: str = "", *, durable: bool = False
    ) -> None:
        self.save(home, disk.json_bytes(value), key)

    def current(
        self,
        home: Home,
        source: Mapping[str, str | None],
        make: Callable[[dict[str, Any]], dict[str, Any]],
        key: str = "",
        *,
        keep: bool = True,
    ) -> dict[str, Any]:
        """The value for `source`, which names what it follows from, such as a scope's head.

        If it has to be made, `make` is given the last value, with the keys of its source, so that
        it can redo only what differs.
        """
        value = self.read(home, key)
        if not source.items() <= value.items():
            value = {**make(value), **source}
            if keep:
                self.write(home, value, key)
        return value


COPY = ".copy"

# fmt: off
PROJECTS = State("state/projects.json", "which folders belong to which projects", "refuse", "names",
                 lock="projects", tables=("projects", "checkouts", "redirects"), shown=True)
REMOTES = State("state/remotes.json", "where memory may be sent", "refuse", "names",
                lock="remotes", tables=("projects",), shown=True)
NOTICES = State("state/sync/notices.json", "what your other machines exclude", "refuse",
                tables=("files",))
PURGES = State("state/purges.json", "what was purged", "refuse", lock="purges")
SYNC_LOG = State("state/sync/{}.json", "how each scope stood at the last sync", shown=True)
OWNERS = State("state/attached/owners/{}", "each session's project", lock="sessions")
MEMBERS = State("state/attached/members/{}", "each project's sessions", lock="sessions", shown=True)
CONVERSATIONS = State("state/conversations/{}.json", "each conversation's transcript and progress",
                      text="names", lock="conversations")
CURRENT = State("state/conversations/current/{}", "the conversation that a client's process is in")
GIVEN = State("state/given/{}.json", "what each conversation was given or denied", text="inside",
              lock="given", tables=("in_context", "uses"))
LEDGER = State("state/usage/{}.jsonl", "each month's requests to models, and text given to agents")
MESSAGES = State("state/history/{}.sqlite", "a project's past conversations", "set aside", "inside")
DIGESTS = State("state/digests.sqlite", "summaries of activity", "set aside", "inside")
RUNS = State("state/runs/{}.json", "the writers' runs", "set aside", "inside", shown=True)
RUN_LOCKS = State("state/runs/{}.lock", "which runs are alive")
RUN_STOPS = State("state/runs/{}.cancel", "which runs were asked to stop")
RUNS_SHOWN = State("state/runs/{}.shown", "the revision at which a held run was last shown")
ADOPTED = State("state/adopted/{}.json", "the client's folder that a project mirrors", "set aside",
                "names")
INSTALLED = State("state/installed/{}.json", "which of a client's settings were empty at first")
IMPORTS = State("state/imports/{}.json", "what the first release imported", "set aside")
SOURCES = State("state/sources/{}.json", "where imported files came from", "set aside", "names",
                by_scope=True, tables=("files", "roots"))
BASES = State("state/imported/{}", "each source at its last import", text="files", by_scope=True)
EXPORTS = State("state/exports/{}.json", "the files that hold an export", text="names",
                by_scope=True)
SEEN = State("state/seen.json", "which revisions you have reviewed", lock="seen", shown=True)
WAITING = State("state/waiting/{}.json", "which of a team's changes were shown", by_scope=True)
LEFT = State("state/left/{}", "the teams that this machine has left")
SCRUB = State("state/scrub.json", "which detectors last scrubbed the store", lock="scrub")
TASKS = State("state/chores/{}.json", "background work that hooks asked for")
FAULTS = State("state/hook-faults.json", "failures and repairs that nobody saw", text="inside")
LOCKS = State("state/locks/{}", "locks")
QUARANTINE = State("state/quarantine/{}", "what was typed, before redaction", text="files",
                   by_scope=True)
JOINED = State("state/joined/{}", "projects that were joined into others", text="files")
SET_ASIDE = State("state/set-aside/{}", "what a repair replaced", text="files")
REPAIRING = State("state/repairing/{}", "a repository that is being rebuilt", text="files")

SETTINGS = Cache("settings", "the settings, checked")
CLAIMS = Cache("claims/{}", "the ids in each file", by_scope=True)
INJECTION = Cache("cards/{}", "what agents are given", by_scope=True)
GATES = Cache("gates/{}", "the rules that have a gate, or could", by_scope=True)
GATES_BY_FILE = Cache("gates-by-file/{}", "the same, for each file", by_scope=True)
NEWEST = Cache("newest/{}", "which entries were written last", by_scope=True)
CHECKPOINTED = Cache("checkpointed/{}", "when a checkpoint was written", by_scope=True)
INDEX = Cache("search", "the search index", lock="index")
REMOVED = Cache("removed/{}", "removed entries", by_scope=True)
MERGES = Cache("merges/{}", "which merges changed what agents get", by_scope=True)
CONFLICTS = Cache("conflicts/{}", "how many conflicts a scope has", by_scope=True)
PENDING = Cache("pending/{}", "how many of a team's changes wait", by_scope=True)
STALE = Cache("stale/{}", "what the code has lost")
BRANCHES = Cache("branches/{}", "the code branch of each entry", by_scope=True)

# These cost minutes or the network to make again, so they outlast an upgrade.
VECTORS = State("cache/vectors/{}", "what entries mean", text="derived", by_scope=True)
CLIENT_MEMORY = State("cache/cc/{}", "a client's own memory, for search", text="derived")
REMOTE_CACHE = State("cache/remotes/{}.git", "what each remote holds", text="derived")
PRUNED = State("cache/pruned", "a session that is being deleted", text="derived")
MODELS = State("models/{}", "the models for search by meaning", lock="models")
# fmt: on


def aside_path(home: Home, name: str) -> str:
    """A path in `state/set-aside/` that nothing has yet. gitmem never reads what is there."""
    disk.make_dirs(SET_ASIDE.place(home))
    stamp = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    return SET_ASIDE.path(home, f"{stamp}-{name.replace(':', '-')}")


def set_aside(home: Home, path: str) -> str:
    target = aside_path(home, os.path.basename(path))
    disk.replace(path, target)
    return target


def drop_derived(home: Home, *, spare: State | None = None) -> None:
    """Delete every cache that may hold users' text, and any that another version left."""
    with ExitStack() as held:
        if spare is not REMOTE_CACHE:
            for remote in REMOTE_CACHE.keys(home):
                held.enter_context(home.lock(f"sync:{remote}", 600))
        for kind in (each for each in TABLE if each.text == "derived"):
            held.enter_context(kind.locked(home))
        with suppress(FileNotFoundError):
            for item in list(os.scandir(home.cache())):
                if not (spare and item.path == spare.place(home)):
                    disk.remove(item.path)


def drop_scope(scope: Scope) -> None:
    """Delete what is kept for a scope that is gone, and the caches that it shares with others."""
    for kind in TABLE:
        if kind.by_scope:
            kind.remove(scope.home, scope.folder)
        elif kind.text == "derived" and kind is not REMOTE_CACHE:
            with kind.locked(scope.home):
                disk.remove(kind.place(scope.home))
    drop_other_versions(scope.home)


def drop_other_versions(home: Home) -> None:
    """Delete whatever is in `cache/` that this version does not use."""
    own = {kind.pattern.split("/")[1] for kind in TABLE if kind.text == "derived"}
    if os.path.isdir(home.cache()):
        for name in set(os.listdir(home.cache())) - own:
            disk.remove(os.path.join(home.cache(), name))
