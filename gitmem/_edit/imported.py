"""What this machine knows of a scope's imports: each file's source, and its last version."""

import os
from collections.abc import Iterator, Mapping
from typing import Any

from gitmem._edit.sources import Source, fingerprint, is_in
from gitmem._entries import ids
from gitmem._entries.document import Document
from gitmem._home import disk, state, trace
from gitmem._home.scope import Scope
from gitmem._store import paths
from gitmem.errors import GitmemError


class Imported:
    """Paths inside `checkout` are kept relative to it, so a move or a worktree changes none."""

    def __init__(self, scope: Scope, checkout: str | None) -> None:
        self._scope, self._checkout = scope, checkout and os.path.realpath(checkout)
        saved = state.SOURCES.read(scope.home, scope.folder)
        self._files: dict[str, dict[str, Any]] = saved.get("files", {})
        """By name in the scope: its `source`, and the `roots` whose imports took it."""
        self._roots: dict[str, str] = saved.get("roots", {})
        """The fingerprint of each file or folder that a person named."""

    def _key(self, path: str) -> str:
        return path.removeprefix(os.path.join(self._checkout, "")) if self._checkout else path

    def _path(self, key: str) -> str:
        return os.path.join(self._checkout or "", key)

    def sources(self) -> list[str]:
        """The files that were imported, and the files and folders that a person named."""
        keys = (*self._roots, *(row["source"] for row in self._files.values()))
        return [self._path(key) for key in dict.fromkeys(keys)]

    def has(self, path: str) -> bool:
        """Whether that file, or anything in that folder, was imported."""
        return any(is_in(source, path) for source in self.sources())

    def earlier_texts(self, root: str) -> set[str]:
        """Of a source that the first release imported, which kept only hashes of its texts."""
        record = state.IMPORTS.read(self._scope.home, ids.derive(self._scope.name, root))
        return set(str(record.get("texts", "")).split())

    def named(self, root: str, found: Mapping[str, Source]) -> dict[str, Source]:
        """A file keeps the name that it has, and never takes that of another source."""
        own = {row["source"]: name for name, row in self._files.items()}
        taken = {
            paths.folded(name)
            for name, row in self._files.items()
            if os.path.exists(self._path(row["source"])) and self._key(root) not in row["roots"]
        }
        new = [name for name, each in found.items() if self._key(each.path) not in own]
        is_released = os.path.isfile(root) and bool(self.earlier_texts(root))
        folders, prefix = (root if os.path.isdir(root) else os.path.dirname(root)).split(os.sep), ""
        while folders and any(paths.folded(prefix + name) in taken for name in new):
            prefix = f"{folders.pop().strip('.:') or 'imported'}/{prefix}"
        names = {}
        for name, each in found.items():
            first = name.rpartition("/")[2] if is_released and each.path == root else prefix + name
            names[own.get(self._key(each.path), first)] = each
        return names

    def gone(self, root: str, found: Mapping[str, Source]) -> list[str]:
        """The files that only this import took last time, and that it no longer finds."""
        key = self._key(root)
        return [
            name
            for name, row in self._files.items()
            if key in row["roots"] and name not in found
            if row["roots"] == [key] or not os.path.exists(self._path(row["source"]))
        ]

    def base(self, name: str) -> bytes | None:
        return disk.read(self._copy(name)) if name in self._files else None

    def _copy(self, name: str) -> str:
        return os.path.join(
            state.BASES.path(self._scope.home, self._scope.folder), *name.split("/")
        )

    def save(
        self, root: str, found: Mapping[str, Source], documents: Mapping[str, Document]
    ) -> None:
        key, home = self._key(root), self._scope.home
        for name in self.gone(root, found):
            disk.remove(self._copy(name))
            del self._files[name]
        for name, row in self._files.items():
            row["roots"] = [each for each in row["roots"] if each != key or name in found]
        for name, parsed in documents.items():
            disk.write(self._copy(name), parsed.data, durable=False)
            roots = sorted({key, *self._files.get(name, {}).get("roots", ())})
            self._files[name] = {"source": self._key(found[name].path), "roots": roots}
        self._roots[key] = self._fingerprint(key)
        state.SOURCES.write(home, {"files": self._files, "roots": self._roots}, self._scope.folder)
        state.IMPORTS.remove(home, ids.derive(self._scope.name, root))

    def _fingerprint(self, root: str) -> str:
        files = [self._path(row["source"]) for row in self._files.values() if root in row["roots"]]
        return fingerprint(self._path(root), files)

    def changed(self) -> Iterator[str]:
        """The sources that differ from their last import. One that is gone is not named."""
        for root, known in self._roots.items():
            with trace.tolerating("checking an import's source", GitmemError, OSError):
                if os.path.exists(path := self._path(root)) and self._fingerprint(root) != known:
                    yield path
