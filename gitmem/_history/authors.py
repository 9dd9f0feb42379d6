"""Who wrote an entry's words. A pin, a move, a merge or a rollback only passes them on."""

from collections import defaultdict
from collections.abc import Collection
from functools import cache

from gitmem._entries import ids
from gitmem._entries.diff import Operation
from gitmem._entries.tree import Node
from gitmem._store.history import Commit, History

Step = tuple[Commit, Operation]


def steps(history: History, nodes: Collection[Node]) -> dict[Node, list[Step]]:
    """All that happened to each entry and to those that it came from, newest first."""
    found: dict[Node, list[Step]] = {node: [] for node in nodes}
    heirs: defaultdict[str, dict[Node, None]] = defaultdict(dict)
    for node in nodes:
        heirs[node.id][node] = None
        heirs[node.block.metadata.get("conflict", node.id)][node] = None
    for commit in history.walk() if nodes else ():
        for op in commit.operations:
            touched = {node: None for id in op.ids for node in heirs.get(id, ())}
            for node in touched:
                found[node].append((commit, op))
            if op.id in heirs:
                for source in op.sources[:1]:
                    heirs[source].update(heirs[op.id])
    return found


def of_words(lives: dict[Node, list[Step]]) -> dict[Node, Step]:
    """From what `steps` gave. Words that a merge combined go to the latest who wrote any."""

    @cache
    def written_by(commit: Commit) -> set[str]:
        texts = ((d.before and d.before.block.text, d.node.block.text) for d in commit.deltas())
        return {new for old, new in texts if old != new}

    def author(node: Node, life: list[Step]) -> Step:
        text, own = node.block.text, [step for step in life if _may_write(*step)]
        edits = [step for step in own if step[1].op != "added"]
        for commit, op in own:
            if op.id == ids.of_text(text) and (op.op == "added" or op.sources):
                return commit, op
        # Reading a revision is slow, and words that are not the first came with the only edit.
        if len(edits) == 1 and "conflict" not in node.block.metadata:
            return edits[0]
        return next((step for step in own if text in written_by(step[0])), (own or life)[0])

    return {node: author(node, life) for node, life in lives.items() if life}


def _may_write(commit: Commit, op: Operation) -> bool:
    if commit.is_merge or commit.kind == "rollback":
        return False
    return op.op not in ("removed", "moved") and not op.is_annotation
