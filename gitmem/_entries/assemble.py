"""Turning a merge's verdicts back into files: names, spacing and encoding."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from gitmem._entries import document
from gitmem._entries.blocks import Block
from gitmem._entries.document import Document
from gitmem._entries.encoding import Format
from gitmem._entries.slots import Slot, Slots
from gitmem._entries.tree import Node, Tree
from gitmem._entries.verdicts import pick


def named(roots: Iterable[Slot], ignored: Collection[Slot]) -> dict[str, list[Slot]]:
    """The files by name. Two that end up with one name, in any letter case, become one file."""
    found: dict[str, tuple[str, list[Slot]]] = {}
    for root in roots:
        other = root.base if root in ignored else root.theirs
        path = root.node.path
        if root.base and root.ours and other:
            path = pick(root.base.path, root.ours.path, other.path)
        found.setdefault(path.casefold(), (path, []))[1].append(root)
    return dict(found.values())


def assemble(
    slots: Slots,
    trees: Sequence[Tree],
    bodies: Mapping[Slot, list[Slot]],
    names: Mapping[str, list[Slot]],
) -> dict[str, Document]:
    files = {}
    below = {node.above: node for node in slots.of if node.above}
    for path, roots in names.items():
        first = roots[0]
        before, mine, yours = (
            tree.files[node.path] if node else None
            for tree, node in zip(trees, (first.base, first.ours, first.theirs), strict=True)
        )
        body = [slot for root in roots for slot in bodies[root]]
        if not first.result:
            # A deleted file that stays for an entry keeps the front matter which describes it.
            for node in first.node.children[:1]:
                if node.block.shape == "front" and not slots.of[node].result:
                    slots.of[node].result = [node.block]
                    body.append(slots.of[node])
        body.sort(key=lambda slot: slot.result[0].shape != "front")
        files[path] = _write(_spaced(slots, first, body, below), before, mine, yours)
    return files


def _spaced(slots: Slots, root: Slot, body: list[Slot], below: dict[Node, Node]) -> list[Block]:
    """Give each block the blank lines that it has in a version where it has the same neighbour."""
    spaced: list[Block] = []
    above = root
    for slot in body:
        before, mine, yours = (
            node.block.gap if node and node.above and slots.of[node.above] is above else None
            for node in (slot.base, slot.ours, slot.theirs)
        )
        gap = mine if yours is None else yours if mine is None else pick(before, mine, yours)
        if gap is None:
            gap = _new_gap(above, slot, below) if spaced else ""
        for block in slot.result:
            spaced.append(block if block.gap == gap else block._replace(gap=gap))
            gap = "" if block.shape == "item" else "\n"
        above = slot
    return spaced


def _new_gap(above: Slot, slot: Slot, below: dict[Node, Node]) -> str:
    """Copy the spacing from where either block had a neighbour of the same sort."""
    upper, lower = above.result[-1].shape, slot.result[0].shape
    for node in (above.ours, above.theirs, above.base):
        if node in below and below[node].block.shape == lower:
            return below[node].block.gap
    for node in (slot.ours, slot.theirs, slot.base):
        if node and node.above and node.above.block.shape == upper:
            return node.block.gap
    return "" if upper == lower == "item" else "\n"


def _write(
    body: list[Block], base: Document | None, ours: Document | None, theirs: Document | None
) -> Document:
    old = base or document.EMPTY
    mine, yours = ours or theirs or old, theirs or ours or old
    for side, other in ((mine, yours), (yours, mine)):
        unrivalled = other is side or other.data in (old.data, side.data)
        if unrivalled and [b.raw for b in side.blocks] == [b.raw for b in body]:
            return side
    if not base:
        return document.write(body, mine.tail, mine.format)
    codec, mark = pick(old.format[:2], mine.format[:2], yours.format[:2])
    form = Format(
        codec,
        mark,
        pick(old.format.newline, mine.format.newline, yours.format.newline),
        pick(old.format.final_newline, mine.format.final_newline, yours.format.final_newline),
    )
    return document.write(body, pick(old.tail, mine.tail, yours.tail), form, mine)
