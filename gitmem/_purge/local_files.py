"""Scrubbing and purging what a store holds outside its scopes, as `_home/state.py` declares it."""

import json
import os
import re
from collections.abc import Callable, Iterator, Sequence

from gitmem._home import digests, disk, given, settings, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import scopes
from gitmem._privacy.pseudonyms import each_text
from gitmem._projects.registry import Registry
from gitmem._purge import repository
from gitmem._purge.eraser import Eraser
from gitmem._search import messages
from gitmem.errors import StoreError

Change = Callable[[str], str]

_RECORD_KEYS = ("run", "kind", "scope", "status", "rev", "backend", "op", "id", "ids", "base")
_LARGEST_READ = 64 << 20


def records(
    home: Home, change: Change, for_digests: Change, *, dry_run: bool, only: Sequence[str] = ("",)
) -> Iterator[str]:
    """Change every text in the databases and the logs. Yields the files that change."""
    for kind in (each for each in state.TABLE if each.text == "inside"):
        for key in kind.keys(home):
            if kind is state.DIGESTS:
                changed = digests.rewrite(home, for_digests, dry_run=dry_run)
            elif kind is state.MESSAGES:
                with messages.opened(home, key) as past:
                    changed = _is_of(key, only) and past.rewrite(change, dry_run=dry_run)
            else:
                old = kind.read(home, key)
                new = each_text(old, change, _RECORD_KEYS)
                if (changed := new != old) and not dry_run:
                    kind.write(home, new, key, durable=True)
            if changed:
                yield kind.path(home, key)


def _is_of(path: str, ids: Sequence[str]) -> bool:
    return any(id in path for id in ids)


def erase(home: Home, eraser: Eraser, *, dry_run: bool, only: Sequence[str] = ("",)) -> list[str]:
    """The files and folders that held what is purged.

    `only` spares the session history and the copies of all scopes but those with these ids.
    """
    held = list(records(home, eraser.text, eraser.text, dry_run=dry_run, only=only))
    for kind in (each for each in state.TABLE if each.text == "files"):
        held += _erase_copies(kind.place(home), eraser, dry_run, only)
    if not dry_run:
        _unquote_runs(home, eraser)
        given.forget(home, eraser.entries)
        state.drop_derived(home)
    return held


def _erase_copies(top: str, eraser: Eraser, dry_run: bool, only: Sequence[str]) -> Iterator[str]:
    for parent, folders, names in (each for each in os.walk(top) if _is_of(each[0], only)):
        if "objects" in folders and ("refs" in folders or "HEAD" in names):
            folders.clear()
            if repository.may_hold(parent, eraser):
                if not dry_run:
                    disk.remove(parent)
                yield parent
            continue
        for name in names:
            file = os.path.join(parent, name)
            data = b"" if os.path.islink(file) else disk.read(file) or b""
            clean, place = eraser.file(name, data).data, eraser.name(os.path.relpath(file, top))
            if (clean, os.path.join(top, place)) == (data, file):
                continue
            if not dry_run:
                # Half a database is of no use, and its index would still hold the words.
                if not data.startswith(b"SQLite format"):
                    disk.write(os.path.join(top, place), clean)
                if data.startswith(b"SQLite format") or os.path.join(top, place) != file:
                    disk.unlink(file)
            yield os.path.join(top, place)


def _unquote_runs(home: Home, eraser: Eraser) -> None:
    """A run's notes quote the first words of entries, which no fingerprint can recognise."""
    for id in state.RUNS.keys(home):
        old = json.dumps(row := state.RUNS.read(home, id))
        row["notes"] = [re.sub(r'".*"', '"…"', note) for note in row.get("notes", ())]
        row.pop("summary", None)
        steps = row.get("plan", {}).get("operations", [])
        steps[:] = [step for step in steps if not _names_any(step, eraser.entries)]
        if json.dumps(row) != old and row.get("status", "running") != "running":
            state.RUNS.write(home, row, id, durable=True)


def _names_any(step: dict[str, list[str] | str], entries: set[str]) -> bool:
    named = (*step.get("ids", ()), str(step.get("id", "-")))
    return any(id.startswith(named) for id in entries)


def _outside_copies(home: Home) -> Iterator[str]:
    """The files that `export --to` wrote, and those that were imported."""
    registry = Registry(home)
    for scope in (each for each in scopes(home) if each.kind.is_lasting):
        yield from state.EXPORTS.read(home, scope.folder)
        roots = registry.roots(scope.id) if scope.kind.is_by_project else ()
        for row in state.SOURCES.read(home, scope.folder).get("files", {}).values():
            source = row["source"]
            if os.path.isabs(source):
                yield source
            else:
                yield from (os.path.join(root, source) for root in roots)


def remaining(home: Home, folders: list[str], eraser: Eraser) -> Iterator[str]:
    """Files that hold the text and are not gitmem's to change, such as an editor's backup."""
    named = (kind for kind in state.TABLE if kind.text == "names")
    files = [settings.path(home), *(kind.path(home, k) for kind in named for k in kind.keys(home))]
    files += _outside_copies(home)
    for parent, inner, names in (each for folder in folders for each in os.walk(folder)):
        inner[:] = [name for name in inner if name != ".git"]
        files += [os.path.join(parent, name) for name in names]
    for file in dict.fromkeys(files):
        with trace.tolerating("searching a file for purged text", OSError, StoreError):
            is_readable = os.path.isfile(file) and os.path.getsize(file) < _LARGEST_READ
            if is_readable and eraser.holds(disk.read(file) or b""):
                yield file
