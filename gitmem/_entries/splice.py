"""Reading a text that differs from one already read, by reading only around the difference."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from itertools import accumulate

from gitmem._entries import blocks, limits, spans
from gitmem._entries.blocks import Block
from gitmem._entries.sequences import shared_ends


def reread(known: Sequence[Block], old: str, new: str) -> tuple[list[Block], str] | None:
    """What `blocks.read_all(new)` gives, if `old` gave `known`; None if only a full read can tell.

    The part read again runs from an unchanged block to an unchanged block, and holds nothing but
    plain items and headings, before and after. Such lines neither open nor close anything.
    """
    head, tail = shared_ends(old, new)
    if not known or head + tail < len(new) // 2:
        return None
    # Where a fence, raw HTML or front matter ends can depend on any line below it.
    if not {"code", "html"}.isdisjoint([block.shape for block in known]):
        return None
    if known[0].shape != "front" and old.startswith(("---", "+++")):
        return None
    starts = list(accumulate([len(block.gap) + len(block.raw) for block in known], initial=0))
    first = max(bisect_right(starts, head) - 2, 0)
    end = bisect_left(starts, len(old) - tail + 1) + 1
    start, stop = starts[first], starts[end] if end < len(known) else len(old)
    window = new[start : stop + len(new) - len(old)]
    comment = old.rfind("<!--", 0, start)
    if comment >= 0 and old.find("-->", comment + 2, start) < 0:
        return None
    if not (_is_plain(old[start:stop]) and _is_plain(window)):
        return None
    if known[0].shape == "front" and old.count("\n", 0, start) < 3:
        return None
    try:
        found, rest = blocks.read_all(window)
    except limits.Unreadable:
        return None
    return [*known[:first], *found, *known[end:]], rest if end >= len(known) else old[starts[-1] :]


def _is_plain(text: str) -> bool:
    return spans.plain(spans.split_lines(text)) is not None
