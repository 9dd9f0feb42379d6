"""What changed between two trees, entry by entry."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from gitmem._entries import lifetimes, sequences
from gitmem._entries.match import Matching, match
from gitmem._entries.metadata import ANNOTATIONS, CUED, GATE_PROPOSED
from gitmem._entries.tree import Node, Tree, file_order
from gitmem.records import Change, Entry, Op, SideEffect


class Operation(NamedTuple):
    """A change as a commit's message records it. `sources` are ids in the parent."""

    op: Op
    id: str
    sources: tuple[str, ...] = ()
    reason: str | None = None

    @property
    def ids(self) -> tuple[str, ...]:
        return (self.id, *self.sources)

    @property
    def is_annotation(self) -> bool:
        """Whether it only added cues or proposed a gate, which makes no author or new version."""
        is_proposal = (self.reason or "").partition(": ")[0] == GATE_PROPOSED
        return self.op == "changed" and (self.reason == CUED or is_proposal)


class Delta(NamedTuple):
    op: Op
    before: Node | None
    after: Node | None
    sources: tuple[Node, ...] = ()
    reason: str | None = None
    cause: str | None = None
    """Set for a side effect: the id of the change that brought it about, or "" if none did."""
    lapses: tuple[str | None, str | None] = (None, None)
    """Why the entry had lapsed before, and why it has afterwards, if that was worked out."""

    @property
    def node(self) -> Node:
        node = self.after or self.before
        assert node
        return node

    @property
    def nodes(self) -> list[Node]:
        return [node for node in (self.before, self.after, *self.sources) if node]

    @property
    def only_annotates(self) -> bool:
        return self.changes_only(*ANNOTATIONS)

    def changes(self, key: str) -> bool:
        old, new = (node and node.block.value(key) for node in (self.before, self.after))
        return old != new

    def changes_only(self, *keys: str) -> bool:
        """Whether some of these keys changed, and nothing else did."""
        old, new = self.before, self.after
        if not (old and new and self.op == "changed"):
            return False
        (old_text, old_keys), (new_text, new_keys) = content(old), content(new)
        differing = {key for key, _ in old_keys.items() ^ new_keys.items()}
        is_in_place = (old.path, old.section) == (new.path, new.section)
        return bool(differing) and differing <= {*keys} and is_in_place and old_text == new_text

    def operation(self) -> Operation:
        sources = self.sources or ([self.before] if self.before else [])
        earlier = tuple(node.id for node in sources if self.sources or node.id != self.node.id)
        found = Operation(self.op, self.node.id, earlier, self.reason)
        # Anyone may give such a reason, and it must not hide who reworded an entry.
        if found.is_annotation and not self.only_annotates:
            return found._replace(reason=f'"{self.reason}"')
        return found

    def record(self, scope: str) -> Change:
        before = with_lapse(self.before.record(scope), self.lapses[0]) if self.before else None
        after = with_lapse(self.after.record(scope), self.lapses[1]) if self.after else None
        is_side_effect = self.cause is not None
        return Change(
            op=self.op,
            id=self.node.id,
            before=before,
            after=after,
            sources=tuple(node.record(scope) for node in self.sources),
            reason=self.reason,
            effect=_effect(before, after) if is_side_effect and before and after else None,
        )


def with_lapse(entry: Entry, reason: str | None) -> Entry:
    """An entry's own file cannot tell that it has lapsed."""
    return replace(entry, out_of_force=reason) if reason else entry


def _effect(before: Entry, after: Entry) -> SideEffect:
    if bool(before.out_of_force) == bool(after.out_of_force):
        return "read differently"
    if before.out_of_force:
        return "back in force"
    return "superseded" if lifetimes.successor(after.out_of_force) else "out of force"


def records(deltas: Sequence[Delta], scope: str) -> list[Change]:
    return nested([(each, each.record(scope)) for each in deltas])


def nested(found: Sequence[tuple[Delta, Change]]) -> list[Change]:
    """Each side effect goes under the change that caused it, if that is among these."""
    causes = {delta.node.id for delta, _ in found if delta.cause is None}
    below: defaultdict[str | None, list[Change]] = defaultdict(list)
    for delta, change in found:
        if delta.cause in causes:
            below[delta.cause].append(change)
    return [
        replace(change, side_effects=tuple(below.pop(change.id))) if change.id in below else change
        for delta, change in found
        if delta.cause not in causes
    ]


def diff(old: Tree, new: Tree, recorded: Sequence[Operation] = ()) -> list[Delta]:
    """The changes in reading order.

    The trees alone say what changed. `recorded` operations, which may come from anywhere, only
    say which entry became which and why; they can neither hide a change nor invent one.
    """
    links = {op.id: op.sources[0] for op in recorded if op.sources}
    links |= {op.id: op.id for op in recorded if op.id in op.sources}
    # An id that only one tree has cannot be the same entry as anything, if the record says so.
    lone = [op.id for op in recorded if op.op in ("added", "removed")]
    lone += [id for op in recorded if op.op == "merged" for id in op.sources]
    apart = {id for id in lone if (id in old.by_id) != (id in new.by_id)}
    found = match(old, new, links=links, apart=apart)
    told = {op.id: op for op in recorded if op.op != "removed"}
    reasons = {op.id: op.reason for op in recorded if op.op == "removed"}
    gone = {node.id: node for node in old.entries if node not in found.new_of}
    reordered = _reordered(found, new)
    deltas = []
    for node in new.entries:
        before, op = found.old_of.get(node), told.get(node.id)
        reason = op.reason if op else None
        if before and op and op.op == "merged" and any(id in gone for id in op.sources):
            sources = [before, *(gone.pop(id) for id in op.sources if id in gone)]
            deltas.append(Delta("merged", before, node, tuple(sources), reason))
        elif not before:
            deltas.append(Delta("added", None, node, (), reason))
        elif content(before) != content(node):
            deltas.append(Delta("changed", before, node, (), reason))
        elif node in reordered or _moved(found, before, node):
            deltas.append(Delta("moved", before, node, (), reason))
    deltas += [Delta("removed", node, None, (), reasons.get(id)) for id, node in gone.items()]
    return sorted(deltas, key=lambda delta: _position(found, delta))


def content(node: Node) -> tuple[str, dict[str, str]]:
    return node.block.text, {
        key: value for key, value in node.block.metadata.items() if key != "id"
    }


def _moved(found: Matching, before: Node, after: Node) -> bool:
    if before.path != after.path or before.section[-1:] != after.section[-1:]:
        return True
    assert before.parent
    return before.section != after.section and found.new_of.get(before.parent) is not after.parent


def _reordered(found: Matching, new: Tree) -> set[Node]:
    moved: set[Node] = set()
    for parent in new.nodes:
        if parent.children and (earlier := found.old_of.get(parent)):
            stayed = [n for n in parent.children if n in found.old_of and n.block.kind == "entry"]
            stayed = [node for node in stayed if found.old_of[node].parent is earlier]
            was = sorted(stayed, key=lambda node: found.old_of[node].line)
            if was != stayed:
                moved.update(set(stayed) - sequences.unmoved(was, stayed).keys())
    return moved


def _position(found: Matching, delta: Delta) -> tuple[tuple[bool, str], int, int]:
    if delta.after:
        return file_order(delta.after.path), delta.after.line, 0
    # A removed entry is listed under its old heading, if that is still there.
    for container in delta.node.ancestors():
        if now := found.new_of.get(container):
            return file_order(now.path), now.line, delta.node.line
    return file_order(delta.node.path), 0, delta.node.line


def count(operations: Iterable[Operation]) -> tuple[int, int, int]:
    """Added, changed and removed."""
    added = changed = removed = 0
    for operation in operations:
        added += operation.op == "added"
        changed += operation.op in ("changed", "moved", "merged")
        removed += (
            len(operation.sources) - 1 if operation.op == "merged" else operation.op == "removed"
        )
    return added, changed, removed
