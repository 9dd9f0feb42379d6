"""A writer's result, and the one way in which it reaches memory."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from gitmem._entries.diff import Delta, Operation
from gitmem._entries.match import match
from gitmem._entries.tree import Node
from gitmem._store import pins, side_effects
from gitmem._store.merging import Merge
from gitmem._store.message import CommitSpec, Trailers, named
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem._writers import gating
from gitmem.records import Entry, Kind, Outcome

_MEANWHILE = {
    "pinned": "was pinned meanwhile, and stays as it is",
    "decided": "got a gate meanwhile, or is to have none, and stays as it is",
    "successor": "supersedes a rule that got a gate meanwhile, and stays as it is",
    "kept": "was changed meanwhile, and stays as it is",
    "left-deleted": "was removed meanwhile, and stays removed",
    "combined": "was changed meanwhile; both changes are in it",
}


@dataclass
class Proposal:
    """`result` is what the writer would make of `base`, the revision that it read."""

    base: Snapshot
    result: Snapshot
    operations: Sequence[Operation] = ()
    summary: str | None = None
    kept: list[Entry] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def deltas(self) -> list[Delta]:
        return self.base.diff(self.result, self.operations)

    def preview(self) -> Outcome:
        changes = tuple(side_effects.changes(self.base, self.result, self.operations))
        return Outcome(rev=None, changes=changes, kept=tuple(self.kept), notes=tuple(self.notes))


def land(
    work: Transaction, proposal: Proposal, kind: Kind, trailers: Trailers, *, empty: bool = False
) -> Outcome:
    """Merge onto head, and commit once."""
    merged = onto(work.head, proposal)
    nothing = merged.result.files == work.head.files
    spec = CommitSpec(kind, None if nothing else merged.summary, merged.operations, None, trailers)
    done = work.commit(merged.result, spec, empty=empty).outcome(work.scope)
    rev = None if nothing else done.rev
    return Outcome(
        rev=rev, changes=done.changes, kept=tuple(merged.kept), notes=tuple(merged.notes)
    )


def onto(head: Snapshot, proposal: Proposal) -> Proposal:
    """The proposal as it applies now. Whatever was stored since its `base` wins."""
    if head.files == proposal.base.files:
        return proposal
    merge = Merge(proposal.base, head, proposal.result)
    deltas = merge.deltas(list(proposal.operations))
    now = match(merge.trees[0], merge.trees[1]).new_of
    stopped = ((delta.node, [*_obstacles(delta, now, head)]) for delta in deltas)
    obstacles = {node: found for node, found in stopped if found}
    going = [node for delta in deltas if delta.node not in obstacles for node in delta.nodes]
    combined = merge.run(prefer_ours=True, only=going if obstacles else None)
    kept, notes = list(proposal.kept), list(proposal.notes)
    for why, node in (*(each for found in obstacles.values() for each in found), *combined.notes):
        if why in _MEANWHILE:
            notes.append(f"{named(node)} {_MEANWHILE[why]}.")
            if why in ("kept", "pinned", "decided", "successor"):
                kept.append(node.record(head.repository.scope.name))
    return replace(proposal, base=head, result=combined.snapshot, kept=kept, notes=notes)


def _obstacles(
    delta: Delta, now: Mapping[Node, Node], head: Snapshot
) -> Iterator[tuple[str, Node]]:
    """A pin made meanwhile stops a change, and a merge needs all of its sources as they were."""
    for old in delta.sources or ([delta.before] if delta.before else []):
        new = now.get(old)
        proposes = delta.sources or delta.changes("proposed_gate")
        is_leaving = delta.sources or not delta.after
        if new and new.block.value("pin") and not delta.changes_only("proposed_gate"):
            yield "pinned", new
        elif new and proposes and gating.is_decided(new) and not gating.is_decided(old):
            yield "decided", new
        elif new and is_leaving and pins.gated_behind(head, new):
            yield "successor", new
        elif delta.sources and (not new or new.block.text != old.block.text):
            yield ("kept", new) if new else ("left-deleted", old)
    if not delta.sources:
        superseded = pins.newly_superseded(head, delta)
        yield from (("pinned", node) for node in superseded if node.block.value("pin"))
