"""What memory says already, so that a fact which two writers learn is stored once."""

import time
from collections.abc import Iterable
from itertools import islice

from gitmem._entries import likeness, meaning
from gitmem._entries.tree import Node, Tree
from gitmem._store.history import Commit, History

_LATEST = 500
_DAY = 86400


def in_force(tree: Tree) -> list[Node]:
    spent = meaning.lapsed(tree)
    return [node for node in tree.entries if node not in spent and not meaning.verdict_on(node)]


def stored_during(history: History, session: str) -> list[Node]:
    """The entries in force that this conversation stored or changed."""
    own = (commit for commit in islice(history.walk(), _LATEST) if _may_be_of(commit, session))
    ids = {op.id for commit in own for op in commit.operations}
    return [node for node in in_force(history.state().tree()) if node.id in ids] if ids else []


def _may_be_of(commit: Commit, session: str) -> bool:
    """Some clients do not say which conversation calls, and an agent may run `gitmem add`."""
    if "Session" in commit.trailers:
        return commit.trailers["Session"] == session
    is_single = commit.kind == "agent" or (commit.kind == "manual" and "Via" not in commit.trailers)
    return is_single and commit.time > time.time() - _DAY


def saying(text: str, nodes: Iterable[Node], *, loosely: bool = False) -> Node | None:
    """The entry that says this by itself, as `likeness.restates` judges that."""

    def says_it(node: Node) -> bool:
        return node.block.text == text or likeness.restates(text, node.block.text, loosely=loosely)

    alone = (node for node in nodes if not node.lead_in and not node.is_front)
    same = filter(says_it, alone)
    return max(same, key=lambda node: likeness.nearness(text, node.block.text), default=None)
