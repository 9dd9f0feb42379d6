"""The part of `Memory` that runs the writers. A run that fails is a result, not an exception."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from gitmem._api.base import Base
from gitmem._api.context import Path
from gitmem.records import Run


class Writers(Base):
    def dream(
        self,
        plan: Path | bytes | Mapping[str, Any] | None = None,
        *,
        dry_run: bool = False,
        force: bool = False,
    ) -> Run:
        """Consolidate the scope. `plan` is a JSON file's path, its bytes or its value."""
        from gitmem._api import running

        return running.dream(self._context, plan, dry_run, force)
