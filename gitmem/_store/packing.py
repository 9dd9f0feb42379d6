"""Packing loose objects, which take many times the room of packed ones."""

import os
from contextlib import suppress

import pygit2

from gitmem import _store
from gitmem._home import disk, in_use, trace
from gitmem._home.scope import Damaged
from gitmem._store.repository import Repository, loose_objects

_SAMPLE = [f"{number:02x}" for number in range(0, 256, 8)]
_MOST_LOOSE = 240
_MOST_LOOSE_BYTES = 4 * 1024 * 1024


def pack_if_due(repository: Repository) -> None:
    """Pack once about eighty commits lie loose. Call with the scope's lock held."""
    with trace.tolerating("packing", OSError, pygit2.GitError, Damaged):
        sample = loose_objects(repository.git_dir, _SAMPLE)
        size = sum(os.path.getsize(path) for path in sample.values())
        if len(sample) * 8 > _MOST_LOOSE or (len(sample) > 4 and size * 8 > _MOST_LOOSE_BYTES):
            # Geometric packing keeps the packs few, and rewrites a large one only rarely.
            flags = "-dqn", "--geometric=2"
            if not _repack_by_git(repository, *flags):
                _pack(repository, list(loose_objects(repository.git_dir)), [])


def pack_all(repository: Repository) -> None:
    """Put everything in one pack, and drop nothing. Call with the scope's lock held."""
    if not _repack_by_git(repository, "-adqnf", "--keep-unreachable"):
        _pack(repository, [str(id) for id in repository.git.odb], _packs(repository.git_dir))


def keep_only(repository: Repository, ids: list[str]) -> None:
    """Put these objects in one pack, and delete every other. Call with the scope's lock held."""
    _pack(repository, list(dict.fromkeys(reversed(ids))), _packs(repository.git_dir))
    for item in os.scandir(os.path.join(repository.git_dir, "objects")):
        if item.name not in ("pack", "info"):
            disk.remove(item.path)
    repository.reopen()


def _pack(repository: Repository, ids: list[str], replaces: list[str]) -> None:
    if not ids:
        return
    repository.check_loose()
    # Written aside first: a pack of the same objects has the same name as the one it replaces.
    draft = os.path.join(repository.git_dir, "gitmem", "pack")
    disk.remove(draft)
    disk.make_dirs(draft)
    _write_pack(repository, ids, draft)
    names = sorted(os.listdir(draft), reverse=True)
    for name in names:
        disk.replace(
            os.path.join(draft, name), os.path.join(repository.git_dir, "objects", "pack", name)
        )
    files = loose_objects(repository.git_dir)
    stale = [path for path in replaces if os.path.basename(path) not in names]
    for path in sorted(stale) + [files[id] for id in ids if id in files]:
        disk.unlink(path)
        with suppress(OSError):
            os.rmdir(os.path.dirname(path))


def _write_pack(repository: Repository, ids: list[str], folder: str) -> None:
    """The builder keeps the old packs open, so it must be gone before they are deleted."""
    builder = pygit2.PackBuilder(repository.git)
    for id in ids:
        builder.add(pygit2.Oid(hex=id))
    builder.write(folder)


def _repack_by_git(repository: Repository, *flags: str) -> bool:
    # On Windows, git would leave behind any pack that this process has open.
    in_use.let_go()
    return _store.git_program.run_local(repository.git_dir, "repack", *flags)


def _packs(git_dir: str) -> list[str]:
    return [item.path for item in os.scandir(os.path.join(git_dir, "objects", "pack"))]
