"""Changes to a snapshot's entries, with the record of each for the commit's message."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cached_property

from gitmem._entries import blocks, carrying, comments, front_matter, ids, meaning
from gitmem._entries.blocks import Block
from gitmem._entries.diff import Operation
from gitmem._entries.draft import Draft
from gitmem._entries.metadata import Metadata, MetadataChange, changed, listed_ids
from gitmem._entries.tree import Node
from gitmem._short import short_id
from gitmem._store import lookup
from gitmem._store.snapshot import Snapshot
from gitmem.errors import InvalidInput
from gitmem.records import Op

_NONE: MetadataChange = {}


class Edit:
    """Only `files`, and those that hold the entries named in `ids`, are parsed and may change.

    With `about`, its tree may lack all other entries, which makes a large file cheap to change.
    No entry comes under a stranger's lead-in. `disturbed` names any other change of meaning.
    """

    def __init__(
        self,
        snapshot: Snapshot,
        where: str,
        ids: Iterable[str] = (),
        files: Iterable[str] = (),
        about: Callable[[Block], object] | None = None,
    ) -> None:
        self.snapshot = snapshot
        wanted = {*files, *lookup.files_of(snapshot, ids)}
        self.tree = snapshot.excerpt(wanted, about) if about else snapshot.tree(wanted)
        self.operations: list[Operation] = []
        self._where = where
        self._draft = Draft(self.tree)
        self._new: set[str] = set()
        self._left: set[Node] = set()
        self._filled: set[tuple[str, str]] = set()
        self._moves: defaultdict[str, dict[Node, str | None]] = defaultdict(dict)
        """By the file that they go to: entries, each with the reason. They go together, last."""

    def node(self, id: str) -> Node:
        return lookup.in_tree(self.tree, id, self._where)

    def holding(self, text: str) -> list[Node]:
        """The entries that say just this."""
        id, wanted = ids.of_text(text), ids.normalise(text)
        return [
            node
            for node in self.tree.entries
            if (node.block.claim == id or node.block.text == text)
            and ids.normalise(node.block.text) == wanted
        ]

    def add(
        self,
        text: str,
        metadata: MetadataChange,
        file: str,
        section: Sequence[str],
        reason: str | None = None,
    ) -> str:
        self._enter(file, section)
        block = self._new_block(text, metadata, file, section, reason)
        self._draft.add(file, section, block)
        return block.claim

    def target(self, file: str, absent: Collection[Node] = ()) -> carrying.Target:
        self._enter(file, ())
        return carrying.Target(self._draft, file, absent)

    def copy(self, nodes: Sequence[Node], to: carrying.Target, keys: Collection[str]) -> None:
        """Add entries of another scope so that they mean the same, with these keys of theirs."""

        def make(node: Node, needed: MetadataChange) -> Block:
            kept = {key: value for key, value in node.block.metadata.items() if key in keys}
            if "gate" in kept:
                kept["pin"] = ""
            self._enter(to.path, node.section)
            metadata = {**kept, **needed}
            return self._new_block(
                node.block.text, metadata, to.path, node.section, like=node.block
            )

        to.take(nodes, make)

    def _new_block(
        self,
        text: str,
        metadata: MetadataChange,
        file: str,
        section: Sequence[str],
        reason: str | None = None,
        like: Block | None = None,
    ) -> Block:
        id = ids.of_text(text)
        # With the id that this text once had, it and its successor would supersede each other.
        spent = self._superseded if metadata.get("supersedes") else ()
        while self._is_taken(id) or id.startswith(spent):
            id = ids.derive(id, file, *section)
        self._new.add(id)
        self.operations.append(Operation("added", id, (), reason))
        return blocks.entry(text, _fitting(changed({}, {"id": id, **metadata})), like)

    def _is_taken(self, id: str) -> bool:
        return id in self._new or id in self.tree.by_id or bool(self.snapshot.holders(id))

    @cached_property
    def _superseded(self) -> tuple[str, ...]:
        """The starts of the ids that entries supersede, also of those that are gone."""
        entries = self.snapshot.tree().entries
        return tuple(listed_ids(*(node.block.value("supersedes") for node in entries)))

    def change(
        self,
        node: Node,
        text: str | None = None,
        metadata: MetadataChange = _NONE,
        reason: str | None = None,
    ) -> str:
        """Change an entry's text or metadata. It is stamped, so that it keeps its id."""
        old = node.block
        stamp = changed(old.metadata, {"id": node.id, **metadata})
        if text in (None, old.text) and changed(old.metadata, {"id": node.id}) == stamp:
            return node.id
        text, following = old.text if text is None else text, list[Block]()
        front, rest = front_matter.split(text)
        if old.shape == "front" and front and rest:
            text = front
            following = blocks.read_all(comments.escape(rest.partition("\n")[2] + "\n"))[0]
        self._draft.replace(node, blocks.entry(text, _fitting(stamp), old), following)
        earlier = (node.id,) if stamp["id"] != node.id else ()
        self.operations.append(Operation("changed", stamp["id"], earlier, reason))
        return stamp["id"]

    def leaves_alone(self, node: Node) -> bool:
        """Whether the entry is still as it was, and where it was."""
        self._carry_out_moves()
        return self._draft.current(node) is node.block

    def move(self, node: Node, file: str, reason: str | None = None) -> None:
        """It goes with its `companions`, and keeps its headings, its lead-in and its conditions."""
        if file == node.path:
            return
        if node.is_front:
            raise InvalidInput("front matter belongs to its file", "move the whole file instead")
        if reason_to_stay := self.reason_to_stay(node):
            raise InvalidInput(
                f"{short_id(node.id)} cannot be moved by itself: {reason_to_stay}",
                "move the whole file instead",
            )
        self._enter(file, node.section)
        self._moves[file][node] = reason

    def reason_to_stay(self, node: Node) -> str | None:
        """Why something that would go with it is out of force here, and would not be elsewhere."""
        going = carrying.with_lead_ins(companions([node]))
        if verdict := next(filter(None, map(meaning.verdict_on, going)), None):
            return verdict.reason
        # A lead-in may be copied, and nothing supersedes the copy.
        for lead_in in node.lead_ins():
            if lead_in.id in self._lapsed and not lead_in.block.value("expires"):
                return f"its lead-in is not in force, since {self._lapsed[lead_in.id]}"
        return None

    @cached_property
    def _lapsed(self) -> dict[str, str]:
        return {node.id: why for node, why in meaning.lapsed(self.snapshot.tree()).items()}

    def _carry_out_moves(self) -> None:
        while self._moves:
            file, reasons = self._moves.popitem()
            going = [node for node in companions(reasons) if node not in self._left]
            if going:
                self._move_together(going, file, reasons)

    def _move_together(self, going: list[Node], file: str, reasons: dict[Node, str | None]) -> None:
        """A lead-in goes too if nothing stays below it. Otherwise the file gets a copy."""
        emptied = carrying.emptied(going, stays=lambda node: node.block.value("pin"))
        leaving, placed = {*going, *emptied} - self._left, set()
        reason = next(iter(reasons.values()))

        def make(node: Node, needed: MetadataChange) -> Block:
            block = self._draft.current(node) or node.block
            if node not in leaving:
                keys = {**block.metadata, "id": None, "supersedes": None, "conflict": None}
                kept = changed({}, {**keys, **needed})
                return self._new_block(block.text, kept, file, node.section, reason, block)
            placed.add(node)
            id = node.id if block is node.block else block.claim
            if block is node.block:
                op: Op = "changed" if needed else "moved"
                self.operations.append(Operation(op, id, (), reasons.get(node, reason)))
            return blocks.entry(block.text, changed(block.metadata, {"id": id, **needed}), block)

        self.target(file).take(going, make)
        for node in carrying.in_order(leaving):
            if node in placed:
                self._take(node)
            else:
                self.remove(node, f"{file} has this lead-in already")

    def merge(
        self,
        nodes: Sequence[Node],
        text: str,
        metadata: MetadataChange = _NONE,
        reason: str | None = None,
    ) -> str:
        """Several become one. It has the smallest id, so two machines that do this agree."""
        first, *others = sorted(nodes, key=lambda node: node.id)
        stamp = changed(first.block.metadata, {"id": first.id, **metadata})
        self._draft.replace(first, blocks.entry(text, stamp, first.block))
        for node in others:
            self._take(node)
        sources = tuple(node.id for node in (first, *others))
        self.operations.append(Operation("merged", stamp["id"], sources, reason))
        return stamp["id"]

    def remove(self, node: Node, reason: str | None = None) -> None:
        self._take(node)
        self.operations.append(Operation("removed", node.id, (), reason))

    def hand_down(self, leaving: Collection[Node]) -> None:
        """If C supersedes B, and B supersedes A, then A stays superseded when B leaves."""
        older = {node.id: listed_ids(node.block.value("supersedes")) for node in leaving}
        if not any(older.values()):
            return
        for node in self.tree.entries:
            own = listed_ids(node.block.value("supersedes"))
            if node in leaving or self._draft.current(node) is not node.block:
                continue
            found = list(own)
            for start in found:
                inherited = (
                    id for whole in older if whole.startswith(start) for id in older[whole]
                )
                found += [id for id in inherited if id not in found and not node.id.startswith(id)]
            stays = [id for id in found[len(own) :] if not any(w.startswith(id) for w in older)]
            if stays:
                self.change(node, metadata={"supersedes": ",".join([*own, *stays])})

    def drop_emptied_headings(self) -> None:
        """Remove the headings under which this edit left nothing."""
        self._carry_out_moves()
        for node in reversed(self.tree.nodes):
            emptied = node.children and all(child in self._left for child in node.children)
            if (
                node.block.level
                and emptied
                and (node.path, node.block.text.casefold()) not in self._filled
            ):
                self._take(node)

    def _take(self, node: Node) -> None:
        self._left.add(node)
        self._draft.remove(node)

    def _enter(self, file: str, section: Sequence[str]) -> None:
        if file in self.snapshot.files and file not in self.tree.files:
            raise InvalidInput(
                f"{file} cannot be read as entries", "`gitmem status` says why; fix or move it"
            )
        self._filled.update((file, title.casefold()) for title in section)

    def disturbed(self) -> list[Node]:
        """The entries that it leaves alone, and that would mean something else afterwards.

        Settling a conflict is meant to decide how the entries below its rivals read.
        """
        self._carry_out_moves()
        rivals = {node for node in self._left if "conflict" in node.block.metadata}
        return [node for node in self._draft.disturbed() if rivals.isdisjoint(meaning.needs(node))]

    def result(self) -> Snapshot:
        self._carry_out_moves()
        return self.snapshot.changed(self._draft.files())


def _fitting(metadata: Metadata) -> Metadata:
    if not comments.fits(metadata):
        raise InvalidInput(
            "the entry's globs, cues and gate are too long together", "shorten one of them"
        )
    return metadata


def companions(nodes: Iterable[Node]) -> list[Node]:
    """These entries with those that move along: what they introduce, and their other steps."""
    return carrying.with_dependents(carrying.with_procedures(list(nodes)))


def rivals(node: Node, among: Iterable[Node]) -> list[Node]:
    """The other versions of a flagged entry."""
    original = node.block.value("conflict")
    flagged = (each for each in among if each is not node and "conflict" in each.block.metadata)
    return [each for each in flagged if each.block.value("conflict") == original]


def settled(node: Node, edit: Edit) -> MetadataChange:
    """The metadata that ends a conflict: no flag, and the original id if that is free."""
    original = node.block.value("conflict") or ""
    free = ids.is_id(original) and not edit.snapshot.holders(original)
    return {"conflict": None, "id": original if free else node.id}
