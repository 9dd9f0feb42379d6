"""The three-way merge of one entry: its text, its task box, its bullet and each key."""

from typing import NamedTuple, TypeVar

from gitmem._entries import blocks, cues, front_merge, ids, limits, sequences, tables
from gitmem._entries.blocks import Block
from gitmem._entries.metadata import changed, quoted
from gitmem._entries.tree import Node

Value = TypeVar("Value")


class Verdict(NamedTuple):
    blocks: list[Block]
    note: str = ""
    """`kept` or `left-deleted` if ours overruled theirs, `combined`, `survived` or `rivals`."""


def pick(base: Value, ours: Value, theirs: Value) -> Value:
    """The value that changed; ours if both did."""
    return theirs if ours == base else ours


def merge_entry(
    base: Node | None, ours: Node | None, theirs: Node | None, prefer: bool, by_word: bool
) -> Verdict:
    if ours and theirs:
        return _merge_both(base, ours, theirs, prefer, by_word)
    left = ours or theirs
    if not left or not base:
        return Verdict([left.block] if left else [])
    if not prefer:
        is_wanted = _reworded(base, left) or _was_armed(base, left)
        return Verdict([left.block], "survived") if is_wanted else Verdict([])
    if _reworded(base, left) or _terms(left.block) != _terms(base.block):
        return Verdict([left.block], "kept") if ours else Verdict([], "left-deleted")
    return Verdict([])


def _was_armed(base: Node, side: Node) -> bool:
    """Whoever removed the rule meanwhile had not seen this gate, and so did not lift it."""
    return side.block.value("gate") not in (None, base.block.value("gate"))


def _reworded(base: Node, side: Node) -> bool:
    return wording(base.block.text) != wording(side.block.text)


def wording(text: str) -> str:
    """A text without its spacing, except in code, where indentation has meaning."""
    if "```" in text or "~~~" in text:
        return "\n".join(line.rstrip() for line in text.split("\n"))
    return " ".join(text.split())


def _terms(block: Block) -> dict[str, str]:
    """What any dream may add is no reason to keep an entry from going."""
    idle = ("id", "when", "proposed_gate")
    return {key: value for key, value in block.metadata.items() if key not in idle}


def merge_metadata(base: Block | None, ours: Block, theirs: Block) -> dict[str, str]:
    before = base.metadata if base else {}
    picked = {
        key: pick(before.get(key), ours.metadata.get(key), theirs.metadata.get(key))
        for key in {**ours.metadata, **theirs.metadata}
    }
    return {key: value for key, value in picked.items() if value is not None}


def _merge_both(
    base: Node | None, ours: Node, theirs: Node, prefer: bool, by_word: bool
) -> Verdict:
    mine, yours = ours.block, theirs.block
    if mine.raw == yours.raw or (base and yours.raw == base.block.raw):
        return Verdict([mine])
    if base and mine.raw == base.block.raw:
        return Verdict([yours])
    metadata = merge_metadata(base.block if base else None, mine, yours)
    earlier_cues = base.block.value("when") if base else None
    versions_of_cues = earlier_cues, mine.value("when"), yours.value("when")
    if not prefer and len(set(versions_of_cues)) == 3:
        metadata = changed(metadata, {"when": quoted(cues.reconciled(*versions_of_cues))})
    if metadata:
        metadata.setdefault("id", ours.id)
    if mine.shape == yours.shape == "front" and mine.text != yours.text:
        versions = front_merge.merge(base.block.text if base else "", mine.text, yours.text)
        mine, yours = (blocks.entry(text, metadata, mine) for text in versions)
        is_agreed = mine.text == yours.text or (prefer and mine.text != ours.block.text)
        text, note = mine.text if is_agreed else None, "combined"
    else:
        text, note = _merge_text(base, ours, theirs, by_word)
    if text and not metadata and text != (plain := yours if mine.stamped else mine).text:
        # Without the stamp that one side took away, the other side's wording would lose its id.
        metadata = {"id": base.id} if base and base.block.stamped and not plain.stamped else {}
    if text is None and prefer:
        return Verdict([ours.block], "kept")
    if text is None:
        original = metadata.get("conflict") or (base or ours).id
        pair = [rival(side, metadata, original) for side in (mine, yours)]
        return Verdict(sorted(pair, key=lambda block: block.claim), "rivals")
    # The bullet counts apart too: a list that one side renumbered stays in order.
    bullet = pick(base and blocks.bullet(base.block), blocks.bullet(mine), blocks.bullet(yours))
    models = [side for side in (mine, yours) if blocks.bullet(side) == bullet]
    for side in models:
        if side.text == text and side.metadata == metadata:
            return Verdict([side], note)
    like = models[-1] if models[-1].text == text else models[0]
    return Verdict([blocks.entry(text, metadata, like)], note)


def _merge_text(
    base: Node | None, ours: Node, theirs: Node, by_word: bool
) -> tuple[str | None, str]:
    mine, yours = ours.block.text, theirs.block.text
    if not base:
        # An id is the hash of the text at birth, so a side that still has that text is the base.
        if ids.of_text(yours) in (ours.block.claim, ids.of_text(mine)):
            return mine, ""
        return (yours if ids.of_text(mine) == theirs.block.claim else None), ""
    before = base.block.text
    if before in (mine, yours) or mine == yours:
        return pick(before, mine, yours), ""
    if not _reworded(base, theirs) or wording(mine) == wording(yours):
        return mine, ""
    if not _reworded(base, ours):
        return yours, ""
    # A task's box counts apart, so ticking it does not clash with rewording the task.
    boxes, bodies = zip(*map(ids.split_box, (before, mine, yours)), strict=True)
    body = sequences.merge_lines(*bodies) or (sequences.merge_words(*bodies) if by_word else None)
    body = body and tables.realigned(body, *bodies[1:])
    text = body and pick(*boxes) + body
    return (text if text and limits.fits_entry(text) else None), "combined"


def rival(block: Block, metadata: dict[str, str], original: str) -> Block:
    flagged = {
        **metadata,
        "id": ids.derive(original, ids.normalise(block.text)),
        "conflict": original,
    }
    return blocks.entry(block.text, flagged, block)
