"""The projects beside, around and inside the one in which a conversation began.

A hook asks this about every file that is touched, so it only looks at folders.
"""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from gitmem._clients.client import folders_above
from gitmem._home import disk
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects import git_config
from gitmem._projects.registry import Registry

_MOST_CHILDREN = 500


def holding(home: Home, folder: str, own: str) -> list[str]:
    """The tops of the other projects that a folder is part of. `own` is the conversation's top.

    That is its checkout, and each of which that is a submodule. A repository that merely lies
    around another has nothing to do with it.
    """
    if _is_inside(folder, os.path.realpath(home.path)):
        return []
    above = _below_the_user_s_home(folder)
    tops: list[str] = []
    for top in filter(_is_checkout, above):
        if tops and tops[-1] not in submodules(top):
            break
        tops.append(top)
    return [top for top in tops or _plain_project(home, above, own) if top != own]


def path_in(root: str, file: str) -> str | None:
    """From the top of the project's working tree that holds it, if one does."""
    worktrees = os.fsencode(os.path.join(root, ".git", "worktrees"))
    for folder in folders_above(file):
        link = os.path.join(folder, ".git")
        if folder == root or (os.path.isfile(link) and worktrees in (disk.read(link) or b"")):
            return os.path.relpath(file, folder).replace(os.sep, "/")
    return None


def inside(home: Home, own: str) -> list[str]:
    """The tops of the projects below a folder, as far as they are known or in plain sight."""
    known = [top for top in Registry(home).checkouts if top != own and _is_inside(top, own)]
    near = submodules(own) if _is_checkout(own) else _children(own)
    return sorted({*filter(os.path.isdir, known), *filter(_is_checkout, near)})


def submodules(top: str) -> list[str]:
    settings = git_config.read(os.path.join(top, ".gitmodules"))
    paths = (value for key, value in settings if key.endswith(".path"))
    folders = (os.path.normpath(os.path.join(top, path)) for path in paths)
    return [folder for folder in folders if _is_inside(folder, top)]


def _plain_project(home: Home, above: list[str], own: str) -> list[str]:
    """The nearest folder with memory, if it is in line with `own`. So /tmp is not everybody's."""
    registry = Registry(home)
    for top in above:
        row = registry.checkouts.get(top)
        is_in_line = _is_inside(top, own) or _is_inside(own, top)
        if row and is_in_line and Scope.of_project(home, registry.follow(row["id"])).head():
            return [top]
    return []


def _below_the_user_s_home(folder: str) -> list[str]:
    """What is remembered of the home folder or the top one is not about all that they hold."""
    above = folders_above(folder)[:-1]
    user_home = os.path.realpath(os.path.expanduser("~"))
    return above[: above.index(user_home)] if user_home in above else above


def _children(folder: str) -> Iterator[str]:
    with suppress(OSError), os.scandir(folder) as items:
        yield from (each.path for each in islice(items, _MOST_CHILDREN) if not each.is_symlink())


def _is_checkout(folder: str) -> bool:
    return os.path.exists(os.path.join(folder, ".git"))


def _is_inside(folder: str, top: str) -> bool:
    return os.path.join(folder, "").startswith(os.path.join(top, ""))
