"""Private, atomic and locked access to files, on every platform."""

from __future__ import annotations

import errno
import json
import os
import re
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

from gitmem._home import in_use
from gitmem.errors import GitmemError, StoreError

if sys.platform == "win32":
    import msvcrt
else:
    import fcntl

_BINARY = getattr(os, "O_BINARY", 0)
_IN_USE = (5, 32, 33)
"""The numbers of Windows' errors for a file that is open elsewhere. 5 is also a plain denial."""
_NOT_ON_WINDOWS = (
    r'(?i)[<>:"|?*]|[. ](?:/|$)'
    r"|(?:^|/)(?:con|conin\$|conout\$|prn|aux|nul|(?:com|lpt)[0-9¹²³]) *(?:[./]|$)"
)
_FULL = ("No space left", "File too large", "quota exceeded")
_FORBIDDEN = ("Permission denied", "Read-only file system")


@contextmanager
def private(folder: str) -> Iterator[None]:
    """Make what libgit2 or tantivy creates in a folder meanwhile readable by its owner alone.

    They follow the umask, which belongs to the program that uses gitmem and is never changed.
    Until the modes are set, the folders above keep other users out.
    """
    since = time.time() - 2
    try:
        yield
    finally:
        _tighten(folder, since)


def _tighten(folder: str, since: float) -> None:
    with suppress(OSError):
        has_news = os.stat(folder).st_mtime >= since
        for item in list(os.scandir(folder)):
            if has_news and not item.is_symlink():
                with suppress(OSError):
                    if (mode := item.stat().st_mode) & 0o077:
                        os.chmod(item.path, mode & 0o700)
            if item.is_dir(follow_symlinks=False):
                _tighten(item.path, since)


def is_possible_name(path: str) -> bool:
    """Of a relative path. Windows forbids some signs, and keeps some names for its devices."""
    return sys.platform != "win32" or not re.search(_NOT_ON_WINDOWS, path)


def make_dirs(path: str) -> None:
    """`os.makedirs` would give its mode to the last folder alone."""
    if not os.path.isdir(path):
        if not os.path.exists(parent := os.path.dirname(path)) and parent != path:
            make_dirs(parent)
        os.makedirs(path, 0o700, exist_ok=True)


def write_new(path: str, data: bytes, *, durable: bool = True) -> None:
    """Write a private file in place. Use `write` for one that others may be reading."""
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _BINARY, 0o600)
    with open(descriptor, "wb") as file:
        file.write(data)
        if durable:
            file.flush()
            os.fsync(descriptor)


def write(path: str, data: bytes, *, durable: bool = True) -> None:
    """Replace a file so that a reader or a crash sees the old bytes or the new ones."""
    folder = os.path.dirname(path)
    make_dirs(folder)
    _swap_in(path, data, folder, durable=durable)


def _swap_in(
    path: str, data: bytes, drafts: str, *, durable: bool = True, mode: int | None = None
) -> None:
    """The new file is made whole in the folder `drafts`, and then takes the old one's place."""
    name = f"{os.path.basename(path)}.{os.getpid()}.{threading.get_ident()}.tmp"
    temporary = os.path.join(drafts, name)
    try:
        write_new(temporary, data, durable=durable)
        if mode is not None:
            os.chmod(temporary, mode)
        replace(temporary, path)
    except BaseException:
        with suppress(OSError):
            unlink(temporary)
        raise
    if durable:
        flush_folder(os.path.dirname(path))


def replace(source: str | os.PathLike[str], target: str | os.PathLike[str]) -> None:
    in_use.clearing(os.fspath(target), lambda: os.replace(source, target))


def move(source: str, target: str) -> None:
    """Move a folder in one step, unless the target is on another disk."""
    import shutil  # noqa: PLC0415

    try:
        replace(source, target)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        shutil.copytree(source, target, symlinks=True)
        remove(source)


def flush_folder(path: str) -> None:
    # Windows and some network file systems cannot flush a folder.
    with suppress(OSError):
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)


def read(path: str) -> bytes | None:
    try:
        # Windows refuses for the moment in which another process replaces the file.
        return in_use.patiently(lambda: _read(path))
    except (FileNotFoundError, NotADirectoryError):
        return None


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except PermissionError:
        if os.path.isdir(path):
            raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR), path) from None
        raise


def read_json(path: str) -> dict[str, Any]:
    """Read a JSON object that gitmem wrote; a missing or damaged one reads as empty."""
    try:
        value = json.loads(read(path) or b"{}")
    except ValueError:
        return {}
    return value if isinstance(value, dict) else {}


def write_json(path: str, value: dict[str, Any], *, durable: bool = True) -> None:
    write(path, json_bytes(value), durable=durable)


def json_bytes(value: dict[str, Any]) -> bytes:
    return json.dumps(value, separators=(",", ":")).encode()


def unlink(path: str) -> None:
    """Delete a file that is there."""
    in_use.clearing(path, lambda: os.unlink(path))


def remove(path: str) -> None:
    """Delete a file or a folder, if it is there."""
    import shutil  # noqa: PLC0415

    delete = shutil.rmtree if os.path.isdir(path) and not os.path.islink(path) else os.unlink
    with suppress(FileNotFoundError):
        in_use.clearing(path, lambda: delete(path))


@contextmanager
def scratch(prefix: str = "gitmem-") -> Iterator[str]:
    """A temporary folder. If a program will not let go of it, it is left to the system."""
    import tempfile  # noqa: PLC0415

    folder = tempfile.mkdtemp(prefix=prefix)
    try:
        yield folder
    finally:
        with suppress(OSError):
            remove(folder)


def is_same_place(first: str, second: str) -> bool:
    """Whatever links lead there and, on Windows, whichever slashes and letter case are used."""
    return os.path.normcase(os.path.realpath(first)) == os.path.normcase(os.path.realpath(second))


def _try_lock(descriptor: int) -> bool:
    if sys.platform == "win32":
        # Windows says EACCES of a lock that is held, and Wine leaves any number there.
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
            return True
    else:
        with suppress(BlockingIOError, PermissionError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
    return False


def _unlock(descriptor: int) -> None:
    if sys.platform == "win32":
        # Closing the file releases the lock too, but only when the system gets round to it.
        with suppress(OSError):
            msvcrt.locking(descriptor, msvcrt.LK_UNLCK, 1)
    os.close(descriptor)


class Busy(StoreError):
    """Another process kept a lock for longer than the caller would wait."""


@contextmanager
def lock(path: str, what: str, timeout: float = 120.0) -> Iterator[None]:
    """Hold a lock that the system releases when its process dies, so none is ever stale."""
    make_dirs(os.path.dirname(path))
    descriptor = os.open(path, os.O_RDWR | os.O_CREAT, 0o600)
    try:
        deadline, pause = time.monotonic() + timeout, 0.001
        while not _try_lock(descriptor):
            if time.monotonic() >= deadline:
                raise Busy(
                    f"{what} is locked by another gitmem process",
                    "wait for it to finish, or end it, and try again",
                )
            time.sleep(pause)
            pause = min(pause * 1.5, 0.03)
        yield
    finally:
        _unlock(descriptor)


def is_about_the_disk(text: str) -> bool:
    """libgit2 passes on only the words of a failed system call."""
    return _says(text, (*_FULL, *_FORBIDDEN, "Too many open files"))


def _says(text: str, phrases: tuple[str, ...]) -> bool:
    return any(phrase in text for phrase in phrases)


def explain(error: OSError) -> StoreError:
    """Say what a failed system call means for the person whose memory it is."""
    where = f" ({error.filename})" if error.filename else ""
    text = error.strerror or str(error)
    if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG) or _says(text, _FULL):
        return StoreError(f"the disk is full{where}", "free some space and try again")
    if getattr(error, "winerror", None) in _IN_USE:
        return StoreError(
            f"another program has a file open, or it is protected: {text}{where}",
            "close the program, or check the folder's permissions, and try again",
        )
    if error.errno in (errno.EROFS, errno.EACCES, errno.EPERM) or _says(text, _FORBIDDEN):
        return StoreError(
            f"gitmem may not write or read there: {text}{where}",
            "check the folder's owner and permissions, or set GITMEM_HOME to another",
        )
    return StoreError(f"{text}{where}", "check that path, and that GITMEM_HOME names a folder")


@contextmanager
def explained() -> Iterator[None]:
    """Turn a failed system call into an error with a next step."""
    try:
        yield
    except OSError as error:
        raise explain(error) from error


def cause(error: BaseException) -> GitmemError:
    """Any failure, fit to record. Only gitmem's own messages are free of the user's text."""
    if isinstance(error, GitmemError):
        return error
    if isinstance(error, OSError):
        return explain(error)
    return GitmemError(f"unexpected {type(error).__name__}", "report this bug in gitmem")


def replace_keeping_mode(path: str, data: bytes, mode: int, drafts: str | None = None) -> None:
    """For a file of the user's, which may be a link. `mode` is for a new one.

    A kill may leave a draft, which the next call removes. That is in the folder `drafts`, or
    beside the file if no file can be moved from there.
    """
    real = os.path.realpath(path)
    folder, name = os.path.split(real)
    mode = os.stat(real).st_mode & 0o7777 if os.path.exists(real) else mode
    make_dirs(folder)
    _remove_drafts(folder, name)
    if drafts:
        _remove_drafts(drafts, name)
        with suppress(OSError):
            return _swap_in(real, data, drafts, mode=mode)
    return _swap_in(real, data, folder, mode=mode)


def _remove_drafts(folder: str, name: str) -> None:
    with suppress(OSError):
        for each in os.listdir(folder):
            found = re.fullmatch(rf"{re.escape(name)}\.(\d{{1,9}})\.\d+\.tmp", each)
            if found and not _may_be_writing(int(found[1])):
                os.unlink(os.path.join(folder, each))


def _may_be_writing(pid: int) -> bool:
    # On Windows any signal ends the process, but a file that is being written cannot be deleted.
    if sys.platform != "win32":
        with suppress(OSError):
            os.kill(pid, 0)
            return True
    return False
