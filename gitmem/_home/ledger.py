"""This machine's count of requests to models, and of the text that agents were given.

It is one file of JSON lines a month, with numbers and names, and none of a person's words. Every
hook that tells an agent something loads this module.
"""

import json
import os
import sys
import time
from collections.abc import Iterator, Mapping
from contextlib import nullcontext
from typing import Any

from gitmem._home import disk, state, trace
from gitmem._home.home import Home

KEPT_DAYS = 366
_APPEND = os.O_WRONLY | os.O_CREAT | os.O_APPEND | getattr(os, "O_BINARY", 0)
_LOCK_SECONDS = 0.2


def add_request(
    home: Home,
    project: str | None,
    tokens: tuple[int, int] | None,
    *,
    run: str,
    writer: str,
    backend: str | None,
    model: str | None,
    dry_run: bool,
) -> None:
    """`tokens` are those read and written, or None if no answer came."""
    row = {"run": run, "writer": writer, "backend": backend, "model": model}
    _append(home, {**row, "project": project, "tokens": tokens, "dry_run": dry_run})


def add_given(home: Home, project: str | None, sizes: Mapping[str, int]) -> None:
    """`sizes` has the bytes of each kind of text. Reading memory must not bring a store about."""
    if home.exists():
        _append(home, {"project": project, "given": sizes})


def _append(home: Home, row: dict[str, Any]) -> None:
    now = int(time.time())
    # The newline comes first, so that a line that was torn does not take this one with it.
    line = b"\n" + disk.json_bytes({"time": now, **row})
    # Windows appends by a seek and a write, and another process can come between the two.
    turn = home.lock("usage", _LOCK_SECONDS) if sys.platform == "win32" else nullcontext()
    with trace.tolerating("counting usage", OSError, disk.Busy), turn:
        disk.make_dirs(state.LEDGER.place(home))
        descriptor = os.open(state.LEDGER.path(home, _month(now)), _APPEND, 0o600)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)


def rows(home: Home, since: float) -> Iterator[dict[str, Any]]:
    """Each has a sound `time`. Any other value may be garbled."""
    first = _month(max(since, 0))
    for month in (each for each in state.LEDGER.keys(home) if each >= first):
        for line in _lines(home, month):
            try:
                row = json.loads(line)
            except (ValueError, RecursionError):
                continue
            match row:
                case {"time": int(when)} if max(since, 0) <= when < 1 << 34:
                    yield row


def _lines(home: Home, month: str) -> list[bytes]:
    with trace.tolerating("reading the ledger", OSError):
        return (disk.read(state.LEDGER.path(home, month)) or b"").split(b"\n")
    return []


def prune(home: Home) -> None:
    oldest = _month(time.time() - KEPT_DAYS * 86400)
    for month in state.LEDGER.keys(home):
        if month < oldest:
            state.LEDGER.remove(home, month)


def _month(seconds: float) -> str:
    return time.strftime("%Y-%m", time.gmtime(seconds))
