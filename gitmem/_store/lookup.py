"""From an id, or a prefix of one, to its entry."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Callable, Iterable

from gitmem._entries.blocks import Block
from gitmem._entries.tree import Node, Tree
from gitmem._store.history import History
from gitmem._store.snapshot import Snapshot
from gitmem.errors import Ambiguous, NotFound


def prefix_of(id: str) -> str:
    prefix = id.strip().lower()
    if not re.fullmatch(r"[0-9a-f]{1,12}", prefix):
        raise NotFound(
            f'"{id[:80]}" is not an entry\'s id', "`gitmem list` and `gitmem search` show the ids"
        )
    return prefix


def files_of(snapshot: Snapshot, ids: Iterable[str]) -> set[str]:
    """The files that must be parsed to find these entries."""
    found: set[str] = set()
    for id in ids:
        holders = snapshot.holders(prefix_of(id))
        if not holders:
            # Nothing claims it, but an entry that lost its claim to another may have it.
            shared = (claim for claim, count in Counter(snapshot.claimed()).items() if count > 1)
            holders = {path for claim in shared for path in snapshot.holders(claim)}
        found |= holders
    return found


def in_tree(tree: Tree, id: str, where: str) -> Node:
    prefix = prefix_of(id)
    if prefix in tree.by_id:
        return tree.by_id[prefix]
    return tree.by_id[only(prefix, (each for each in tree.by_id if each.startswith(prefix)), where)]


def only(prefix: str, matches: Iterable[str], where: str) -> str:
    found = sorted(set(matches))
    if len(found) > 1:
        raise Ambiguous(
            f'"{prefix}" fits {len(found)} entries in {where}',
            f"give more digits: {', '.join(found[:5])}",
        )
    if not found:
        raise NotFound(
            f'no entry "{prefix}" in {where}',
            f"`gitmem list` shows the ids; `gitmem blame {prefix}` finds a removed entry",
        )
    return found[0]


def find(snapshot: Snapshot, id: str, where: str) -> Node:
    return in_tree(snapshot.excerpt(files_of(snapshot, [id]), named([id])), id, where)


def named(ids: Iterable[str]) -> Callable[[Block], bool]:
    """Tells the blocks that these ids, or prefixes, may stand for."""
    prefixes = tuple(map(prefix_of, ids))
    return lambda block: block.claim.startswith(prefixes)


def ever(history: History, id: str, where: str) -> str:
    """The full id of an entry that is there now, or once was."""
    prefix = prefix_of(id)
    try:
        return find(history.state(), prefix, where).id
    except NotFound:
        operations = (op for commit in history.walk() for op in commit.operations)
        found = {each for op in operations for each in op.ids if each.startswith(prefix)}
    if not found:
        raise NotFound(
            f'no entry "{prefix}" in {where}, now or ever', "`gitmem list` shows the ids"
        )
    return only(prefix, found, where)
