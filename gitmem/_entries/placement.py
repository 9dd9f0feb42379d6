"""Where each thing goes in a merge, so that it still stands under what it was written under.

The result starts as what both sides left in place. What a side added or moved is cut into pieces,
and each piece is put after the neighbour that it had there, or follows that neighbour if the
other side took it elsewhere.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass

from gitmem._entries import blocks, lead_ins, sequences
from gitmem._entries.slots import Slot, Slots
from gitmem._entries.tree import Node, Tree

_CONTINUES, _BLOCK, _RULE, _HEADING = range(4)


def _rank(node: Node) -> int:
    """How much a node brings to an end. What has a lower rank and follows it falls under it."""
    block, above = node.block, node.above
    if block.level:
        return _HEADING + 6 - block.level
    if block.shape != "item":
        return _RULE if block.kind == "other" else _CONTINUES if node.lead else _BLOCK
    in_list = above is not None and above.block.shape == "item"
    is_other_list = in_list and above and blocks.is_step(above.block) != blocks.is_step(block)
    return _BLOCK if is_other_list and not node.lead else _CONTINUES


@dataclass(eq=False, slots=True)
class _Cell:
    """A position in a file. One that is not `live` only marks where something used to be."""

    slot: Slot
    rank: int
    live: bool = True
    next: _Cell | None = None


@dataclass(eq=False, slots=True)
class _Piece:
    """Nodes that one side put between `after` and `before`, which that side left in place."""

    after: Node
    before: Node | None
    nodes: list[Node]
    follows: Slot | None = None
    """A slot of an earlier piece, or one that both sides put in place."""


class Side:
    """What one side did to the order of base."""

    def __init__(
        self,
        slots: Slots,
        base: Tree,
        tree: Tree,
        version: Callable[[Slot], Node | None],
        gutted: Collection[Node],
    ) -> None:
        self.tree, self.version, self.gutted = tree, version, gutted
        self.steady: set[Slot] = set()
        """What it left in place."""
        for root in tree.roots:
            self.steady.add(slot := slots.of[root])
            if slot.base:
                old, new = base.body[slot.base.path], tree.body[root.path]
                self.steady |= _unmoved([slots.of[n] for n in old], [slots.of[n] for n in new])
        self.runs: dict[Slot, list[Slot]] = {}
        """For each thing that it moved, all that it moved together with that."""
        kept = [slot for node in base.nodes if version(slot := slots.of[node])]
        was_above = dict(zip(kept[1:], kept, strict=False))
        last = None
        for node in tree.nodes:
            slot = slots.of[node]
            if slot.base and slot not in self.steady and version(slot) is node:
                together = last in self.runs and was_above.get(slot) is last
                self.runs[slot] = self.runs[last] if last and together else []
                self.runs[slot].append(slot)
            last = slot if slot.base or not node.parent else last

    def keeps_company(self, slot: Slot) -> bool:
        """Whether it left an entry in place, or moved it with another."""
        run = self.runs.get(slot)
        return run is None or len(run) > 1


def _unmoved(base: list[Slot], side: list[Slot]) -> set[Slot]:
    """Entries move past lead-ins and headings, and not those past entries."""
    if base == side:
        return set(base)
    steady: set[Slot] = set()

    def between_steady(slots: list[Slot], tier: int) -> Iterator[tuple[Slot | None, Slot]]:
        last = None
        for slot in slots:
            if slot in steady:
                last = slot
            elif slot.base and (slot.base.block.level, slot.base.introduces, True)[tier]:
                yield last, slot

    for tier in range(3):
        old, new = ([*between_steady(slots, tier)] for slots in (base, side))
        steady.update(slot for _, slot in sequences.unmoved(old, new))
    return steady


class Placement:
    """With `is_rollback`, what theirs adds is returning to where it stood, stamped or not."""

    def __init__(
        self, slots: Slots, trees: Sequence[Tree], ignored: Collection[Slot], is_rollback: bool
    ) -> None:
        base, ours, theirs = trees
        self._of, self._base, self._is_rollback = slots.of, base, is_rollback
        self.sides = (
            Side(slots, base, ours, lambda slot: slot.ours, slots.gutted[0]),
            Side(
                slots, base, theirs, lambda s: s.base if s in ignored else s.theirs, slots.gutted[1]
            ),
        )
        self._revived: set[Node] = set()
        self._marks: dict[Slot, _Cell] = {}
        self._within: dict[tuple[Slot, Slot], Slot] = {}
        self._roots = [slot for slot in slots.all if not slot.node.parent]

    def files(self) -> dict[Slot, list[Slot]]:
        """Each file that remains, with its body. Headings and lead-ins that are needed return."""
        ours, theirs = self.sides
        pairs = (ours, theirs), (theirs, ours)
        self._keep_a_heading(ours, theirs)
        gaps = [list(self._gaps(side, other)) for side, other in pairs]
        for (side, other), found in zip(pairs, gaps, strict=True):
            for gap in found:
                if gap.nodes:
                    self._revive(gap, side, other)
        placed: set[Slot] = set()
        pieces = []
        for (side, other), found in zip(pairs, gaps, strict=True):
            deferred = self._deferred(found, other)
            own = [piece for gap in deferred for piece in self._cut(gap, side, other, placed)]
            placed |= {self._of[node] for piece in own for node in piece.nodes}
            pieces += [(piece, other) for piece in own]
        self._mark(placed)
        self._insert_all(pieces)
        bodies = {root: list(self._body(root)) for root in self._roots}
        return {root: body for root, body in bodies.items() if root.result or body}

    def _keep_a_heading(self, ours: Side, theirs: Side) -> None:
        """If each side removed the heading that the other has over an entry, ours stays."""
        for node in ours.tree.entries:
            slot = self._of[node]
            if slot in ours.steady and slot not in theirs.steady:
                # It goes where theirs took it, and brings back the heading that it has there.
                continue
            if slot.result and (other := theirs.version(slot)) and node.parent and other.parent:
                mine, yours = self._of[node.parent], self._of[other.parent]
                if node.parent.block.level and other.parent.block.level and not yours.result:
                    mine.result = mine.result or [node.parent.block]

    def _gaps(self, side: Side, other: Side) -> Iterator[_Piece]:
        """A side's nodes between those that it left in place and that the other side still has."""
        for root in side.tree.roots:
            gap = _Piece(root, None, [])
            for node in side.tree.body[root.path]:
                slot = self._of[node]
                if slot in side.steady and other.version(slot):
                    gap.before = node
                    yield gap
                    gap = _Piece(node, None, [])
                else:
                    gap.nodes.append(node)
            yield gap

    def _is_placed(self, node: Node, side: Side) -> bool:
        slot = self._of[node]
        return node in self._revived or bool(slot.result and side.version(slot) is node)

    def _is_filed(self, node: Node, gap: _Piece) -> bool:
        """Whether gitmem put it last under an old heading, with no thought for its neighbours."""
        block, was = node.block, self._of[node].base
        if self._is_rollback or not block.stamped or "conflict" in block.metadata or node.lead_in:
            return False
        assert node.parent
        heading = self._of[node.parent]
        if not heading.base or (was and was.parent is heading.base):
            return False
        return not gap.before or gap.before.parent is not node.parent or _rank(gap.before) > _BLOCK

    def _revive(self, gap: _Piece, side: Side, other: Side) -> None:
        for node in [node for node in gap.nodes if self._is_placed(node, side)]:
            filed = self._is_filed(node, gap)
            # What gitmem stored by itself has no use for a paragraph that happens to be above it.
            is_free = node.block.stamped and not node.lead_in and not self._of[node].base
            for owner in node.ancestors() if is_free and not self._is_rollback else node.owners():
                slot = self._of[owner]
                if slot.result and other.version(slot) and (owner.block.level or not filed):
                    break
                if slot.result or not owner.parent:
                    continue
                # A plain paragraph introduces a list only if it did so before.
                introduced = slot.base and slot.base.introduces and not filed
                if not (owner.block.level or lead_ins.is_label(owner.block) or introduced):
                    continue
                if not (filed and owner is node.parent) and self._companion(gap, owner, other):
                    break
                slot.result = [owner.block]
                self._revived.add(owner)

    def _companion(self, gap: _Piece, owner: Node, other: Side) -> Node | None:
        """The neighbour to stay with, if the other side removed `owner` but kept what it held."""
        if self._of[owner].base in other.gutted:
            return None
        inside = (n for n in (gap.after, gap.before) if n and owner in n.owners())
        return next((node for node in inside if other.keeps_company(self._of[node])), None)

    def _deferred(self, gaps: list[_Piece], other: Side) -> Iterator[_Piece]:
        """What returns goes below the entries that the other side left standing without it."""
        held: list[Node] = []
        for gap in gaps:
            over_next = self._revived_over(gap.before)
            returning = over_next | self._revived_over(gap.after)
            if returning and (staying := self._staying(gap, returning, other)):
                yield _Piece(gap.after, gap.before, [n for n in gap.nodes if n in staying])
                gap.nodes = [node for node in gap.nodes if node not in staying]
            gap.nodes, held = held + gap.nodes, []
            first = next((n for n, node in enumerate(gap.nodes) if node in over_next), None)
            if first is not None:
                gap.nodes, held = gap.nodes[:first], gap.nodes[first:]
            if gap.nodes:
                yield gap

    def _revived_over(self, node: Node | None) -> set[Node]:
        return {*node.owners()} & self._revived if node and not node.block.level else set()

    def _staying(self, gap: _Piece, returning: set[Node], other: Side) -> set[Node]:
        """The nodes that do not go down with what returns, since something nearer holds them.

        That is a lead-in which both sides still have, or their neighbours under a removed heading.
        """
        above = (gap.after, *gap.after.lead_ins())
        leading = (node for node in above if node.is_lead_in)
        kept = {n for n in leading if self._of[n].result and other.version(self._of[n])}
        headings = (n for n in (*gap.nodes, *gap.after.ancestors()) if n.block.level)
        removed = {node for node in headings if not self._of[node].result}
        deciding = kept | removed | returning

        def nearest(node: Node) -> Node | None:
            return next((n for n in (node, *node.owners()) if n in deciding), None)

        inside = (node for node in gap.nodes if not returning.isdisjoint(node.owners()))
        return {node for node in inside if nearest(node) not in returning}

    def _cut(self, gap: _Piece, side: Side, other: Side, placed: set[Slot]) -> Iterator[_Piece]:
        """Start a piece at each node that outranks the last piece, and after what ours placed."""
        piece: _Piece | None = None
        last: Slot | None = None
        shared: dict[Slot, Slot] = {}
        ends: dict[Slot, Slot] = {}
        """For each slot in these pieces, the last slot placed under it so far, or else itself."""
        for node in gap.nodes:
            slot = self._of[node]
            if not self._is_placed(node, side):
                continue
            if slot in placed:
                is_open = piece and slot.base and piece.before is gap.before
                if piece and is_open and last and piece.nodes[0] in node.owners():
                    # It stands over what both sides moved, so it goes where that went.
                    piece.follows, piece.before = last, node
                last = slot
                common = self._owners(node) & self._owners(other.version(slot) or node)
                if node.block.level or node.introduces or self._owner(node) in common:
                    shared |= dict.fromkeys([slot, *common], slot)
                    piece = None
                continue
            if not piece or _rank(node) > _rank(piece.nodes[0]):
                owner = self._owner(node)
                piece = _Piece(gap.after, gap.before, [], shared.get(owner) or ends.get(owner))
                yield piece
            piece.nodes.append(node)
            ends |= dict.fromkeys([slot, *(ends.keys() & self._owners(node))], slot)

    def _owner(self, node: Node) -> Slot:
        return self._of[next(node.owners())]

    def _owners(self, node: Node) -> set[Slot]:
        return {self._of[owner] for owner in node.owners()}

    def _mark(self, placed: set[Slot]) -> None:
        """Lay out what both sides still have, in the order of base."""
        for root in self._roots:
            last = self._marks[root] = _Cell(root, 0, live=False)
            if root.base:
                for node in self._base.body[root.base.path]:
                    slot = self._of[node]
                    if all(side.version(slot) for side in self.sides):
                        rank = _rank(node)
                        if slot.result and node.block.level:
                            rank += node.block.level - slot.result[0].level
                        last.next = self._marks[slot] = _Cell(slot, rank, slot not in placed)
                        last = last.next

    def _insert_all(self, pieces: list[tuple[_Piece, Side]]) -> None:
        # At one spot, what is inserted later comes first. So theirs leads, unless base can tell.
        pieces.sort(key=lambda each: self._height(each[0]), reverse=True)
        waiting: defaultdict[Slot, list[_Piece]] = defaultdict(list)
        ready: list[tuple[_Piece, _Cell]] = []
        for piece, other in pieces:
            after = self._of[piece.after]
            followed = piece.follows or self._followed(piece, other)
            is_unplaced = followed in other.runs or followed not in self._marks
            if followed and (piece.follows or is_unplaced):
                waiting[followed].append(piece)
            else:
                ready.append((piece, self._marks[followed or after]))
        while ready or waiting:
            # Pieces that wait for each other stay where they were written.
            ready = ready or [(p, self._marks[self._of[p.after]]) for p in waiting.popitem()[1]]
            for piece, cell in ready:
                for new in self._insert(piece, cell):
                    ready += [(follower, new) for follower in waiting.pop(new.slot, ())]
            ready = []

    def _height(self, piece: _Piece) -> tuple[int, int]:
        """The lines in base of what stood directly around it, deleted or not."""
        above = piece.nodes[0].above
        around = (self._of[node].base if node else None for node in (above, piece.before))
        upper, lower = (node.line if node else 1 << 30 for node in around)
        return upper, lower

    def _insert(self, piece: _Piece, cell: _Cell) -> Iterator[_Cell]:
        """Below the cell, and below whatever would else fall under the piece and did not before."""
        rank, stop = _rank(piece.nodes[0]), piece.before and self._of[piece.before]
        while cell.next and cell.next.rank < rank and cell.next.slot is not stop:
            cell = cell.next
        for node in piece.nodes:
            cell.next = _Cell(self._of[node], _rank(node), next=cell.next)
            yield (cell := cell.next)

    def _followed(self, piece: _Piece, other: Side) -> Slot | None:
        """What a piece goes below, wherever the other side has that. None leaves it in its gap."""
        head, after = piece.nodes[0], self._of[piece.after]
        filed = self._is_filed(head, piece)
        if not filed and (run := other.runs.get(after)):
            is_inside = piece.before and other.runs.get(self._of[piece.before]) is run
            ends_it = not piece.before or _rank(piece.before) > _rank(head)
            is_entry = not head.block.level and head not in self._revived
            if head not in self._revived and (is_inside or (ends_it and is_entry and len(run) > 1)):
                return after
        is_beside = piece.after.parent is head.parent and not (
            head.block.level or piece.after.block.level
        )
        has_lead = not head.lead or head.lead is piece.after or head.lead is piece.after.lead
        if not filed and is_beside and has_lead and after in other.steady:
            return None
        for owner in head.ancestors() if filed else head.owners():
            slot = self._of[owner]
            if not slot.result and owner.parent:
                companion = self._companion(piece, owner, other)
                if companion is piece.after:
                    return after
                if companion:
                    piece.before = self._companion_or_lead_in(companion, piece, other)
                    return self._above(self._of[piece.before], other)
            elif slot in other.runs or (filed and self._is_cut_off(after, slot, other)):
                return self._last_within(piece.after, slot, other, direct=not head.block.level)
            elif other.version(slot):
                break
        return None

    def _is_cut_off(self, slot: Slot, owner: Slot, other: Side) -> bool:
        """Whether the other side put a heading between a node and its own."""
        node = other.version(slot)
        return bool(node and other.version(owner)) and not _is_under(self._of, node, owner, True)

    def _companion_or_lead_in(self, companion: Node, piece: _Piece, other: Side) -> Node:
        """The companion, or its lead-in on the other side. The piece must not part those two."""
        lead_in, there = companion.lead_in, other.version(self._of[companion])
        if not lead_in or not there or any(lead_in in (n, *n.lead_ins()) for n in piece.nodes):
            return companion
        return [companion, *(node for node in there.lead_ins() if self._of[node].result)][-1]

    def _above(self, slot: Slot, other: Side) -> Slot:
        node = other.version(slot)
        assert node
        while node.above:
            node = node.above
            if self._of[node].result:
                break
        return self._of[node]

    def _last_within(self, start: Node, owner: Slot, other: Side, direct: bool) -> Slot:
        """The nearest node from here up that the other side, too, has under `owner`."""
        node: Node | None = start
        passed = []
        while node and (slot := self._of[node]) is not owner and (slot, owner) not in self._within:
            if slot.result and _is_under(self._of, other.version(slot), owner, direct):
                break
            passed.append(slot)
            node = node.above
        found = self._within.get((slot, owner), slot) if node else owner
        self._within |= {(each, owner): found for each in passed}
        return found

    def _body(self, root: Slot) -> Iterator[Slot]:
        cell = self._marks[root].next
        while cell:
            if cell.live and cell.slot.result:
                yield cell.slot
            cell = cell.next


def _is_under(of: dict[Node, Slot], node: Node | None, owner: Slot, direct: bool) -> bool:
    if node:
        for each in node.owners():
            if of[each] is owner:
                return True
            if direct and each.block.level:
                break
    return False
