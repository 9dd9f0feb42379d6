"""The part of `Memory` that looks after the store as a whole."""

from __future__ import annotations

from typing import Any

from gitmem._api.base import Base
from gitmem._store import settings
from gitmem.records import Check, Upkeep


class Housekeeping(Base):
    def settings(self) -> dict[str, Any]:
        """Every setting, by its dotted key."""
        return self._context.settings

    def setting(self, key: str) -> Any:
        return self._context.settings[settings.check_key(key).key]

    def set_setting(self, key: str, value: Any) -> Any:
        """Save a value, or the text that a person would type for it, and return it as stored."""
        return settings.store(self._context.home, key, value)

    def unset_setting(self, key: str) -> Any:
        """Return a setting to its default, which is the result."""
        return settings.unset(self._context.home, key)

    def setup_semantic(self) -> int:
        """Download the models for search by meaning, let them read every entry, and count those."""
        from gitmem._api import semantic

        return semantic.setup(self._context)

    def remove_semantic(self) -> None:
        """Delete those models, and what they made."""
        from gitmem._api import semantic

        semantic.remove(self._context)

    def doctor(self, *, fix: bool = False) -> list[Check]:
        """Check the store and each connected agent. `fix` repairs what can be repaired."""
        from gitmem._api.doctor import doctor

        return doctor(self._context, fix)

    def gc(self, *, dry_run: bool = False) -> Upkeep:
        """Pack every scope, and delete the sessions idle for longer than `gc.session_days`."""
        from gitmem._api.collecting import gc

        return gc(self._context, dry_run)
