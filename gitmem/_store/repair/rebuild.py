"""Rebuilding a damaged repository from all that can still be read.

Objects come from the old repository, from the copy of its remote, and from the scope's files. If
they make every commit whole, history is exactly as it was. A commit that cannot be made whole is
left out, so its changes count as the next one's, or as a hand edit. The files are never touched.
"""

import os
import shutil
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import pygit2
from pygit2.enums import FileMode, ObjectType

from gitmem._home import disk, state, trace
from gitmem._home.scope import Damaged, Scope
from gitmem._store import message, packing, paths
from gitmem._store.repository import Repository, create, open_git
from gitmem._store.worktree import Worktree

_UNREADABLE = (Damaged, pygit2.GitError, OSError, ValueError, KeyError)


class Rebuilt(NamedTuple):
    kept: int
    complete: bool
    """Whether every revision was kept, under its own id."""
    old: str | None
    """Where the damaged repository is now."""


def fault(scope: Scope) -> str | None:
    """What is wrong with a scope's repository. This reads every object that its history needs."""
    head = scope.head()
    if not os.path.isdir(scope.git_dir):
        return "it has no .git folder" if Worktree(scope).scan() else None
    if not head:
        return "its branch is lost" if Worktree(scope).head else None
    repository = Repository(scope)
    try:
        open_git(scope.git_dir)
        repository.check_loose()
    except Damaged as error:
        return error.cause
    except _UNREADABLE as error:
        return f"git cannot open it: {error}"
    waiting, seen = [head], {head}
    while waiting:
        if (found := _read([repository], id := waiting.pop())) is None:
            return f"object {id[:12]} is missing or corrupt"
        waiting += (fresh := set(_names(found)) - seen)
        seen |= fresh
    return None


def rebuild(scope: Scope, copies: Sequence[str], shared: str | None) -> Rebuilt:
    """Call with the scope's lock held. `shared` is the last commit that the remote also had."""
    work = state.REPAIRING.path(scope.home, scope.name.replace(":", "-"))
    disk.remove(work)
    old, new = _reader(scope, os.path.join(work, "old")), os.path.join(work, "new")
    create(new)
    sources = [_of_files(scope, os.path.join(work, "files")), old]
    sources += [Repository(scope, copy) for copy in copies]
    rebuilder = _Rebuild(sources, open_git(new), old)
    named = [id for id in (scope.head(), Worktree(scope).head) if id]
    tip = next((id for id in named if rebuilder.commit(id)), None)
    complete = tip is not None or not named
    if not tip:
        tip = rebuilder.newest_before(None) or (
            shared if shared and rebuilder.commit(shared) else None
        )
    head = rebuilder.history(tip) if tip else None
    repository = Repository(scope, new)
    if head:
        repository.move_branch(head)
        repository.write_index(repository.snapshot(head).files)
        packing.pack_all(repository)
    if os.path.isdir(own := os.path.join(scope.git_dir, "gitmem")):
        shutil.copytree(own, os.path.join(new, "gitmem"), dirs_exist_ok=True)
    if head != Worktree(scope).head:
        Worktree(scope).forget(os.path.join(new, "gitmem"))
    kept_at = (
        state.aside_path(scope.home, f"{scope.name}.git")
        if os.path.lexists(scope.git_dir)
        else None
    )
    if kept_at:
        disk.move(scope.git_dir, kept_at)
    disk.move(new, scope.git_dir)
    disk.remove(work)
    return Rebuilt(rebuilder.kept, complete and head == tip, kept_at)


def _reader(scope: Scope, folder: str) -> Repository:
    """The old objects in a fresh repository, since the old one's own settings may be the fault."""
    create(folder, bare=True)
    objects = os.path.join(scope.git_dir, "objects")
    if os.path.isdir(objects):
        shutil.copytree(objects, os.path.join(folder, "objects"), dirs_exist_ok=True)
    return Repository(scope, folder)


def _of_files(scope: Scope, folder: str) -> Repository:
    """The blobs and trees that the files make. Only those that a commit names are ever taken."""
    create(folder, bare=True)
    repository = Repository(scope, folder)
    found = {path: disk.read(scope.file(path)) for path in Worktree(scope).scan()}
    blobs = {
        path: str(repository.git.create_blob(data))
        for path, data in found.items()
        if data is not None and paths.is_safe(path)
    }
    repository.write_tree(blobs, {})
    return repository


class _Rebuild:
    def __init__(
        self, sources: list[Repository], target: pygit2.Repository, old: Repository
    ) -> None:
        self.kept = 0
        self._sources = sources
        self._target = target
        self._old = old
        self._whole: dict[str, bool] = {}
        self._clocks: dict[str, int] | None = None

    def commit(self, id: str) -> pygit2.Commit | None:
        found = _read(self._sources, id)
        return found if isinstance(found, pygit2.Commit) else None

    def newest_before(self, child: pygit2.Commit | None) -> str | None:
        """An unreadable commit takes the names of its parents with it, so the clocks must tell."""
        if self._clocks is None:
            self._clocks = {}
            with trace.tolerating("listing the old objects", *_UNREADABLE):
                for id in map(str, self._old.git.odb):
                    if commit := self.commit(id):
                        self._clocks[id] = _clock(commit)
        earlier = [(c, id) for id, c in self._clocks.items() if not child or c < _clock(child)]
        return max(earlier)[1] if earlier else None

    def history(self, tip: str) -> str | None:
        """Copy the commits up to `tip`, oldest first, and return what stands for it."""
        standing: dict[str, list[str]] = {}
        stack = [tip]
        while stack:
            commit = self.commit(stack[-1])
            assert commit is not None
            named = [str(id) for id in commit.parent_ids]
            found = (id if self.commit(id) else self.newest_before(commit) for id in named)
            parents = [id for id in found if id]
            if waiting := [id for id in parents if id not in standing and id not in stack]:
                stack.append(waiting[0])
                continue
            new = list(dict.fromkeys(each for id in parents for each in standing.get(id, ())))
            standing[stack.pop()] = self._copy(commit, named, new)
        return next(iter(standing[tip]), None)

    def _copy(self, commit: pygit2.Commit, named: list[str], parents: list[str]) -> list[str]:
        if not self._take(str(commit.tree_id)):
            return parents
        self.kept += 1
        raw = commit.read_raw()
        if parents != named:
            tree, *rest = raw.split(b"\n", len(named) + 1)
            raw = b"\n".join([tree, *(f"parent {id}".encode() for id in parents), rest[-1]])
        return [str(self._target.odb.write(ObjectType.COMMIT, raw))]

    def _take(self, id: str) -> bool:
        """Copy a blob, or a tree with all that is in it, if none of that is lost."""
        if id not in self._whole:
            found = _read(self._sources, id)
            self._whole[id] = found is not None and all(map(self._take, _names(found)))
            if found is not None and self._whole[id]:
                self._target.odb.write(found.type, found.read_raw())
        return self._whole[id]


def _read(sources: Sequence[Repository], id: str) -> pygit2.Object | None:
    """libgit2 checks each object against its hash."""
    if len(id) == 40:
        for source in sources:
            with trace.tolerating("reading an old object", *_UNREADABLE):
                return source.object(id, pygit2.Object)
    return None


def _names(found: pygit2.Object) -> Iterator[str]:
    if isinstance(found, pygit2.Commit):
        yield from map(str, (found.tree_id, *found.parent_ids))
    elif isinstance(found, pygit2.Tree):
        yield from (str(item.id) for item in found if item.filemode != FileMode.COMMIT)


def _clock(commit: pygit2.Commit) -> int:
    stated = message.read_trailers(commit.raw_message.decode("utf-8", "replace")).get("Clock", "")
    return int(stated[:18]) if stated.isascii() and stated.isdigit() else commit.commit_time * 1000
