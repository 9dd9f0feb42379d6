"""Where a repair puts what it replaces: `state/set-aside/`, which gitmem never reads."""

from __future__ import annotations

import os
import time

from gitmem._store import disk
from gitmem._store.home import Home


def folder(home: Home) -> str:
    return home.state("set-aside")


def place(home: Home, name: str) -> str:
    """A path that nothing has yet."""
    disk.make_dirs(folder(home))
    stamp = time.strftime("%Y%m%d-%H%M%S")
    return os.path.join(folder(home), f"{stamp}-{os.urandom(2).hex()}-{name.replace(':', '-')}")


def move(home: Home, path: str) -> str:
    target = place(home, os.path.basename(path))
    os.replace(path, target)
    return target
