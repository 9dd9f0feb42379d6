"""Only a person arms or lifts a gate. The write path holds every other change to that."""

from collections.abc import Sequence

from gitmem._entries import meaning
from gitmem._entries.diff import Delta
from gitmem._entries.tree import Node
from gitmem._short import short_id
from gitmem._store import side_effects
from gitmem._store.edit import Edit
from gitmem._store.merging import Merge
from gitmem._store.snapshot import Snapshot
from gitmem.errors import InvalidInput

WHY = "only a person arms or lifts a gate"


def tampering(effects: Sequence[Delta]) -> list[Delta]:
    """Of changes and their side effects, those after which a gate stops other calls than before."""
    return [each for each in effects if _has_other_gate(each) or _has_other_standing(each)]


def _gate(node: Node | None) -> str | None:
    gate: str | None = node.block.value("gate") if node else None
    return gate


def _has_other_gate(delta: Delta) -> bool:
    return any(_gate(old) != _gate(delta.after) for old in delta.sources or [delta.before])


def _has_other_standing(delta: Delta) -> bool:
    old, new = delta.before, delta.after
    if not (old and new and _gate(old)):
        return False
    was_lapsed, is_lapsed = map(bool, delta.lapses)
    return was_lapsed != is_lapsed or old.block.value("expires") != new.block.value("expires")


def require_untouched(effects: Sequence[Delta]) -> None:
    for delta in tampering(effects):
        raise InvalidInput(
            f"that would change the gate of entry {short_id(delta.node.id)}, and {WHY}",
            "ask the user, who decides on gates with `gitmem enforce`",
        )


def put_back(before: Snapshot, after: Snapshot) -> Snapshot:
    """`after` with the gates of `before`, for files that cannot be refused since they are saved.

    A new gate becomes a proposal.
    """
    if not _tampering(before, after):
        return after
    after = _without_lifting(before, after)
    changed = [each for each in _tampering(before, after) if each.after and _has_other_gate(each)]
    if not changed:
        return after
    edit = Edit(after, "", files={each.node.path for each in changed})
    for delta in changed:
        old = delta.before.block.metadata if delta.before else {}
        keys = {"gate": old.get("gate"), "pin": old.get("pin")}
        if not keys["gate"]:
            keys["proposed_gate"] = delta.node.block.metadata.get("gate")
        edit.change(edit.node(delta.node.id), metadata=keys)
    return edit.result()


def _tampering(before: Snapshot, after: Snapshot) -> list[Delta]:
    return tampering(side_effects.added_to(before.diff(after), before, after))


def _without_lifting(before: Snapshot, after: Snapshot) -> Snapshot:
    """Undo each change that removed a gated rule, or made one lapse or come back."""
    ids = set[str]()
    for delta in _tampering(before, after):
        if delta.cause:
            ids.add(delta.cause)
        elif delta.before and (delta.sources or not delta.after or _has_other_standing(delta)):
            ids.update(node.id for node in delta.nodes)
    return with_rules_back(before, after, ids) if ids else after


def with_rules_back(before: Snapshot, after: Snapshot, ids: set[str]) -> Snapshot:
    """Undo the changes to these entries, and to those without which they mean something else."""
    merge = Merge(after, after, before)
    olds = (node for node in merge.trees[2].entries if node.id in ids)
    ids = ids | {needed.id for node in olds for needed in meaning.needs(node)}
    undone = (each.nodes for each in merge.deltas([], reverse=True))
    only = [node for nodes in undone if any(n.id in ids for n in nodes) for node in nodes]
    return merge.run(only=only, is_rollback=True).snapshot
