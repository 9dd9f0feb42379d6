"""A commit's message, which is the whole record of a change: writing it and reading it back."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from gitmem._entries.diff import Operation
from gitmem._entries.tree import Node
from gitmem._short import short_id
from gitmem.records import Kind

# fmt: off
Trailer = Literal[
    # On every commit: its kind and machine, a name that outlives a purge, its order, the format.
    "Kind", "Machine", "Change", "Clock", "Format",
    # Who made it: the client and its conversation, or the run and its model.
    "Agent", "Session", "Run", "Model",
    # The code's branch and commit at the time, and the rollback that an agent went against.
    "Branch", "Code", "Again",
    # The project's name and origin, for machines that know it through sync alone.
    "Project", "Origin",
    # How an edit of the files came in, and whether it raced with a write.
    "Via", "Late",
    # In a few words and no quotes, what it did to the entries that it left alone.
    "Effects",
    # What a rollback undid, or restored.
    "Undoes", "Undoes-Entries", "Restores",
    # The rivals that a merge made, what a person rejected, and the files that distill wrote.
    "Conflicts", "Rejected", "Artifacts",
    # In what a person accepted of a team's memory: the team's change that it came from, whether
    # they wrote that themselves, the rejected changes and their entries, and a join or a leave.
    "Accepts", "Own", "Declined", "Member",
    # The announcement of a purge.
    "Purge", "Purged-Entries", "Purged-Texts", "Purged-After", "Purge-Spares", "Purged-From",
    "Epoch",
]
# fmt: on
Trailers = Mapping[Trailer, str | None]
"""The `Gitmem-` lines that end a commit's message. One without a value is left out."""
SHARED = "shared with the team"
"""The reason with which an entry leaves a project for its team."""
WITHDRAWN, UNSENT = "withdrawn from the team", "it had not been sent to the team"
"""The reasons with which one comes back."""
UNASKED = "team.review=never"
"""The `Via` of what was accepted by that setting."""
LONGEST_SUMMARY = 100
LONGEST_REASON = 2000
_OPERATION = re.compile(
    r"^(added|changed|removed|moved|merged) ([0-9a-f]{12})"
    r"(?: from((?: [0-9a-f]{12})+))?(?:: (.*))?$",
    re.MULTILINE,
)
_TRAILER = re.compile(r"^Gitmem-([A-Za-z-]+): (.*)$", re.MULTILINE)


class CommitSpec(NamedTuple):
    """What a writer says about its change. The rest of the message is worked out."""

    kind: Kind
    summary: str | None = None
    operations: Sequence[Operation] = ()
    reason: str | None = None
    """For every change that has no reason of its own."""
    trailers: Mapping[Trailer, str | None] = {}


def one_line(text: str, most: int) -> str:
    """Text that can neither start a line of its own nor steer a terminal."""
    line = " ".join(text[: most * 4].split())
    line = "".join(c for c in line if c.isprintable() or c == "\u200d")
    return line if len(line) <= most else line[: most - 1].rstrip() + "…"


def named(node: Node) -> str:
    """An entry in a sentence."""
    return f'{short_id(node.id)} "{one_line(node.block.text, 40)}"'


def counted(nodes: Sequence[Node]) -> str:
    """Entries in a sentence: the first, and how many more."""
    more = f" and {len(nodes) - 1} more" if nodes[1:] else ""
    return named(nodes[0]) + more


def write(summary: str, operations: Sequence[Operation], trailers: Trailers) -> str:
    lines = [
        f"{op.op} {op.id}"
        + (f" from {' '.join(op.sources)}" if op.sources else "")
        + (f": {one_line(op.reason, LONGEST_REASON)}" if op.reason and op.reason.strip() else "")
        for op in operations
    ]
    ending = [
        f"Gitmem-{key}: {one_line(value, 1 << 20)}" for key, value in trailers.items() if value
    ]
    parts = [
        one_line(summary, LONGEST_SUMMARY) or "Change memory",
        "\n".join(lines),
        "\n".join(ending),
    ]
    return "\n\n".join(part for part in parts if part) + "\n"


def read_trailers(message: str) -> dict[Trailer, str]:
    """Any that a later version added are in it too, so that a rewrite keeps them."""
    _, gap, last = message.rstrip().rpartition("\n\n")
    return dict(_TRAILER.findall(last)) if gap else {}


def read_operations(message: str) -> list[Operation]:
    return [
        Operation(op, id, tuple(sources.split()), reason or None)
        for op, id, sources, reason in _OPERATION.findall(message.partition("\n")[2])
    ]
