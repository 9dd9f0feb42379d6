"""Checks of the store itself."""

from __future__ import annotations

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from glob import escape as literal
from glob import glob

from gitmem._api.context import Context
from gitmem._api.doctor.findings import Finding
from gitmem._store import aside, disk
from gitmem._store import permissions as modes
from gitmem._store.home import Home
from gitmem._store.scope import scopes


def folder(context: Context) -> Iterator[Finding]:
    home = context.home
    home.create()
    for place in (home.path, home.state(), home.memory()):
        if os.path.isdir(place):
            probe = os.path.join(place, f"doctor.{os.getpid()}.tmp")
            disk.write(probe, bytes(1 << 16))
            os.unlink(probe)
    yield Finding("ok", f"{home.path} can be written to")


def settings(context: Context) -> Iterator[Finding]:
    off = [key for key in ("enabled", "write_enabled") if not context.settings[key]]
    for key in off:
        yield Finding("warning", f"{key} is false", f"`gitmem config set {key} true` turns it on")
    if not off:
        yield Finding("ok", "they are valid, and memory is on")


def locks(context: Context) -> Iterator[Finding]:
    home = context.home
    held: list[Finding] = []
    shared = ["store", "projects", "sessions", "conversations", "index"]
    for name in [*shared, *(scope.name for scope in scopes(home))]:
        try:
            with home.lock(name, 0 if held else context.patience):
                pass
        except disk.Busy as error:
            held.append(Finding("problem", error.message, error.hint))
    yield from held or [Finding("ok", "none is held")]


def repositories(context: Context) -> Iterator[Finding]:
    yield Finding("ok", f"{len(scopes(context.home))} in all")


def databases(context: Context) -> Iterator[Finding]:
    home = context.home
    files = sorted(glob(os.path.join(literal(home.state()), "**", "*.sqlite"), recursive=True))
    broken = [file for file in files if not _is_sound(file)]
    for file in broken:
        yield Finding("problem", f"{file} is damaged", repair=partial(_set_aside, home, file))
    if not broken:
        yield Finding("ok", "the databases are sound")


def _is_sound(file: str) -> bool:
    try:
        with closing(sqlite3.connect(file, 5)) as database:
            return bool(database.execute("PRAGMA quick_check").fetchone() == ("ok",))
    except sqlite3.OperationalError:
        return True  # It is busy or read-only, which says nothing about its bytes.
    except sqlite3.DatabaseError:
        return False


def _set_aside(home: Home, file: str) -> str:
    return f"moved it to {aside.move(home, file)}"


def permissions(context: Context) -> Iterator[Finding]:
    def tighten() -> str:
        modes.tighten(loose)
        return "made them private"

    if loose := modes.loose(context.home.path):
        more = f" and {len(loose) - 1} more" if loose[1:] else ""
        yield Finding("problem", f"other users can read {loose[0]}{more}", repair=tighten)
    else:
        yield Finding("ok", "only you can read the store")
