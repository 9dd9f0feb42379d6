"""Files with the entries that a question is not about folded away, so that it costs less.

An excerpt folds only bulleted items that say nothing of other entries. It keeps each wanted entry,
and the neighbours of all that it keeps. Lines, ids and meanings in a tree of excerpts are those of
the whole files, and `document.write` unfolds them.
"""

from collections.abc import Callable, Collection, Iterable, Sequence

from gitmem._entries import decision_records
from gitmem._entries.blocks import Block, Folded
from gitmem._entries.document import Document
from gitmem._entries.sequences import shared_ends
from gitmem._entries.tree import Files

_NEIGHBOURS = 2
"""How far placing an entry, and taking one out, look to either side."""
_latest: tuple[Sequence[Block], list[int]] = (), []
"""The blocks that `_frames` was last given, and its answer."""


def around(files: Files, wanted: Callable[[Block], object]) -> Files:
    if _contested(files):
        return files
    folded = {}
    for path, each in files.items():
        named = [n for n, block in enumerate(each.blocks) if wanted(block)]
        folded[path] = _fold(each, [*_frames(each.blocks), *named])
    return folded


def of_difference(old: Files, new: Files, ids: Collection[str]) -> tuple[Files, Files]:
    """Both sides without the entries that they share in place, but for those with these ids."""
    if old.keys() != new.keys() or _contested(old) or _contested(new):
        return old, new
    sides: tuple[dict[str, Document], dict[str, Document]] = {}, {}
    for path in old:
        head, tail = shared_ends(old[path].blocks, new[path].blocks)
        for side, each in zip(sides, (old[path], new[path]), strict=True):
            end = len(each.blocks) - tail
            # A heading that came, went or changed moves all that is under it.
            if any(block.level for block in each.blocks[head:end]):
                return old, new
            named = [n for n, block in enumerate(each.blocks) if block.claim in ids] if ids else []
            side[path] = _fold(each, [*_frames(each.blocks), *named, *range(head - 1, end + 1)])
    return sides


def _frames(found: Sequence[Block]) -> list[int]:
    """Their positions. A history is read version by version, so only what differs is looked at."""
    global _latest
    known, frames = _latest
    head, tail = shared_ends(known, found)
    end, shift = len(found) - tail, len(found) - len(known)
    frames = [
        *(n for n in frames if n < head),
        *(n for n in range(head, end) if _is_frame(found[n])),
        *(n + shift for n in frames if n + shift >= end),
    ]
    _latest = found, frames
    return frames


def _is_frame(block: Block) -> bool:
    """Whether the meaning of other entries may depend on it."""
    is_bulleted = block.kind == "entry" and block.shape == "item" and block.raw[0] in "-*+"
    return not is_bulleted or decision_records.may_hold_verdict(block.text)


def _contested(files: Files) -> bool:
    """An entry that lost its claim has an id that depends on all the others."""
    claims = [block.claim for each in files.values() for block in each.blocks if block.claim]
    return len(set(claims)) < len(claims)


def _fold(whole: Document, kept: Iterable[int]) -> Document:
    found: Sequence[Block] = whole.blocks
    shown: list[Block] = []
    position = 0
    for index in sorted({-1, *kept, len(found)}):
        if position < (start := index - _NEIGHBOURS):
            shown.append(Folded.of(found[position:start]))
            position = start
        shown += found[position : index + _NEIGHBOURS + 1]
        position = index + _NEIGHBOURS + 1
    return whole._replace(blocks=shown)
