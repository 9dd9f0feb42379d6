"""Closing the packs that libgit2 keeps open, which Windows would let nobody delete.

A `pygit2.Repository` refers to itself, so it outlives its last use until a collection of cycles.
One that is still in use gets a new object database, since its `free` would leave it unusable.
"""

import gc
import os
import threading
from weakref import WeakValueDictionary

import pygit2

from gitmem._home import disk, in_use, trace


class _InThisThread(threading.local):
    """Another thread may be in the middle of a read."""

    def __init__(self) -> None:
        self.opened: WeakValueDictionary[int, pygit2.Repository] = WeakValueDictionary()


_here = _InThisThread()


def note(git: pygit2.Repository) -> pygit2.Repository:
    _here.opened[id(git)] = git
    return git


def _close() -> None:
    if not _here.opened:
        return
    gc.collect()
    alive = list(_here.opened.values())
    # Repositories share an open pack, so all must drop it before any finds it again.
    for git in alive:
        git.set_odb(pygit2.Odb())
    for git in alive:
        with trace.tolerating("opening a repository again", pygit2.GitError, OSError, KeyError):
            git.set_odb(pygit2.Odb(_objects(git)))


def _objects(git: pygit2.Repository) -> str:
    """A linked working tree has its objects in the main one's repository."""
    common = disk.read(os.path.join(git.path, "commondir")) or b""
    return os.path.join(git.path, os.fsdecode(common.strip()), "objects")


in_use.CLOSERS.append(_close)
