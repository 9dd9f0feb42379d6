"""A pin keeps agents and writers from changing an entry, or what it means."""

from collections.abc import Iterator, Sequence

from gitmem._entries import carrying, gates
from gitmem._entries.diff import Delta
from gitmem._entries.metadata import listed_ids
from gitmem._entries.tree import Node
from gitmem._home import kinds
from gitmem._short import short_id
from gitmem._store import lookup
from gitmem._store.snapshot import Snapshot
from gitmem.errors import InvalidInput


def first_among(nodes: Sequence[Node]) -> Node | None:
    """A pinned entry that is one of these, or that one of these introduces."""
    leading = [node for node in nodes if node.is_lead_in]
    touched = [*nodes, *carrying.with_dependents(leading)]
    return next((node for node in touched if node.block.value("pin")), None)


def require_spared(before: Snapshot, deltas: Sequence[Delta]) -> None:
    """Refuse an agent's change to a pinned entry or its lead-in, and one that supersedes it.

    A proposed gate is the one exception, since it leaves the entry as binding as it was.
    """
    _require_declines_kept(deltas)
    deltas = [delta for delta in deltas if not _only_proposes(delta)]
    pinned = first_among([*_changed(before, deltas), *_superseded(before, deltas)])
    if pinned:
        id, scope = short_id(pinned.id), before.repository.scope
        flag = "" if scope.kind is kinds.PROJECT else f" {kinds.flag_of(scope.name)}"
        command = f"enforce {id} --off" if pinned.block.value("gate") else f"edit {id} --no-pin"
        raise InvalidInput(
            f"entry {id} is pinned, so an agent cannot change it",
            f"ask the user, who can run `gitmem {command}{flag}`",
        )


def _only_proposes(delta: Delta) -> bool:
    return delta.changes_only("proposed_gate") and not delta.node.block.value("gate")


def _require_declines_kept(deltas: Sequence[Delta]) -> None:
    for delta in deltas:
        proposals = [node.block.value("proposed_gate") for node in delta.nodes]
        if delta.after and delta.changes("proposed_gate") and gates.DECLINED in proposals:
            raise InvalidInput(
                f"only a person says whether entry {short_id(delta.node.id)} goes without a gate",
                "leave its proposed_gate as it is",
            )


def _changed(before: Snapshot, deltas: Sequence[Delta]) -> Iterator[Node]:
    old = [node for delta in deltas for node in (delta.before, *delta.sources) if node]
    yield from old
    # A diff passes over most of a long list, so a lead-in is looked up in its whole file.
    if wanted := [node for node in old if node.is_lead_in]:
        tree = before.tree({node.path for node in wanted})
        yield from (tree.by_id[node.id] for node in wanted if node.id in tree.by_id)


def _superseded(before: Snapshot, deltas: Sequence[Delta]) -> Iterator[Node]:
    for delta in deltas:
        old, new = (_older_ids(node) for node in (delta.before, delta.after))
        yield from _named(before, new - old)
        # On the day that its successor expires, a superseded gate would stop calls again.
        if delta.before and delta.after and delta.changes("expires"):
            yield from gated_behind(before, delta.before)


def newly_superseded(before: Snapshot, delta: Delta) -> list[Node]:
    return list(_superseded(before, [delta]))


def gated_behind(state: Snapshot, node: Node) -> list[Node]:
    """The entries with a gate that this one supersedes, directly or through others."""
    found = [node]
    for each in found:
        known = {other.id for other in found}
        found += [older for older in _named(state, _older_ids(each)) if older.id not in known]
    return [each for each in found[1:] if each.block.value("gate")]


def _named(state: Snapshot, starts: set[str]) -> Iterator[Node]:
    for start in sorted(starts):
        tree = state.excerpt(lookup.files_of(state, [start]), lookup.named([start]))
        yield from (node for id, node in tree.by_id.items() if id.startswith(start))


def _older_ids(node: Node | None) -> set[str]:
    listed = listed_ids(node.block.value("supersedes")) if node else []
    return {id for id in listed if len(id) <= 12 and not id.strip("0123456789abcdef")}
