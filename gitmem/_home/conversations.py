"""What this machine knows of each agent session: its transcript, and how far writers have read.

One small file each, in `state/conversations/`. It is never committed or synced.
"""

from __future__ import annotations

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gitmem._home import disk, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope, is_id

Conversation = dict[str, Any]
"""`session`, `project`, `transcript`, `seen`, `window`, `fired`, and a mark for each reader."""

ANY_SCOPE = "usual"
"""In the note of an edit, it stands for all the scopes that the agent may write to."""
_EDIT_SECONDS = 15
"""After that, the person may have refused the agent's edit and made one of their own."""


def read(home: Home, session: str) -> Conversation:
    return {**state.CONVERSATIONS.read(home, session), "session": session}


@contextmanager
def changing(home: Home, session: str, timeout: float = 10) -> Iterator[Conversation]:
    home.create()
    with state.CONVERSATIONS.locked(home, timeout):
        record = read(home, session)
        before = dict(record)
        yield record
        if record != before:
            state.CONVERSATIONS.write(home, {**record, "seen": time.time()}, session)


def editing(scope: Scope) -> Conversation | None:
    """The conversation whose agent has just said that it will edit this scope's files."""
    home, since = scope.home, time.time() - _EDIT_SECONDS
    for session in state.CONVERSATIONS.keys(home):
        with suppress(FileNotFoundError):
            if os.path.getmtime(state.CONVERSATIONS.path(home, session)) < since:
                continue
        record = read(home, session)
        edit = record.get("edit")
        if not isinstance(edit, dict) or edit.get("at", 0) < since:
            continue
        own = ("global", f"project:{record.get('project')}", f"session:{session}")
        if scope.name == edit.get("scope") or (
            edit.get("scope") == ANY_SCOPE and scope.name in own
        ):
            return record
    return None


def fired(record: Conversation) -> set[int]:
    """The thresholds that have started a checkpoint."""
    shares = record.get("fired")
    return {each for each in shares if isinstance(each, int)} if isinstance(shares, list) else set()


def current(home: Home, process: int) -> str | None:
    """The session that a client's process is in now. `/clear` changes it, and tells no tool."""
    session = (disk.read(state.CURRENT.path(home, str(process))) or b"").decode("ascii", "replace")
    return session if is_id(session) else None


def set_current(home: Home, process: int, session: str | None) -> None:
    if current(home, process) == session:
        return
    if session:
        disk.write(state.CURRENT.path(home, str(process)), session.encode(), durable=False)
    else:
        disk.unlink(state.CURRENT.path(home, str(process)))


def transcript(record: Conversation) -> str | None:
    """None once the client has deleted it, which is normal."""
    file = record.get("transcript")
    return file if isinstance(file, str) and os.path.isfile(file) else None


def last_active(record: Conversation) -> float:
    file, seen = transcript(record), record.get("seen")
    return os.path.getmtime(file) if file else seen if isinstance(seen, float) else 0.0
