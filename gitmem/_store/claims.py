"""A cache of the ids that each blob claims, so that one file can be read without the others."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from contextlib import suppress

from gitmem._store import disk
from gitmem._store.scope import Scope

_VERSION = "1"


def of_blobs(scope: Scope, blobs: Iterable[str], read: Callable[[str], str]) -> dict[str, str]:
    """Each blob's claims, joined by spaces. `read` works out those that are not cached."""
    path = scope.home.cache("claims", f"{scope.folder}.json")
    cached = disk.read_json(path)
    if cached.pop("version", None) != _VERSION:
        cached = {}
    found = {blob: cached.pop(blob, None) for blob in dict.fromkeys(blobs)}
    missing = [blob for blob, claims in found.items() if not isinstance(claims, str)]
    found.update((blob, read(blob)) for blob in missing)
    # A few small files are parsed again faster than the cache is written.
    if sum(len(found[blob]) for blob in missing) > 13 * 50 or len(missing) > 8:
        recent = dict(list(cached.items())[-8:])
        with suppress(OSError):
            disk.write_json(path, {**recent, **found, "version": _VERSION}, durable=False)
    return found
