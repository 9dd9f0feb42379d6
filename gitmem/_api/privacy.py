"""The part of `Memory` that takes private things out of a store."""

from __future__ import annotations

from gitmem._api.base import Base
from gitmem.records import PurgeResult, ScrubResult


class Privacy(Base):
    def scrub(self, *, dry_run: bool = False) -> ScrubResult:
        """Redact the whole store by today's rules, and say what history still holds."""
        from gitmem._api import backfill, purging

        if not dry_run:
            purging.finish(self._context)
        return backfill.scrub(self._context, dry_run)

    def purge(
        self,
        id: str | None = None,
        *,
        text: str | None = None,
        secrets: bool = False,
        dry_run: bool = False,
    ) -> PurgeResult:
        """Erase from all history, here and on the remotes. This cannot be undone.

        An entry goes from this scope and its sessions. A `text`, or with `secrets` every secret
        that history holds, goes from the whole store. A remote that fails is in the result.
        """
        from gitmem._api import purging

        return purging.purge(self._context, id, text, secrets, dry_run)
