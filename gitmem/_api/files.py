"""The part of `Memory` that deals in whole files."""

from __future__ import annotations

from typing import TYPE_CHECKING

from gitmem._api.base import Base
from gitmem._api.context import Path
from gitmem.records import Outcome, Status

if TYPE_CHECKING:
    import pathlib


class Files(Base):
    def path(self) -> pathlib.Path:
        """The scope's folder, a git repository, which is created if need be."""
        import pathlib

        with self._context.writing() as work:
            return pathlib.Path(work.scope.path)

    def status(self) -> Status:
        """What needs attention: hand edits, conflicts, held runs, skipped files and sync."""
        from gitmem._api.status import status

        return status(self._context)

    def reconcile(self) -> Outcome:
        """Commit hand edits, and bring the search index up to date."""
        from gitmem._api import saving

        return saving.reconcile(self._context)

    def read_file(self, file: str = "MEMORY.md") -> tuple[bytes, str | None]:
        """A file's bytes, empty if it is missing, and the revision to give to `save_file`."""
        from gitmem._api import saving

        return saving.read_file(self._context, file)

    def save_file(self, file: str, data: bytes, *, base: str | None) -> Outcome:
        """Store a file that was read at `base`, merged with whatever was stored since."""
        from gitmem._api import saving

        return saving.save_file(self._context, file, data, base)

    def import_notes(self, path: Path, *, dry_run: bool = False) -> Outcome:
        """Take in a markdown file or a folder of them. Doing it again adds no duplicates.

        Each project and session in a Cast memory folder goes to its own scope.
        """
        import os

        from gitmem._api import cast
        from gitmem._api.importing import import_notes

        if folder := cast.find(os.path.realpath(os.path.expanduser(path))):
            return cast.import_folder(self._context, folder, dry_run)
        return import_notes(self._context, path, dry_run)
