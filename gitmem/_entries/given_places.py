"""Where a merge may leave a heading or an entry: under what a side gave it or its neighbours.

Places are compared by their words, since a side may have copied a heading or a lead-in.
"""

from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Iterator, Sequence

from gitmem._entries import lead_ins
from gitmem._entries.blocks import Block
from gitmem._entries.placement import Side
from gitmem._entries.slots import Slot, Slots
from gitmem._entries.tree import Node


class GivenPlaces:
    def __init__(self, slots: Slots, sides: Sequence[Side]) -> None:
        self._slots, self._sides = slots, sides
        self._headings, self._labels = _Headings(slots, sides), _Labels(slots, sides)

    def allow(self, slot: Slot, merged: Node) -> bool:
        if merged.is_front:
            return True
        # The second rival of a lead-in stands below the first.
        is_rival = "conflict" in merged.block.metadata
        return self._headings.allow(slot, merged) and (is_rival or self._labels.allow(slot, merged))

    def home(self, slot: Slot, standing: Collection[Slot]) -> Node:
        """The version that was moved further, or else one whose heading is still `standing`."""

        def claim(node: Node) -> tuple[bool, bool, bool]:
            was = slot.base or node
            is_refiled = self._headings.is_changed(node) or self._labels.is_changed(node)
            is_moved = (node.path, node.section) != (was.path, was.section)
            return is_refiled, is_moved, self._slots.parent(node) in standing

        return max(filter(None, (side.version(slot) for side in self._sides)), key=claim)


class _Owners(ABC):
    """One sort of thing that entries stand under."""

    def __init__(self, slots: Slots, sides: Sequence[Side]) -> None:
        ours, theirs = sides
        self._of = slots.of
        self._pairs = (ours, theirs), (theirs, ours)
        self._of_neighbours: dict[tuple[Node | None, Node | None], set[str]] = {}

    @abstractmethod
    def _owner(self, node: Node) -> Node | None: ...

    @abstractmethod
    def _names(self, node: Node) -> set[str]:
        """The names of its owner."""

    @abstractmethod
    def _later_names(self, node: Node) -> set[str]:
        """Those that the other side gave its owner."""

    def allow(self, slot: Slot, merged: Node) -> bool:
        versions = [(node, other) for side, other in self._pairs if (node := side.version(slot))]
        deciding = [(node, other) for node, other in versions if self._decides(node, other)]
        names = self._names(merged)
        given = (each for node, other in deciding or versions for each in self._given(node, other))
        return not versions or any(names & each for each in given)

    def is_changed(self, node: Node) -> bool:
        was = self._of[node].base
        if not was or self._names(was) & self._names(node):
            return False
        old, new = self._owner(was), self._owner(node)
        return not (old and new and self._of[old] is self._of[new])

    def _decides(self, node: Node, other: Side) -> bool:
        """A side that gave it another owner decides, unless the other side removed that one."""
        slot = self._of[owner] if (owner := self._owner(node)) else None
        is_removed = slot and slot.base and not other.version(slot)
        return self.is_changed(node) and not is_removed

    def _given(self, node: Node, other: Side) -> Iterator[set[str]]:
        """Its own owner, and then those that the other side gave the neighbours that it joined."""
        assert node.parent
        yield self._names(node)
        yield self._later_names(node)
        owner = self._owner(node)
        if (key := (node.parent, owner)) not in self._of_neighbours:
            beside = (each for each in node.parent.children if self._owner(each) is owner)
            there = self._versions((each for each in beside if not self.is_changed(each)), other)
            self._of_neighbours[key] = {name for each in there for name in self._names(each)}
        yield self._of_neighbours[key]

    def _versions(self, nodes: Iterable[Node], side: Side) -> Iterator[Node]:
        return filter(None, (side.version(self._of[node]) for node in nodes))


class _Headings(_Owners):
    """What has no heading stands under its file. A title counts as its file, too."""

    def _owner(self, node: Node) -> Node | None:
        return node.parent

    def _names(self, node: Node) -> set[str]:
        assert node.parent
        found = {_as_title(node.parent.block)} if node.parent.block.level else set()
        return found | {node.path.casefold()} if _is_at_top(node) else found

    def _later_names(self, node: Node) -> set[str]:
        assert node.parent
        found = set(map(_as_title, self._of[node.parent].result))
        if _is_at_top(node):
            file = self._of[node.file.root]
            found |= {each.path.casefold() for each in (file.ours, file.theirs) if each}
        return found

    def _given(self, node: Node, other: Side) -> Iterator[set[str]]:
        yield from super()._given(node, other)
        if node.block.level and node.above:
            # A heading that splits a section goes along with that section.
            for each in self._versions([node.above, *node.children], other):
                yield from (self._names(n) for n in (each, *each.ancestors()) if n.parent)


class _Labels(_Owners):
    """Lead-ins such as "Never run:". To have none is to have the empty one."""

    def _owner(self, node: Node) -> Node | None:
        return node.lead_in

    def _names(self, node: Node) -> set[str]:
        return {_as_label(node.lead_in.block) if node.lead_in else ""}

    def _later_names(self, node: Node) -> set[str]:
        """A rewording can also make a label of the entry above it, or a statement of a label."""
        above = filter(None, (node.lead_in, node.lead))
        return {_as_label(block) for each in above for block in self._of[each].result}


def _is_at_top(node: Node) -> bool:
    assert node.parent
    return node.parent.is_title or not node.parent.block.level


def _as_title(block: Block) -> str:
    return f"# {block.text}"


def _as_label(block: Block) -> str:
    return block.text if lead_ins.is_label(block) else ""
