"""What one commit took out of the code, and what took its place."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

from gitmem._recall.stale import definitions
from gitmem._recall.stale.mentions import FILE
from gitmem._store.project.code import FOLDER, Code, Difference

_MOST_COMPARED = 100
_ALIKE = 0.5


class Departure(NamedTuple):
    """A name that left `file`. It may live on in another. A folder's name ends in a slash."""

    kind: str
    name: str
    file: str
    successor: str | None


def departures(code: Code, parent: str, commit: str) -> Iterator[Departure]:
    changed = list(code.differences(parent, commit, definitions.is_own))
    files = [each for each in changed if FOLDER not in (each.old, each.new)]
    moved = _moves(code, files)
    blobs = {each.path: each.new for each in files}
    for path, old, new in changed:
        if old == FOLDER and new is None:
            yield Departure(FILE, f"{path}/", path, _moved_folder(f"{path}/", moved))
        elif new is None:
            yield Departure(FILE, path, path, moved.get(path))
        if old not in (None, FOLDER) and definitions.defines_names(path):
            now = blobs[moved[path]] if path in moved else new
            if now != old:
                yield from _names(path, code.text(old), code.text(now))


def _names(path: str, old: bytes, new: bytes) -> Iterator[Departure]:
    lost = definitions.defined(path, old, unless=new)
    gained = definitions.defined(path, new, unless=old) if lost else {}
    fresh = {name: body for name, body in gained.items() if name not in lost}
    for (kind, name), body in lost.items():
        if (kind, name) not in gained:
            alike = [other for (_, other), its in fresh.items() if its == body]
            yield Departure(kind, name, path, alike[0] if len(alike) == 1 else None)


def _moves(code: Code, files: list[Difference]) -> dict[str, str]:
    """Where each deleted file went: to an added one that shares half of its lines."""
    deleted = [each for each in files if each.new is None]
    added = [each for each in files if each.old is None]
    copies: dict[str | None, list[str]] = {}
    for each in added:
        copies.setdefault(each.new, []).append(each.path)
    moved = {}
    for path, blob, _ in deleted:
        if blob in copies and code.text(blob).strip():
            moved[path] = max(copies[blob], key=lambda other: _shared_parts(path, other))
    rest = [each for each in deleted if each.path not in moved]
    if rest and added and max(len(rest), len(added)) <= _MOST_COMPARED:
        candidates = [(each.path, _lines(code.text(each.new))) for each in added]
        for path, blob, _ in rest:
            own = _lines(code.text(blob))
            share, best = max(
                (len(own & its) / max(len(own), len(its), 1), other) for other, its in candidates
            )
            if share >= _ALIKE:
                moved[path] = best
    return moved


def _moved_folder(folder: str, moved: dict[str, str]) -> str | None:
    """A folder was renamed if all its files that moved kept their places within one other."""
    targets = {
        new.removesuffix(inner) if new.endswith(f"/{(inner := old[len(folder) :])}") else None
        for old, new in moved.items()
        if old.startswith(folder)
    }
    return targets.pop() if len(targets) == 1 else None


def _shared_parts(first: str, second: str) -> int:
    return len(set(first.split("/")) & set(second.split("/")))


def _lines(data: bytes) -> set[int]:
    return {hash(line) for line in map(bytes.strip, data.splitlines()) if len(line) > 3}
