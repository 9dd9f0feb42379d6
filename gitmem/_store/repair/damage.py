"""The errors after which a repair may let the same call succeed."""

from __future__ import annotations

from gitmem.errors import StoreError

FIX = "run `gitmem doctor --fix`"


class Damaged(StoreError):
    """A repository lacks an object, cannot be read, or was abandoned halfway by plain git."""

    def __init__(self, name: str, cause: str) -> None:
        super().__init__(f"the git repository of {name} is damaged: {cause}", FIX)
        self.name = name
        self.cause = cause


class SetAside(StoreError):
    """A damaged file of this machine's state was moved away, and the next use starts a new one."""
