"""The last step of a merge: an entry that stands where no side put it goes home.

Placement works from neighbours. When both sides rearrange one part of a file, that can leave an
entry under a stranger's heading or lead-in.
"""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import NamedTuple

from gitmem._entries import blocks, carrying, lead_ins
from gitmem._entries.document import Document
from gitmem._entries.draft import Draft
from gitmem._entries.given_places import GivenPlaces
from gitmem._entries.layout import Row, Section
from gitmem._entries.placement import Side
from gitmem._entries.slots import Slot, Slots
from gitmem._entries.tree import Files, Node, Tree
from gitmem.errors import InvalidInput


class _Stray(NamedTuple):
    node: Node
    home: Node
    """The same entry on the side that decides its place."""

    def row(self) -> Row:
        return Row.of(self.home, self.node.block)


class Strays:
    """`bodies` has the slots of each merged file."""

    def __init__(
        self, slots: Slots, sides: Sequence[Side], bodies: Mapping[str, list[Slot]]
    ) -> None:
        self._slots, self._sides, self._bodies = slots, sides, bodies
        self._given = GivenPlaces(slots, sides)

    def sent_home(self, files: Files, trusted: Collection[str]) -> dict[str, Document]:
        """Nothing leaves the `trusted` files."""
        if not self._is_rearranged():
            return dict(files)
        tree = Tree(files)
        slot_of = self._paired(tree)
        if not (astray := self._astray(slot_of, trusted)):
            return dict(files)
        # A merge cannot refuse, so files stay as they are if an encoding has no room for an entry.
        with suppress(InvalidInput):
            return _Repair(tree, slot_of, astray, self._slots, self._given).files()
        return dict(files)

    def _is_rearranged(self) -> bool:
        """Most merges only add, reword and remove plain items, and need no check."""
        if any(side.runs for side in self._sides):
            return True
        for slot in self._slots.all:
            base, ours, theirs = versions = slot.base, slot.ours, slot.theirs
            is_same = base and ours and theirs and base.block == ours.block == theirs.block
            if not is_same and not all(map(_is_plain_item, filter(None, versions))):
                return True
        return False

    def _paired(self, tree: Tree) -> dict[Node, Slot]:
        """Equal blocks pair in reading order. What git made of two entries has no slot."""
        waiting: defaultdict[tuple[str, str, str], list[Slot]] = defaultdict(list)
        for path in tree.files:
            for slot in reversed(self._bodies[path]):
                for block in slot.result:
                    waiting[path, block.kind, block.text].append(slot)
        found = {}
        for node in tree.nodes:
            equal = waiting.get((node.path, node.block.kind, node.block.text))
            if equal and node.block.kind != "other":
                found[node] = equal.pop()
        return found

    def _astray(self, slot_of: Mapping[Node, Slot], trusted: Collection[str]) -> set[Node]:
        """Headings and entries, with all that stands under such a heading."""
        found: set[Node] = set()
        for node, slot in slot_of.items():
            if node.path in trusted:
                continue
            if node.parent in found or not self._given.allow(slot, node):
                found.add(node)
        return found


class _Repair:
    def __init__(
        self,
        tree: Tree,
        slot_of: Mapping[Node, Slot],
        astray: set[Node],
        slots: Slots,
        given: GivenPlaces,
    ) -> None:
        self._tree, self._slot_of, self._astray = tree, slot_of, astray
        self._of, self._given = slots.of, given
        self._leaving = carrying.with_dependents(n for n in astray if not n.block.level)
        gone = {*astray, *self._leaving}
        self._staying = {slot: node for node, slot in slot_of.items() if node not in gone}
        self._draft = Draft(tree)

    def files(self) -> dict[str, Document]:
        paired = ((node, slot) for node in self._leaving if (slot := self._slot_of.get(node)))
        homed = [_Stray(node, self._given.home(slot, self._staying)) for node, slot in paired]
        runs = list(self._runs(homed))
        strays = [stray for run in runs for stray in run]
        for stray in strays:
            self._draft.remove(stray.node)
        written_anew = {self._of[each] for stray in strays for each in stray.home.ancestors()}
        for node in self._astray:
            if self._slot_of[node] in written_anew:
                self._draft.remove(node)
        for root in dict.fromkeys(stray.home.file.root for stray in strays):
            self._restore_front_matter(root)
        for run in runs:
            self._put_back(run)
        # To put one entry right at the cost of another would be no gain.
        return dict(self._tree.files) if self._draft.disturbed() else self._draft.files()

    def _runs(self, strays: list[_Stray]) -> Iterator[list[_Stray]]:
        """Those that go under one heading or lead-in, each followed by those that it introduces."""
        below: defaultdict[Slot, list[_Stray]] = defaultdict(list)
        for stray in strays:
            assert stray.home.parent
            below[self._of[stray.home.lead_in or stray.home.parent]].append(stray)
        for found in below.values():
            if len({stray.home.file for stray in found}) == 1:
                found.sort(key=lambda stray: stray.home.line)
        moving = {self._of[stray.home] for stray in strays}
        for owner in [slot for slot in below if slot not in moving]:
            run, waiting = [], below[owner][::-1]
            while waiting:
                run.append(stray := waiting.pop())
                waiting += reversed(below.pop(self._of[stray.home], []))
            yield run

    def _restore_front_matter(self, root: Node) -> None:
        path, _ = self._address(root)
        first = root.children[0]
        if path not in self._tree.files and first.is_front:
            self._draft.add_rows(path, Section(()), [Row(first.block)])

    def _put_back(self, run: list[_Stray]) -> None:
        lead_in = run[0].home.lead_in
        if lead_in and self._can_join(run, self._of[lead_in]):
            self._join_list(run, self._of[lead_in])
        else:
            self._add_under_heading(run)

    def _can_join(self, run: list[_Stray], lead_in: Slot) -> bool:
        """A label introduces one list or one block. Anything else needs a copy of that label."""
        if not (standing := self._staying.get(lead_in)):
            return False
        below = carrying.with_dependents([standing])
        there = [n for n in below if n.lead_in is standing and self._draft.current(n)]
        new = [s.node for s in run if s.home.lead_in and self._of[s.home.lead_in] is lead_in]
        sorts = {(node.block.shape, blocks.is_step(node.block)) for node in (*there, *new)}
        is_one_list = len(sorts) == 1 and new[0].block.shape == "item"
        return is_one_list or not there or not lead_ins.is_label(standing.block)

    def _join_list(self, run: list[_Stray], lead_in: Slot) -> None:
        """Each goes below what it followed at home, so that steps keep their order."""
        standing = self._staying[lead_in]
        follows: dict[Node, Node] = {}
        for version in filter(None, (lead_in.ours, lead_in.theirs)):
            above = standing
            for home in carrying.with_dependents([version]):
                follows[home] = above
                if (node := self._staying.get(self._of[home])) and node.lead_in is standing:
                    above = carrying.with_dependents([node])[-1]
        above = standing
        for stray in run:
            assert stray.home.lead_in
            if self._of[stray.home.lead_in] is lead_in:
                above = follows.get(stray.home, above)
            self._draft.join(above, [stray.row()])

    def _add_under_heading(self, run: list[_Stray]) -> None:
        first = run[0].home
        assert first.parent
        path, titles = self._address(first.parent)
        section = Section(titles, has_title=any(each.is_title for each in first.ancestors()))
        # A statement that the other side removed does not come back for the code below it.
        leading = takewhile(self._may_be_copied, first.lead_ins())
        copies = [Row.of(each, each.block) for each in reversed([*leading])]
        top, *rest = *copies, *(stray.row() for stray in run)
        self._draft.add_rows(path, section, [top._replace(is_free=True), *rest])

    def _may_be_copied(self, lead_in: Node) -> bool:
        return bool(self._of[lead_in].result) or lead_ins.is_label(lead_in.block)

    def _address(self, owner: Node) -> tuple[str, tuple[str, ...]]:
        """The file and headings in the result for a side's heading or file."""
        slot = self._of[owner]
        if node := self._staying.get(slot):
            return node.path, node.section
        if not owner.parent:
            names = (each.path for each in (owner, slot.ours, slot.theirs) if each)
            return next((name for name in names if name in self._tree.files), owner.path), ()
        path, titles = self._address(owner.parent)
        return path, (*titles, (slot.result or [owner.block])[0].text)


def _is_plain_item(node: Node) -> bool:
    return node.block.shape == "item" and not (node.lead_in or lead_ins.is_label(node.block))
