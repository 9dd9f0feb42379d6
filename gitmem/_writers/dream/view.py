"""What a dream's model is told of each entry: its words, its passage, its past and its use."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from gitmem._entries import grouping, meaning
from gitmem._entries.tree import Node, Tree
from gitmem._store.history import History
from gitmem._transcripts.excerpt import clip
from gitmem._writers import gating
from gitmem._writers.dream import by_rules
from gitmem.records import Use

Shown = dict[str, Any]
_LONGEST_SUBJECT = 160


def of(
    tree: Tree, history: History, stale: Mapping[str, str], uses: Mapping[str, Sequence[Use]]
) -> dict[Node, Shown]:
    """The entries in force, in reading order. Rules deal with the others."""
    spent, pasts = meaning.lapsed(tree), _pasts(history)
    by_entry = grouping.by_entry(tree, history.repository.scope.name)
    numbers: dict[str, int] = {}
    found = {}
    for node in (node for node in by_rules.subjects(tree) if node not in spent):
        entry, used = node.record(""), uses.get(node.id, ())
        fields: Shown = {
            "id": entry.id,
            "text": entry.text,
            "type": entry.type,
            "place": " > ".join([entry.file, *entry.section]),
        }
        passage = by_entry.get(node.id)
        if passage and len(parts := [*passage.lead, *passage.parts]) > 1:
            fields["passage"] = numbers.setdefault(parts[0].id, len(numbers) + 1)
            if parts[0].id != node.id:
                subject = node.lead_in.block.text if node.lead_in else parts[0].readable()
                fields["part_of"] = clip(subject, _LONGEST_SUBJECT)
        fields |= pasts.get(node.id, {}) | {
            "paths": list(entry.paths),
            "on_request": entry.on_request,
            "out_of_force": entry.out_of_force,
            "pinned": entry.pinned,
            "gate": gating.standing(node),
            "expires": entry.expires,
            "conflict": entry.conflict_id,
            "stale": stale.get(node.id),
            "given_in": len(used),
            "needed_in": sum(use.how != ("start",) for use in used),
            "last_given": used[0].time[:10] if used else None,
        }
        if fields.get("changed") == fields.get("added"):
            fields["changed"] = None
        found[node] = {key: value for key, value in fields.items() if value}
    return found


def _pasts(history: History) -> dict[str, Shown]:
    """By id: when and how an entry came in, and when its words last changed."""
    found: dict[str, Shown] = {}
    for commit in reversed(list(history.walk())):
        day = date.fromtimestamp(min(max(commit.time, 86400), 1 << 33)).isoformat()
        for operation in commit.operations:
            if operation.op != "removed" and not operation.is_annotation:
                earlier = (found[id] for id in (operation.id, *operation.sources) if id in found)
                past = next(earlier, {"added": day, "origin": commit.kind})
                is_reworded = operation.op in ("changed", "merged") and commit.kind != "rollback"
                found[operation.id] = past | ({"changed": day} if is_reworded else {})
    return found
