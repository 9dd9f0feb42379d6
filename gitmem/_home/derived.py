"""How derived data is kept: under one version, with a checksum, and never at the cost of a call.

The version follows from the installed code, so nobody has to raise it. Each version has a folder of
its own in `cache/`, and so two that share a store neither read nor replace each other's files.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterator
from importlib.machinery import PathFinder
from zlib import crc32

from gitmem._home import disk, trace

_LIBRARIES = ("markdown_it", "tantivy")
"""Those whose work is in a cache."""
_NOT_STAMPED = (
    "__pycache__", "_browse", "_cli", "_clients", "_edit", "_health", "_inbox", "_privacy",
    "_purge", "_setup", "_sync", "_web", "_writers",
)  # fmt: skip
"""These put nothing into a cache. Every hook pays for each file that is stamped."""
_PREFIX = "v-"
_OTHERS_KEPT = 2
"""A server that was started before an upgrade goes on using its own folder."""


def _stamps(folder: str) -> Iterator[str]:
    for item in os.scandir(folder):
        if item.name.endswith(".py"):
            yield _stamp(item.path)
        elif item.name not in _NOT_STAMPED and item.is_dir():
            yield from _stamps(item.path)


def _stamp(path: str) -> str:
    try:
        status = os.stat(path)
    except FileNotFoundError:
        return path  # An upgrade is under way, or an editor has left a link to nothing.
    return f"{path} {status.st_size} {status.st_mtime_ns}"


def _version() -> str:
    """From the paths, sizes and times of the source files, which is far quicker than their text."""
    package = os.path.dirname(os.path.dirname(__file__))
    stamps = [sys.version, *sorted(_stamps(package))]
    for library in _LIBRARIES:
        found = PathFinder.find_spec(library)
        if found and found.origin:
            stamps.append(_stamp(found.origin))
    return f"{crc32(os.fsencode(' '.join(stamps))):08x}"


VERSION = _version()
"""Fixed at the start, since a server may outlive the files that it was loaded from."""
FOLDER = _PREFIX + VERSION


def load(path: str) -> bytes | None:
    """Exactly what `save` was given, or None. So a caller need not doubt what it gets."""
    with trace.tolerating(f"reading {path}", OSError):
        sealed = disk.read(path)
        if sealed is None:
            return None
        seal, _, data = sealed.partition(b"\n")
        if seal == _seal(data):
            return data
        trace.note(f"{path} is damaged, and is made again")
    return None


def save(path: str, data: bytes) -> None:
    disk.write(path, b"%b\n%b" % (_seal(data), data), durable=False)


def _seal(data: bytes) -> bytes:
    return b"%b %08x" % (VERSION.encode(), crc32(data))


def make_folder(cache: str) -> None:
    """Make this version's folder. The first time, delete those of all but the latest others."""
    own = os.path.join(cache, FOLDER)
    if os.path.isdir(own):
        return
    disk.make_dirs(own)
    with trace.tolerating("deleting the caches of earlier versions", OSError):
        others = [each for each in os.scandir(cache) if each.name.startswith(_PREFIX)]
        others = [each for each in others if each.name != FOLDER]
        others.sort(key=lambda each: each.stat().st_mtime_ns, reverse=True)
        for each in others[_OTHERS_KEPT:]:
            disk.remove(each.path)
