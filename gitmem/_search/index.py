"""The one index in `cache/`: opened, kept current, and rebuilt if it is missing or damaged."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import ExitStack
from typing import TYPE_CHECKING

from tantivy import Index, Searcher

from gitmem import _search
from gitmem._home import derived, disk, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._search import documents, index_damage
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")
    Reader = Callable[[Searcher, list[str]], T]
    """Takes a current searcher and the names of the scopes that have a commit."""

_FILE_FAILURES = (OSError, ValueError)
"""tantivy raises `ValueError` for a file that it cannot open or write."""


def refresh(home: Home, scopes: list[Scope]) -> None:
    """Bring the index up to date now, so that the next search need not."""
    if any(scope.head() for scope in scopes):
        read(home, scopes, lambda searcher, names: documents.stored_under(searcher, names[0]))


def read(
    home: Home, scopes: list[Scope], reader: Reader[T], progress: Callable[[str], object] = str
) -> T:
    """Run `reader` on an index that reflects those scopes' heads."""
    if found := read_if_current(home, scopes, reader):
        return found[0]
    folder = state.INDEX.path(home)
    with ExitStack() as held:
        if _lock(home, held):
            # Damage may only show while reading, so the reading is part of each attempt.
            for is_fresh in (False, True):
                heads = _heads(scopes)
                index = _create(home) if is_fresh else _open(folder)
                if not index or not _try_update(home, index, heads, progress):
                    continue
                with _UnlessDamaged(folder):
                    return reader(index.searcher(), _names(heads))
    # The store is read-only or full. A failure that is not the index's is raised from here.
    index, heads = _manual(Index(documents.SCHEMA)), _heads(scopes)
    _update(home, index, heads, progress)
    return reader(index.searcher(), _names(heads))


def read_if_current(home: Home, scopes: list[Scope], reader: Reader[T]) -> tuple[T] | None:
    """The same, but None if the index would have to be written first."""
    folder, heads = state.INDEX.path(home), _heads(scopes)
    if index := _open(folder):
        with _UnlessDamaged(folder):
            searcher = index.searcher()
            if _is_current(searcher, heads):
                return (reader(searcher, _names(heads)),)
    return None


def read_as_it_is(home: Home, scope: Scope, reader: Reader[T]) -> T | None:
    """Though it may be behind. None if it cannot be read, or has nothing of that scope."""
    folder = state.INDEX.path(home)
    if index := _open(folder):
        with _UnlessDamaged(folder):
            searcher = index.searcher()
            if documents.stored_under(searcher, scope.name):
                return reader(searcher, [scope.name])
    return None


class _UnlessDamaged:
    """Lets a failure through, unless the index proves to be damaged or it is one of `also`."""

    def __init__(self, folder: str, also: tuple[type[Exception], ...] = ()) -> None:
        self._folder = folder
        self._also = also

    def __enter__(self) -> None:
        return None

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> bool:
        # A Rust panic arrives as a BaseException whose class cannot be imported.
        is_failure = isinstance(error, Exception) or type(error).__name__ == "PanicException"
        # gitmem's own errors are about a query or a scope, and say so themselves.
        if not is_failure or isinstance(error, GitmemError):
            return False
        if not isinstance(error, self._also) and not index_damage.is_damaged(self._folder):
            return False
        trace.note(f"the index in {self._folder} cannot be used: {error!r}")
        return True


def _lock(home: Home, held: ExitStack) -> bool:
    with trace.tolerating("locking the index", OSError, disk.Busy):
        held.enter_context(state.INDEX.locked(home))
        held.enter_context(disk.private(state.INDEX.path(home)))
        return True
    return False


def _open(folder: str) -> Index | None:
    if os.path.isdir(folder):
        with _UnlessDamaged(folder, _FILE_FAILURES):
            return _manual(Index.open(folder))
    return None


def _create(home: Home) -> Index | None:
    folder = state.INDEX.path(home)
    with trace.tolerating("creating the index", *_FILE_FAILURES):
        disk.remove(folder)
        derived.make_folder(home.cache())
        disk.make_dirs(folder)
        index = _manual(Index(documents.SCHEMA, folder))
        index_damage.seal(folder)
        return index
    return None


def _try_update(
    home: Home, index: Index, heads: dict[Scope, str], progress: Callable[[str], object]
) -> bool:
    folder = state.INDEX.path(home)
    with _UnlessDamaged(folder, _FILE_FAILURES):
        if _update(home, index, heads, progress):
            index_damage.seal(folder)
        return True
    return False


def _update(
    home: Home, index: Index, heads: dict[Scope, str], progress: Callable[[str], object]
) -> bool:
    """Whether it was behind."""
    if _is_current(index.searcher(), heads):
        return False
    _search.indexer.update(home, index, heads, progress)
    return True


def _names(heads: dict[Scope, str]) -> list[str]:
    return [scope.name for scope in heads]


def _manual(index: Index) -> Index:
    """Stop the thread that would watch for other processes' commits."""
    index.config_reader("manual")
    return index


def _heads(scopes: list[Scope]) -> dict[Scope, str]:
    distinct = {scope.name: scope for scope in scopes}.values()
    return {scope: head for scope in distinct if (head := scope.head())}


def _is_current(searcher: Searcher, heads: dict[Scope, str]) -> bool:
    states = (documents.state(scope.name, head) for scope, head in heads.items())
    return documents.count(searcher, documents.any_term("state", states)) == len(heads)
