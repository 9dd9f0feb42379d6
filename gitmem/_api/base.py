"""What the parts of `Memory` share."""

from __future__ import annotations

from gitmem._api.context import Context


class Base:
    """Every command imports every part, so a part imports its work inside the method."""

    _context: Context
