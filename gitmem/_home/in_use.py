"""Windows will not delete, move or replace a file that is open or read-only.

The holder may be this process, since libgit2 keeps every pack open that it has read. It may also be
another reader, an indexer or a virus scanner, which soon lets go.
"""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

Result = TypeVar("Result")

OPEN_FILES_STAY = sys.platform == "win32"
CLOSERS: list[Callable[[], None]] = []
"""A module that keeps files open adds a function that closes those of the calling thread."""
_WINDOWS_PAUSES = (0.01, 0.02, 0.05, 0.1, 0.2, 0.5, 1.0)


def let_go() -> None:
    """Close what would keep another process from deleting files. It is opened again when needed."""
    if OPEN_FILES_STAY:
        _close_own()


def _close_own() -> None:
    for close in CLOSERS:
        close()


def patiently(action: Callable[[], Result]) -> Result:
    """On Windows, try again for about two seconds while the system refuses."""
    if sys.platform == "win32":
        for pause in _WINDOWS_PAUSES:
            with suppress(PermissionError):
                return action()
            time.sleep(pause)
    return action()


def clearing(path: str, action: Callable[[], None]) -> None:
    """For an action that takes away what is at `path`: if it is refused, mend what can be mended.

    Linux refuses in the same way on a Windows drive or share.
    """
    with suppress(PermissionError):
        return action()
    _close_own()
    _make_writable(path)
    return patiently(action)


def _make_writable(path: str) -> None:
    files = [os.path.join(folder, name) for folder, _, names in os.walk(path) for name in names]
    for file in [path] if os.path.isfile(path) else files:
        with suppress(OSError):
            if not os.path.islink(file):
                os.chmod(file, os.stat(file).st_mode | 0o200)
