"""Carrying out a purge in one scope's repository: its refs, its announcement and its objects."""

import os
import re
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from glob import escape, glob

import pygit2

from gitmem._home import disk, state
from gitmem._home.home import Home
from gitmem._home.scope import BRANCH
from gitmem._purge.eraser import Eraser
from gitmem._purge.rewrite import CommitGraph, Rewrite
from gitmem._store import packing, transfer
from gitmem._store.message import CommitSpec, Trailers
from gitmem._store.purge_log import Purge
from gitmem._store.repository import Repository, is_cut_short, loose_objects, open_git
from gitmem._store.transaction import Transaction

_TRACES = ("*_HEAD", "*MSG", "AUTO_MERGE", "objects/info/commit-graph", "info/refs")
"""Where plain git leaves messages, and the ids of commits that are about to go."""
_TRACE_FOLDERS = ("logs", "rr-cache", "lost-found", "objects/info/commit-graphs")


def tips(repository: Repository) -> dict[str, str]:
    """The commit of every ref, since a person may have made branches, tags or a stash."""
    found = {}
    if repository.exists():
        for reference in repository.git.references.iterator():
            if isinstance(reference.target, pygit2.Oid):
                try:
                    found[reference.name] = str(reference.peel(pygit2.Commit).id)
                except (pygit2.InvalidSpecError, ValueError):
                    continue
    return found


def has_leftovers(repository: Repository, purges: Sequence[Purge]) -> bool:
    """Whether an object that no ref reaches holds the text, as after `git reset` or `git add`."""
    if not repository.exists():
        return False
    repository.check_loose()
    reached, eraser = (
        set(transfer.reachable(repository, tips(repository).values())),
        Eraser(purges),
    )
    left = (repository.git[id] for id in repository.git.odb if str(id) not in reached)
    return any(eraser.holds(each.read_raw()) for each in left)


def may_hold(git_dir: str, eraser: Eraser) -> bool:
    """For a repository that was set aside. One that cannot be read may hold anything."""
    try:
        if any(is_cut_short(git_dir, id) for id in loose_objects(git_dir)):
            return True
        git = open_git(git_dir)
        objects = (git[id].read_raw() for id in git.odb)
        return any(eraser.losses("any.md", data) is not None for data in objects)
    except (pygit2.GitError, OSError, KeyError, ValueError):
        return True


def rewrite_refs(
    work: Transaction,
    purges: Sequence[Purge],
    like: CommitGraph | None = None,
    progress: Callable[[str], object] = str,
    unannounced: Container[str] = (),
) -> Mapping[str, str]:
    """Move every ref, and the files, to the purged history. Returns what became of each commit."""
    repository, refs = work.repository, tips(work.repository)
    new = Rewrite(repository, purges, like, unannounced).run(
        CommitGraph(repository, refs.values()), (), progress
    )
    for name, commit in refs.items():
        if name == BRANCH:
            work.advance(new[commit])
        elif new[commit] != commit:
            repository.git.references.create(name, new[commit], True)
    _follow(work.scope.home, new)
    return new


def _follow(home: Home, new: Mapping[str, str]) -> None:
    """A run's record names the revisions that it read and made, and a held one needs them."""
    for file in (state.RUNS.path(home, id) for id in state.RUNS.keys(home)):
        old = (disk.read(file) or b"").decode("latin-1")
        if (text := re.sub("[0-9a-f]{40}", lambda id: new.get(id[0], id[0]), old)) != old:
            disk.write(file, text.encode("latin-1"))


def announce(work: Transaction, purges: Iterable[Purge]) -> None:
    """Raise the epoch for each purge that the scope's history does not tell of yet."""
    told = set(CommitGraph(work.repository, [work.head.commit]).purges)
    for purge in purges:
        if purge.id not in told:
            told.add(purge.id)
            summary = f"Purge {'an entry' if purge.entries else 'a text'} from history"
            trailers: Trailers = {**purge.trailers(), "Epoch": str(len(told))}
            work.commit(work.head, CommitSpec("scrub", summary, trailers=trailers), empty=True)


def prune(work: Transaction) -> None:
    """Delete all that no ref reaches, and every log that could lead back to it."""
    repository, git_dir = work.repository, work.repository.git_dir
    for folder in _TRACE_FOLDERS:
        disk.remove(os.path.join(git_dir, folder))
    for file in (file for each in _TRACES for file in glob(os.path.join(escape(git_dir), each))):
        disk.unlink(file)
    refs, kept = tips(repository), []
    for reference in list(repository.git.references.iterator()):
        if reference.name in refs:
            kept.append(str(reference.target))
        elif isinstance(reference.target, pygit2.Oid):
            reference.delete()
    repository.write_index(work.head.files)
    # The index has a tree of its own where the head holds a file that gitmem refuses.
    kept += [repository.write_tree(work.head.files, {})]
    packing.keep_only(repository, [*kept, *transfer.reachable(repository, refs.values())])
