"""Moving the branch and the files to a new commit, so that a crash anywhere can be finished.

New files are staged and the plan is made durable; then the branch moves, which is the moment of
commit; then each file is swapped. What is left in the staging folder shows which swaps happened.
"""

import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from functools import cache

from gitmem._home import disk
from gitmem._store.worktree import Worktree, blob_id, leads_out, signature


def prepare(
    tree: Worktree,
    commit: str,
    wanted: Mapping[str, str],
    seen: Mapping[str, str],
    read: Callable[[str], bytes],
) -> None:
    """Stage the blobs in `wanted` that differ from those `seen` on disk, and record the plan."""
    disk.make_dirs(_staged(tree, ""))
    moves = []
    # Removals go first, to make room for a file that takes over a name in another letter case.
    for path in sorted(wanted.keys() | seen.keys(), key=lambda path: (path in wanted, path)):
        if wanted.get(path) != seen.get(path) and path not in tree.skipped:
            name = os.urandom(8).hex()
            if path in wanted:
                disk.write_new(_staged(tree, f"{name}.new"), read(wanted[path]))
            moves.append([path, wanted.get(path), seen.get(path), name])
    if moves:
        disk.flush_folder(_staged(tree, ""))
    settled = {
        path: seen.get(path)
        for path in seen.keys() | tree.given.keys()
        if wanted.get(path) == seen.get(path) != tree.given.get(path) and path not in tree.skipped
    }
    tree.pending = {"head": commit, "moves": moves, "settled": settled}
    tree.save(durable=True)


def perform(tree: Worktree) -> None:
    assert tree.pending
    folders = set()
    for path, blob, seen, name in tree.pending["moves"]:
        target = tree.scope.file(path)
        new, old = _staged(tree, f"{name}.new"), _staged(tree, f"{name}.old")
        folders.add(os.path.dirname(target))
        # If the file came or went just now, it is left for the next capture to merge.
        with suppress(FileNotFoundError, FileExistsError, NotADirectoryError, IsADirectoryError):
            if blob is None:
                disk.replace(target, old)
                with suppress(OSError):
                    if "/" in path:
                        os.removedirs(os.path.dirname(target))
            elif seen is None:
                _create(tree, path, new)
            else:
                _replace(new, target, old)
    for folder in folders:
        disk.flush_folder(folder)


def conclude(tree: Worktree) -> None:
    """Record what was swapped, whether `perform` ran in full, in part or not at all."""
    assert tree.pending
    if tree.scope.head() == tree.pending["head"]:
        tree.head = tree.pending["head"]
        for path, blob in tree.pending["settled"].items():
            _note(tree, path, blob)
    for path, blob, seen, name in tree.pending["moves"]:
        with suppress(OSError):
            # A new file is linked into place first, and only then leaves the staging folder.
            if os.path.samefile(staged := _staged(tree, f"{name}.new"), tree.scope.file(path)):
                disk.unlink(staged)
        new, old = (disk.read(_staged(tree, f"{name}.{side}")) for side in ("new", "old"))
        if (old is None) if blob is None else (new is not None and blob_id(new) == blob):
            continue
        displaced, side = (old, "old") if new is None else (new, "new")
        if displaced is not None and blob_id(displaced) != seen:
            tree.late.append([path, tree.given.get(path, ""), f"{name}.{side}"])
        _note(tree, path, blob)
    tree.pending = None
    tree.save(durable=bool(tree.late))
    clear_stage(tree)


def late_save(tree: Worktree, name: str) -> bytes | None:
    return disk.read(_staged(tree, name))


def clear_stage(tree: Worktree) -> None:
    keep = {name for _, _, name in tree.late}
    with suppress(FileNotFoundError):
        for name in set(os.listdir(_staged(tree, ""))) - keep:
            disk.unlink(_staged(tree, name))


def _note(tree: Worktree, path: str, blob: str | None) -> None:
    tree.given.pop(path, None)
    tree.signatures.pop(path, None)
    if blob:
        tree.given[path] = blob
        with suppress(OSError):
            now = signature(os.lstat(tree.scope.file(path)))
            if blob_id(disk.read(tree.scope.file(path)) or b"") == blob:
                tree.signatures[path] = now


def _staged(tree: Worktree, name: str) -> str:
    return os.path.join(tree.folder, "stage", name)


def _create(tree: Worktree, path: str, new: str) -> None:
    target = tree.scope.file(path)
    folder = os.path.dirname(target)
    if leads_out(tree.scope.path, path):
        return
    disk.make_dirs(folder)
    try:
        os.link(new, target)
    except OSError:
        if not os.path.lexists(target):
            disk.replace(new, target)
    else:
        disk.unlink(new)


def _replace(new: str, target: str, old: str) -> None:
    """Swap a file in, and keep the one it displaces: an editor may have saved it this instant."""
    exchange = _exchange()
    if exchange and exchange(os.fsencode(new), os.fsencode(target)) == 0:
        return
    try:
        os.link(target, old)
    except FileNotFoundError:
        raise
    except OSError:
        disk.write(old, disk.read(target) or b"", durable=False)
    disk.replace(new, target)


@cache
def _exchange() -> Callable[[bytes, bytes], int] | None:
    """The system call that swaps two names at once, where there is one."""
    if sys.platform == "win32":
        return None
    try:
        import ctypes  # noqa: PLC0415

        library = ctypes.CDLL(None)
        if sys.platform == "darwin":
            swap = library.renamex_np
            return lambda first, second: int(swap(first, second, 2))
        here, swap = -100, library.renameat2
        return lambda first, second: int(swap(here, first, here, second, 2))
    except (ImportError, OSError, AttributeError):
        return None
