"""Proposing a gate for a rule. It stops nothing until a person arms it."""

from gitmem._entries import gates, lifetimes
from gitmem._entries.gates import Gate
from gitmem._entries.metadata import quoted
from gitmem._gates.arming import glob_from_root
from gitmem._short import short_id
from gitmem._store import lookup, scrubbing
from gitmem._store.edit import Edit
from gitmem._store.message import CommitSpec
from gitmem._workspace import Workspace
from gitmem._writers import gating
from gitmem.errors import InvalidInput
from gitmem.records import Entry


def propose(workspace: Workspace, id: str, given: Gate, reason: str | None) -> Entry:
    """It takes the place of an earlier proposal."""
    # A mistyped id must not leave an empty scope behind.
    with workspace.reading() as history:
        id = lookup.find(history.state(), id, workspace.name).id
    if not gating.takes_proposals(workspace.scope):
        raise InvalidInput(
            f"{short_id(id)} is in {workspace.name}, where no gate can be proposed",
            "only a rule of the project or of global memory takes one; tell the user",
        )
    text = _checked(workspace, given).text()
    with workspace.writing() as work:
        edit = Edit(work.head, workspace.name, [id], about=lookup.named([id]))
        node = edit.node(id)
        if why := gating.obstacle(node, work.head.lapsed(lifetimes.today())):
            raise InvalidInput(
                f"no gate was proposed for {short_id(id)}: {why}",
                "leave it to the user, who decides on gates with `gitmem enforce`",
            )
        edit.change(node, metadata={"proposed_gate": quoted(text)}, reason=gating.reason(reason))
        work.commit(edit.result(), CommitSpec(workspace.kind, None, edit.operations))
        return lookup.find(work.head, id, workspace.name).record(work.scope.name)


def _checked(workspace: Workspace, given: Gate) -> Gate:
    writes = tuple(glob_from_root(workspace, glob) for glob in given.writes)
    scrubber = scrubbing.Files(workspace.scope).scrubber
    # This comes first, since the error for a pattern that cannot be read quotes it.
    for pattern in (*given.commands, *writes, *given.needs):
        if found := scrubber.find(pattern):
            raise InvalidInput(
                f"a gate cannot hold what is redacted ({found[0].kind})", "leave that word out"
            )
    return gates.checked(given.commands, writes, given.needs, asks=given.asks)
