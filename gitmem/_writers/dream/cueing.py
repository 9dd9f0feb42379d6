"""Which notes a dream asks cues for. A run takes only some, and the next goes on."""

from collections.abc import Collection, Iterator
from itertools import islice

from gitmem._entries import grouping, ids, meaning
from gitmem._entries.passages import FRONT, Rank
from gitmem._entries.tree import Node, Tree
from gitmem._store.history import History
from gitmem._writers.vetoes import Vetoes


def chosen(tree: Tree, history: History, shown: Collection[Node], most: int) -> set[str]:
    """The ids of at most that many of the entries that the model is `shown`.

    Each run draws them in another order, so notes that a model passes over hold up no others.
    """
    lacking = [node for node in _lacking(tree, history.repository.scope.name) if node in shown]
    lacking.sort(key=lambda node: ids.derive(history.head or "", node.id))
    vetoes = Vetoes(history)
    wanted = (node.id for node in lacking if not vetoes.were_cues_cleared(node.id))
    return set(islice(wanted, most))


def _lacking(tree: Tree, scope: str) -> Iterator[Node]:
    """The first entry of each passage that has no cues. A passage is recalled whole."""
    for root in tree.roots:
        for passage in grouping.of_file(root, scope):
            nodes = [tree.by_id[part.id] for part in passage.parts if part.bullet != FRONT]
            if passage.rank in (Rank.PINNED, Rank.FILLER):
                continue
            if nodes and not any(node.block.value("when") for node in nodes):
                yield from filter(_may_be_recalled, nodes[:1])


def _may_be_recalled(node: Node) -> bool:
    is_rival = "conflict" in node.block.metadata
    return not (is_rival or meaning.verdict_on(node) or meaning.conditions_of(node).on_request)
