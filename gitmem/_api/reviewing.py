"""The part of `Memory` that reads history and takes changes back.

A revision is named by a commit or its prefix, `HEAD~2`, a kind such as `dream~1`, or a time.
"""

from __future__ import annotations

from collections.abc import Sequence

from gitmem._api.base import Base
from gitmem.records import Blame, Diff, Outcome, Revision


class Reviewing(Base):
    def log(
        self,
        *,
        limit: int | None = None,
        kind: str | None = None,
        since: str | None = None,
        entry: str | None = None,
        all_scopes: bool = False,
        empty: bool = False,
        changes: bool = False,
    ) -> list[Revision]:
        """Revisions, newest first. `empty` adds runs that changed nothing."""
        from gitmem._api import timeline

        wanted = timeline.Filter(kind, since, entry, empty)
        return timeline.log(self._context, wanted, limit, all_scopes, changes)

    def diff(self, old: str | None = None, new: str | None = None) -> Diff:
        """The latest change, what one revision changed, or the difference between two."""
        from gitmem._api import comparing

        return comparing.diff(self._context, old, new)

    def patch(self, old: str | None = None, new: str | None = None) -> bytes:
        """The same as `diff`, as a git patch."""
        from gitmem._api import comparing

        return comparing.patch(self._context, old, new)

    def show(self, rev: str = "HEAD") -> Revision:
        """One revision, with its changes."""
        from gitmem._store.revisions import resolve

        with self._context.reading() as history:
            return resolve(history, rev, self._context.name).record(changes=True)

    def blame(self, id: str | None = None) -> list[Blame]:
        """Each entry with the revision that last changed it, or one entry's life, newest first."""
        from gitmem._api import timeline

        return timeline.blame(self._context) if id is None else timeline.life(self._context, id)

    def rollback(
        self,
        rev: str | None = None,
        *,
        entries: Sequence[str] = (),
        dry_run: bool = False,
        reason: str | None = None,
    ) -> Outcome:
        """Undo all or part of a revision, by default the latest dream. Later work stays."""
        from gitmem._api import undoing

        chosen = [entries] if isinstance(entries, str) else entries
        return undoing.rollback(self._context, rev, chosen, dry_run, reason)

    def restore(self, rev: str, *, dry_run: bool = False, reason: str | None = None) -> Outcome:
        """Make the scope exactly as it was at a revision, in a new one."""
        from gitmem._api import undoing

        return undoing.restore(self._context, rev, dry_run, reason)
