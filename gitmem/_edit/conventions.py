"""Where agents and their tools keep notes in a project, and which of those files say the same."""

import os
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator

from gitmem._edit import sources
from gitmem._entries import limits, marked_block, notes

_IN_ANY_PACKAGE = (
    ".claude/CLAUDE.md",
    ".github/copilot-instructions.md",
    ".claude/rules",
    ".cursor/rules",
    ".windsurf/rules",
    ".kiro/steering",
    ".github/instructions",
    ".roo/rules",
)
_RULE_FILES = (".cursorrules", ".windsurfrules", ".clinerules")
_AT_THE_TOP = (*_RULE_FILES, "memory-bank", ".serena/memories", "MEMORY.md")
"""An import could not limit these to a package, and their tools look for them only at the top."""
_NOT_OURS = {"node_modules", "site-packages", "__pycache__", "vendor", "third_party"}
_MARKS_OF_OTHERS = {".git", ".hg", "pyvenv.cfg", "conda-meta", "CACHEDIR.TAG"}
"""What another checkout, an environment or a cache has at its top."""
_PRIVATE = ("claude.local.md", "agents.override.md")
_MOST_SECONDS = 5


def at_top(root: str) -> list[str]:
    """The files and folders of notes that need no search."""
    return list(_in_folder(root, _listing(root), (*_IN_ANY_PACKAGE, *_AT_THE_TOP)))


def in_packages(root: str, is_ignored: Callable[[str], bool]) -> tuple[list[str], bool]:
    """Those further down, the nearest first, and whether there was time to look everywhere."""
    found: list[str] = []
    deadline = time.monotonic() + _MOST_SECONDS
    queue = deque(_subfolders(_listing(root)))
    while queue and time.monotonic() < deadline:
        folder = queue.popleft()
        if is_ignored(folder):
            continue
        items = _listing(folder)
        if _MARKS_OF_OTHERS.isdisjoint(item.name for item in items):
            found += _in_folder(folder, items, _IN_ANY_PACKAGE)
            queue += _subfolders(items)
    return found, not queue


def _listing(folder: str) -> list[os.DirEntry[str]]:
    try:
        with os.scandir(folder) as items:
            return sorted(items, key=lambda item: item.name)
    except OSError:
        return []


def _subfolders(items: Iterable[os.DirEntry[str]]) -> Iterator[str]:
    for item in items:
        is_passed = item.name.startswith(".") or item.name in _NOT_OURS
        if not is_passed and item.is_dir(follow_symlinks=False):
            yield item.path


def _in_folder(folder: str, items: list[os.DirEntry[str]], places: Iterable[str]) -> Iterator[str]:
    names = {item.name for item in items}
    # Clients look for capitals, and `docs/agents.md` is a page about agents.
    guides = [item for item in items if notes.is_guide(item.name) and item.name[:6].isupper()]
    guides.sort(key=lambda item: notes.GUIDES.index(item.name.lower()))
    paths = [item.path for item in guides]
    for place in places:
        if place.partition("/")[0] in names:
            paths.append(os.path.join(folder, *place.split("/")))
    return filter(_holds_notes, paths)


def _holds_notes(path: str) -> bool:
    """A file that cannot be read counts, so that the person hears of it."""
    if os.path.isdir(path):
        return any(sources.walk(path, []))
    return os.path.isfile(path) and _own_text(path) != b""


def _own_text(path: str) -> bytes | None:
    """Without what gitmem exported to it."""
    try:
        with open(path, "rb") as file:
            data = file.read(limits.FILE_BYTES + 1)
    except OSError:
        return None
    return marked_block.without(data).replace(b"\r\n", b"\n").strip()


def is_private(path: str) -> bool:
    """Whether its name says that it is one person's."""
    return os.path.basename(path).lower() in _PRIVATE


def twin_of(path: str, others: Iterable[str], root: str) -> str | None:
    """The one of `others` that it is a link to or a copy of, and that applies to the same files."""
    package = _package(path, root)
    for other in others:
        if other != path and package is not None and _package(other, root) == package:
            if os.path.realpath(other) == os.path.realpath(path):
                return other
            if os.path.isfile(path) and os.path.isfile(other) and _are_copies(path, other):
                return other
    return None


def _are_copies(one: str, other: str) -> bool:
    text = _own_text(one)
    return bool(text) and text == _own_text(other)


def _package(path: str, root: str) -> str | None:
    """None for what is neither a guide nor a tool's rules in this project."""
    if not sources.is_in(path, root):
        return None
    relative = os.path.relpath(path, root).replace(os.sep, "/")
    if os.path.isdir(path):
        is_rules = f"/{relative}".endswith(tuple(f"/{place}" for place in _IN_ANY_PACKAGE))
        return sources.package_of(f"{relative}/") if is_rules else None
    is_guide = notes.is_guide(relative) or relative in _RULE_FILES
    return sources.package_of(relative) if is_guide else None
