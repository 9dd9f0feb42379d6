"""Copying entries from one scope to another, so that they mean the same there."""

from collections.abc import Callable, Collection, Sequence
from itertools import groupby

from gitmem._entries import cues, meaning
from gitmem._entries.metadata import quoted
from gitmem._entries.tree import Node
from gitmem._store.edit import Edit
from gitmem._store.snapshot import Snapshot
from gitmem.errors import InvalidInput


def copy(
    nodes: Sequence[Node],
    to: Snapshot,
    where: str,
    keys: Collection[str],
    name: Callable[[str], str],
) -> Edit:
    """The edit that adds those which that scope lacks, with these of their keys.

    Where the scope has the same note already, that one takes the cues and the gate.
    `name` gives the file that a file's entries go to, and `where` names the scope in errors.
    """
    edit = Edit(to, where, files=[*to.files, *(name(node.path) for node in nodes)])
    lapsed = meaning.lapsed(edit.tree)
    for file, group in groupby(nodes, lambda node: name(node.path)):
        some = list(group)
        target = edit.target(file, lapsed)
        missing = [node for node in some if not _is_as_strong(target.twin(node), node)]
        if file in to.files and any(node.is_front for node in missing):
            raise InvalidInput(f"{where} has a {file} already", "share entries by their ids")
        if missing:
            edit.copy(_without_lead_ins(missing), target, keys)
        for node in some:
            twin = target.twin(node)
            if twin and node not in missing:
                edit.change(twin, metadata=_lacking(twin, node))
    return edit


def _lacking(twin: Node, node: Node) -> dict[str, str | None]:
    keys: dict[str, str | None] = {}
    if not _has_cues_of(twin, node):
        both = cues.extended(twin.block.value("when"), node.block.value("when"), most=None)
        keys["when"] = quoted(both)
    if node.block.value("gate") and not twin.block.value("gate"):
        keys |= {"gate": node.block.metadata["gate"], "pin": ""}
    return keys


def _has_cues_of(twin: Node, node: Node) -> bool:
    return cues.covers(twin.block.value("when"), node.block.value("when"))


def _without_lead_ins(missing: list[Node]) -> list[Node]:
    """A lead-in comes with what it introduces, and is not needed twice."""
    coming = {lead_in for node in missing for lead_in in node.lead_ins()}
    return [node for node in missing if node not in coming]


def held(nodes: Sequence[Node], state: Snapshot) -> set[Node]:
    """Those for which a scope gives the same note: in force, as strong, and on the same cues."""
    tree = state.tree()
    lapsed, texts = meaning.lapsed(tree), {meaning.words_in_place(node) for node in nodes}
    twins: dict[str, list[Node]] = {}
    for node in tree.entries:
        if node not in lapsed and meaning.words_in_place(node) in texts:
            twins.setdefault(meaning.note(node), []).append(node)
    return {
        node
        for node in nodes
        for twin in twins.get(meaning.note(node), ())
        if _is_as_strong(twin, node) and _has_cues_of(twin, node)
    }


def _is_as_strong(twin: Node | None, node: Node) -> bool:
    if not twin or meaning.of(twin).out_of_force != meaning.of(node).out_of_force:
        return False
    own, other = (each.block.value("expires") or "never" for each in (node, twin))
    return other >= own and (meaning.is_rule(twin) or not meaning.is_rule(node))
