"""The one three-way merge, behind sync, rollback, writers and hand edits. It never fails."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from gitmem._entries import (
    blocks,
    conflicts,
    document,
    encoding,
    ids,
    limits,
    sequences,
    similarity,
    tables,
    verdicts,
)
from gitmem._entries.assemble import assemble, named
from gitmem._entries.blocks import Block
from gitmem._entries.document import Document
from gitmem._entries.placement import Placement
from gitmem._entries.slots import Slot, Slots
from gitmem._entries.strays import Strays
from gitmem._entries.tree import Node, Tree


class Merged(NamedTuple):
    files: dict[str, Document]
    conflicts: int = 0
    """How many entries became rivals."""
    notes: tuple[tuple[str, Node], ...] = ()
    """Where ours overruled or was combined with theirs: a `Verdict.note` and the entry."""


def merge(
    base: Tree,
    ours: Tree,
    theirs: Tree,
    *,
    prefer_ours: bool = False,
    only: Collection[Node] | None = None,
    apart: Collection[str] = (),
    is_rollback: bool = False,
) -> Merged:
    """Apply to ours what theirs changed since base.

    By default the sides are equals: swapping them gives the same bytes, and a text that both
    changed stays twice, flagged. With `prefer_ours`, ours is later work and wins such a clash.
    `only` limits theirs' changes to these entries of base and theirs. `apart` holds the ids of
    entries that theirs replaced rather than edited, as when several became one.
    `is_rollback` says that theirs is the state before base, as in a rollback. Then an entry that
    both changed merges by word, and a fact that ours has again does not return a second time.
    """
    before, mine, yours = _bytes(base), _bytes(ours), _bytes(theirs)
    if yours in (before, mine) and not apart:
        return Merged(dict(ours.files))
    if mine == before and only is None:
        return Merged(dict(theirs.files))
    if not prefer_ours and only is None and mine < yours:
        # Every later tie goes to ours, so ordering the sides here makes the merge symmetric.
        ours, theirs = theirs, ours
    slots = Slots(base, ours, theirs, apart)
    ignored = set() if only is None else _unselected(slots, only)
    notes: dict[Slot, str] = {}
    for slot in slots.all:
        other = slot.base if slot in ignored else slot.theirs
        if slot.node.block.kind == "entry":
            slot.result, note = verdicts.merge_entry(
                slot.base, slot.ours, other, prefer_ours, is_rollback
            )
            if note:
                notes[slot] = note
        else:
            _merge_frame(slot, other)
    if prefer_ours:
        _keep_split_parts(slots, notes)
    elif only is None:
        conflicts.reconcile(slots, notes)
    if is_rollback:
        conflicts.withdraw(slots, notes, ignored)
    _part_ids(slots, apart)
    repeated = _drop_second_copies(slots) if is_rollback else []
    trees = base, ours, theirs
    placement = Placement(slots, trees, ignored, is_rollback)
    bodies = placement.files()
    names = named(bodies, ignored)
    files = assemble(slots, trees, bodies, names)
    by_git: dict[str, Document] = {}
    if only is None and not apart:
        ruled, once = _ruled_files(slots, placement, bodies), _counted(slots, placement, repeated)
        by_git = _merged_by_git(trees, files, ruled, once)
    overruled = {path for path, file in by_git.items() if file is not files[path]}
    notes = {s: n for s, n in notes.items() if s.node.path not in overruled or n == "combined"}
    held = {path: [s for root in roots for s in bodies[root]] for path, roots in names.items()}
    files = Strays(slots, placement.sides, held).sent_home(files | by_git, trusted=by_git)
    return Merged(
        files,
        sum(note == "rivals" for note in notes.values()),
        tuple((note, slot.node) for slot, note in notes.items() if prefer_ours),
    )


def _bytes(tree: Tree) -> list[tuple[str, bytes]]:
    return [(path, document.data) for path, document in tree.files.items()]


def _merge_frame(slot: Slot, theirs: Node | None) -> None:
    base, ours = slot.base, slot.ours
    if base and ours and theirs:
        slot.result = [theirs.block if ours.block.raw == base.block.raw else ours.block]
    elif not base and (added := ours or theirs):
        slot.result = [added.block]


def _unselected(slots: Slots, only: Collection[Node]) -> set[Slot]:
    chosen = {slots.of[node] for node in only}
    for slot in list(chosen):
        base, theirs = slot.base, slot.theirs
        renamed = bool(
            base and theirs and base.block.raw == theirs.block.raw
            and slots.parent(base) is slots.parent(theirs)
        )  # fmt: skip
        for node in (base, theirs):
            if node:
                for container in node.ancestors():
                    # A heading that came or went with the entry does so again, if it is left empty.
                    frame = slots.of[container]
                    if renamed or not (frame.base and frame.theirs):
                        chosen.add(frame)
    for slot in set(slots.all) - chosen:
        if slot.base and slot.ours:
            frames = map(slots.of.__getitem__, slot.base.ancestors())
            chosen -= {frame for frame in frames if not frame.theirs}
    return set(slots.all) - chosen


def _keep_split_parts(slots: Slots, notes: dict[Slot, str]) -> None:
    """Words that theirs moves into an entry where it is overruled must stay where they are.

    This is the rollback of a split whose other half was edited or deleted since.
    """
    refused = [
        (_words([slot.theirs.block]), _words([slot.base.block]))
        for slot, note in notes.items()
        if note in ("kept", "left-deleted") and slot.base and slot.theirs
    ]
    if refused:
        for slot in slots.all:
            mine = (
                [slot.ours.block] if slot.ours and slot.ours.block.kind == "entry" else slot.result
            )
            leaving = _words(mine) - _words(slot.result) if mine != slot.result else frozenset()
            if len(leaving) > 2:
                for whole, half in refused:
                    if (own := leaving - half) and len(own & whole) >= 0.75 * len(own):
                        slot.result, notes[slot] = mine, "kept"


def _words(found: list[Block]) -> frozenset[str]:
    return similarity.words(" ".join(block.text for block in found))


def _part_ids(slots: Slots, apart: Collection[str]) -> None:
    """An entry that comes back beside the one that took over its id gets an id of its own."""
    held = {slot.ours.id: slot.result[0] for slot in slots.all if slot.ours and slot.result}
    if apart:
        for slot in slots.all:
            if slot.result and not slot.ours and slot.node.id in apart and slot.node.id in held:
                block = slot.result[0]
                if block.text == held[slot.node.id].text:
                    slot.result = []
                    continue
                own = ids.derive(slot.node.id, ids.normalise(block.text))
                slot.result = [blocks.entry(block.text, {**block.metadata, "id": own}, block)]


def _drop_second_copies(slots: Slots) -> list[Slot]:
    """A fact that a rollback would bring back is not needed if it was stored again since."""

    def is_new(block: Block, before: Node | None) -> bool:
        return not before or ids.normalise(before.block.text) != ids.normalise(block.text)

    again: dict[str, list[Node]] = {}
    for slot in slots.all:
        node = slot.ours
        if node and slot.result and node.block.kind == "entry":
            changed = not slot.base or slot.base.block.raw != node.block.raw
            if changed and is_new(node.block, slot.base):
                again.setdefault(ids.normalise(node.block.text), []).append(node)
    dropped = []
    if again:
        for slot in slots.all:
            old = slot.theirs
            if old and slot.result and is_new(slot.result[0], slot.ours):
                copies = again.get(ids.normalise(slot.result[0].text), [])
                if any(_stands_for(node, old) for node in copies[:20]):
                    slot.result = []
                    dropped.append(slot)
    return dropped


def _stands_for(new: Node, old: Node) -> bool:
    """Under two headings of their own, or in two procedures, the same words are two entries."""
    file, titles = old.subject
    if not old.stands_alone:
        return bool(file) and new.subject == ("", titles)
    is_filed = new.block.stamped or new.subject in (old.subject, ("", titles), ("", ()))
    return is_filed and (new.stands_alone or new.block.stamped)


def _ruled_files(slots: Slots, placement: Placement, bodies: Mapping[Slot, list[Slot]]) -> set[str]:
    """The files in which something happened that a merge by lines knows nothing of."""
    ruled: set[str] = set()
    for root, body in bodies.items():
        for slot in body:
            nodes = [node for node in (slot.ours, slot.theirs) if node]
            changed = [n for n in nodes if not slot.base or n.block.raw != slot.base.block.raw]
            placed = any(s.version(slot) and slot not in s.steady for s in placement.sides)
            if not changed and not placed:
                continue
            homes = {slots.of[[*node.ancestors()][-1]] for node in nodes}
            if (
                (len(changed) == 2 and slot.node.block.shape == "front")
                or (len(changed) == 2 and _differ_in_columns(*changed))
                or (placed and any(node.block.stamped for node in nodes))
                or any("conflict" in node.block.metadata for node in nodes)
                or root not in homes
                or (len(homes) > 1 and changed)
            ):
                ruled.update(node.path for node in (*nodes, root.node))
    return ruled


def _differ_in_columns(ours: Node, theirs: Node) -> bool:
    """A merge by lines would leave one side's new rows in the columns that it had."""
    return tables.columns(ours.block.text) != tables.columns(theirs.block.text)


def _counted(slots: Slots, placement: Placement, repeated: list[Slot]) -> set[str]:
    """The claims of which a merge by lines, blind to moves and equal facts, may make too many."""
    found = {slot.theirs.block.claim for slot in repeated if slot.theirs}
    claims = [Counter(node.block.claim for node in side.tree.entries) for side in placement.sides]
    moved = [any(slot.node.block.claim for slot in side.runs) for side in placement.sides]
    for slot in slots.all:
        claim, versions = slot.node.block.claim, (slot.ours, slot.theirs)
        if not slot.base:
            found.update([claim] if all(versions) and slot.node.stands_alone else ())
        elif all(slot in side.runs for side in placement.sides):
            found.add(claim)
        elif not slot.result and any(versions):
            keeper = bool(slot.theirs)
            gone = claim not in claims[not keeper] and claims[keeper][claim] == 1
            found.update([claim] if gone and moved[keeper] else ())
    return found - {""}


def _merged_by_git(
    trees: Sequence[Tree], files: Mapping[str, Document], ruled: set[str], counted: set[str]
) -> dict[str, Document]:
    """Git is the floor: lines also merge where an edit changed what counts as one entry."""
    found = {}
    for path, merged in files.items():
        versions = [tree.files[path].data for tree in trees if path in tree.files]
        if len(set(versions)) < 3 or path in ruled:
            continue
        text = sequences.merge_like_git(*(encoding.decode(data)[0] for data in versions))
        if text is None:
            continue
        if (data := encoding.encode(text, merged.format)) == merged.data:
            found[path] = merged
            continue
        with suppress(limits.Unreadable):
            by_lines = document.parse(data, merged)
            more, fewer = (Counter(b.claim for b in each.blocks) for each in (by_lines, merged))
            if counted.isdisjoint(more - fewer):
                found[path] = by_lines
    return found
