"""When a writer is due. Dates come from history, so a run on one machine counts for all."""

from __future__ import annotations

import time

from gitmem._store.scope import Scope
from gitmem._store.state import digests
from gitmem._writers import ledger
from gitmem._writers.access import Access


def wait(access: Access, kind: str, scope: Scope) -> str | None:
    """Why no automatic run of this kind should start now; None if one should."""
    settings = access.settings
    if kind == "profile":
        missing = settings["profile.every_digests"] - sum(
            not digest.used for digest in digests.latest(access.home)
        )
        if missing > 0:
            return f"it needs {missing} more digests"
    elif kind != "checkpoint" and (early := _too_early(access, kind, scope)):
        return early
    return ledger.obstacle(access.home, kind, scope.name, settings["runs.daily_cap"])


def _too_early(access: Access, kind: str, scope: Scope) -> str | None:
    """The interval runs from the last run or, if there was none, from the first revision."""
    days, now = access.settings[f"{kind}.interval_days"], time.time()
    with access.reading(scope) as history:
        if not history.head:
            return "there is no memory yet" if days or scope.kind == "global" else None
        for commit in history.walk():
            # A machine whose clock is far ahead must not put every other one's runs off.
            if commit.time <= now - days * ledger.DAY:
                return None
            if commit.kind == kind and commit.time < now + ledger.DAY:
                return f"the last one was less than {days} days ago" if days else None
    return f"this memory is less than {days} days old" if days else None
