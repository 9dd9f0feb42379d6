"""The commit that a working folder has checked out, read without loading git."""

from __future__ import annotations

import os

from gitmem._store import disk

_MOST_LINKS = 5


def head(folder: str) -> str | None:
    """None if the folder is not the top of a working tree, or has no commit yet."""
    try:
        own = os.path.join(folder, ".git")
        if os.path.isfile(own):
            own = os.path.join(folder, _text(own).removeprefix("gitdir:").strip())
        common = os.path.join(own, _text(os.path.join(own, "commondir")))
        value = _text(os.path.join(own, "HEAD"))
        for _ in range(_MOST_LINKS):
            if not value.startswith("ref:"):
                break
            name = value.removeprefix("ref:").strip()
            value = _text(os.path.join(common, name)) or _packed(common, name)
    except (OSError, ValueError):
        return None
    return value if len(value) >= 40 and not value.strip("0123456789abcdef") else None


def _packed(git_dir: str, name: str) -> str:
    before, found, _ = f"{_text(os.path.join(git_dir, 'packed-refs'))}\n".partition(f" {name}\n")
    return before.rpartition("\n")[2] if found else ""


def _text(path: str) -> str:
    return os.fsdecode(disk.read(path) or b"").strip()
