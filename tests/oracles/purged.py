"""Where a purged text still is, in stores and on remotes. Plain git does the looking."""

import subprocess
from pathlib import Path

from tests.privacy.looking import holders

FOLDERS = ("global", "projects", "team", "accepted")
"""The kinds of scope, as a store's folders and a remote's branches name them."""
UNREACHABLE = "objects that no branch reaches"


def _git(repository: Path, *args: str, stdin: bytes = b"") -> bytes:
    return subprocess.check_output(["git", "--git-dir", repository, *args], input=stdin)


def in_branches(repository: Path, text: str) -> set[str]:
    """The kinds of scope whose branches hold it, in a remote or in a machine's copy of one."""
    found, reached = set(), set[bytes]()
    for kind in (*FOLDERS, "store"):
        globs = (f"--glob=refs/*/{kind}{end}" for end in ("*", "/*"))
        ids = _git(repository, "rev-list", "--objects", "--no-object-names", *globs)
        reached.update(ids.split())
        if ids and text.encode() in _git(repository, "cat-file", "--batch", stdin=ids):
            found.add(kind)
    every = _git(repository, "cat-file", "--batch-all-objects", "--batch-check=%(objectname)")
    rest = b"\n".join(set(every.split()) - reached)
    if text.encode() in _git(repository, "cat-file", "--batch", stdin=rest):
        found.add(UNREACHABLE)
    return found


def on_remote(remote: Path, text: str) -> set[str]:
    return in_branches(remote, text) if holders(text, remote, quarantine=True) else set()


def in_store(store: Path, text: str) -> set[str]:
    """The kinds of scope that hold it, and the path of each other file that does."""
    found = set()
    for path in (Path(each) for each, _ in holders(text, store, quarantine=True)):
        parts = path.relative_to(store).parts
        if parts[0] == "memory":
            found.add(parts[1])
        elif parts[:2] == ("cache", "remotes"):
            found |= in_branches(store.joinpath(*parts[:3]), text)
        else:
            found.add("/".join(parts))
    return found
