"""Changes in a few words."""

from collections import Counter
from collections.abc import Iterator, Sequence

from gitmem.records import Change, Entry

_OPS = ("added", "removed", "changed", "moved", "merged")


def subject(change: Change) -> Entry:
    """The entry as the change left it or, for a removal, as it last was."""
    return change.after or change.before or change.sources[0]


def tally(items: Sequence[Change]) -> str:
    """Such as `2 added, 1 removed`."""
    ops = Counter(change.op for change in items)
    return ", ".join(f"{ops[op]} {op}" for op in _OPS if ops[op])


def metadata(before: Entry, after: Entry) -> Iterator[str]:
    if before.pinned != after.pinned:
        yield "pinned" if after.pinned else "unpinned"
    if before.conflict != after.conflict:
        yield "now in conflict" if after.conflict else "no longer in conflict"
    for field in ("type", "confidence", "importance", "expires", "supersedes", "source"):
        old, new = getattr(before, field), getattr(after, field)
        name = {"expires": "expiry", "supersedes": "superseded entry"}.get(field, field)
        if old is None and new is not None:
            yield f"{name} set to {new}"
        elif new is None and old is not None:
            yield f"{name} cleared (was {old})"
        elif old != new:
            yield f"{name} changed from {old} to {new}"
