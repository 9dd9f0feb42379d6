"""A gated rule that a merge on an earlier release dropped.

That release lets a removal beat a change of metadata. So a dream there, which had not seen the gate
yet, would lift it.
"""

from collections.abc import Sequence

from gitmem._short import short_id
from gitmem._store import armed
from gitmem._store.history import Commit, History
from gitmem._store.message import CommitSpec
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem.records import Change


def put_back(work: Transaction, before: Snapshot, tip: str, arrived: Sequence[Change]) -> list[str]:
    """Returns a sentence for each. `arrived` is what `tip` has changed since `before`."""
    olds = (old for each in arrived for old in (each.before, *each.sources) if old and old.gate)
    gone = {old.id for old in olds}
    gone -= work.head.having(gone).by_id.keys() if gone else set()
    commits = list(History(work.repository, tip).walk(before.commit)) if gone else []
    if not any(each.is_merge for each in commits):
        return []
    lost = gone.difference(*(_knowingly_lifted(each) for each in commits if not each.is_merge))
    if lost:
        spec = CommitSpec("sync", "Keep a gated rule that was removed without its gate being seen")
        work.commit(armed.with_rules_back(before, work.head, lost), spec)
    return [f"{short_id(id)} was removed elsewhere, and stays for its gate." for id in sorted(lost)]


def _knowingly_lifted(commit: Commit) -> set[str]:
    changes = (each for each in armed.tampering(commit.deltas()) if each.before)
    olds = (node for each in changes for node in (each.before, *each.sources) if node)
    return {node.id for node in olds if node.block.value("gate")}
