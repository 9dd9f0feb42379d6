"""The part of `Memory` that runs the writers."""

from __future__ import annotations

from gitmem._api.base import Base


class Writers(Base):
    pass
