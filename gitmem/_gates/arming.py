"""Arming a gate, lifting it, and declining one that is proposed. Only a person does these."""

import os
from collections.abc import Sequence
from dataclasses import replace

from gitmem._entries import gates, lifetimes, meaning
from gitmem._entries.gates import Gate
from gitmem._entries.metadata import MetadataChange, quoted
from gitmem._entries.tree import Node
from gitmem._gates import listing, obstacles, replay, rules
from gitmem._home import kinds
from gitmem._projects import shared
from gitmem._short import short_id
from gitmem._store import armed, lookup, scrubbing
from gitmem._store.edit import Edit
from gitmem._store.history import History
from gitmem._store.message import CommitSpec
from gitmem._store.transaction import Transaction
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Enforcement


def arm(
    workspace: Workspace, id: str, given: Gate, dry_run: bool, base: str | None, reason: str | None
) -> Enforcement:
    """With no pattern `given`, it takes the gate that the entry has, or that is proposed for it."""
    _require_person(workspace)
    with workspace.reading() as history:
        node = lookup.find(history.state(), id, workspace.name)
        _require_fit(node, history)
        gate = _wanted(workspace, node, given)
        entry, old = node.record(workspace.scope.name), node.block.value("gate")
    found = Enforcement(
        status="unchanged" if gate.text() == old else "armed",
        gate=listing.record(entry, gate, is_armed=gate.text() == old),
        base=history.head,
        notes=tuple(_before_arming(workspace, node, gate)),
        dry_run=dry_run,
    )
    if dry_run:
        return replace(found, replay=replay.replay(workspace, gate))
    keys = {"gate": quoted(gate.text()), "pin": "", "proposed_gate": None}
    with workspace.writing() as work:
        rev = _commit(workspace, work, node, base or history.head, keys, "Arm a gate", reason)
        entry = lookup.find(work.head, node.id, workspace.name).record(work.scope.name)
    return replace(found, gate=listing.record(entry, gate, is_armed=True), rev=rev)


def lift(
    workspace: Workspace, id: str, dry_run: bool, base: str | None, reason: str | None
) -> Enforcement:
    """It is not proposed again. The pin goes too, if it came with the gate."""
    _require_person(workspace)
    with workspace.reading() as history:
        node = lookup.find(history.state(), id, workspace.name)
        entry, proposal = node.record(workspace.scope.name), _proposal(workspace, node)
        keys: dict[str, str | None] = {"gate": None, "proposed_gate": gates.DECLINED}
        if entry.gate and not _was_pinned_before(history, node):
            keys["pin"] = None
    gate = gates.usable(entry.gate) if entry.gate else proposal
    found = Enforcement(
        status="lifted" if entry.gate else "declined",
        gate=listing.record(entry, gate or Gate(), is_armed=False),
        base=history.head,
        notes=tuple(_elsewhere(workspace, node)),
        dry_run=dry_run,
    )
    if not entry.gate and (not proposal or entry.proposed_gate == gates.DECLINED):
        return replace(found, status="unchanged")
    if dry_run:
        return found
    summary = "Lift a gate" if entry.gate else "Decline a gate"
    with workspace.writing() as work:
        rev = _commit(workspace, work, node, base or history.head, keys, summary, reason)
        entry = lookup.find(work.head, node.id, workspace.name).record(work.scope.name)
    return replace(found, gate=replace(found.gate, entry=entry), rev=rev)


def _require_person(workspace: Workspace) -> None:
    if workspace.agent:
        raise InvalidInput(armed.WHY, "propose it, and ask the user to run `gitmem enforce`")
    if not workspace.scope.kind.is_lasting:
        raise InvalidInput(
            f"{workspace.name} cannot have a gate", "store the rule in a project, or with --global"
        )


def _require_fit(node: Node, history: History) -> None:
    id, verdict = short_id(node.id), meaning.verdict_on(node)
    if node.is_front:
        raise InvalidInput(f"{id} is a file's front matter", "give the id of the rule below it")
    if "conflict" in node.block.metadata:
        raise InvalidInput(f"{id} has a rival", "pick one first: `gitmem conflicts`")
    lapsed = history.state().lapsed(lifetimes.today()).get(node.id)
    if why := lapsed or (verdict and verdict.reason):
        raise InvalidInput(f"{id} is not in force: {why}", "arm the rule that holds now")


def _wanted(workspace: Workspace, node: Node, given: Gate) -> Gate:
    if given.commands or given.writes or given.needs:
        writes = [glob_from_root(workspace, each) for each in given.writes]
        gate = gates.checked(given.commands, writes, given.needs, asks=given.asks)
    elif old := node.block.value("gate"):
        gate = gates.read(old)
    elif proposal := _proposal(workspace, node):
        gate = proposal
    else:
        raise InvalidInput(
            f"no gate is proposed for {short_id(node.id)}",
            "say what it stops, with --command 'git push --force' or --write 'db/**'",
        )
    if found := scrubbing.Files(workspace.scope).scrubber_of(node.path).find(gate.text()):
        raise InvalidInput(
            f"a gate cannot hold what is redacted ({found[0].kind})", "leave that word out"
        )
    return gate._replace(asks=gate.asks or given.asks)


def _proposal(workspace: Workspace, node: Node) -> Gate | None:
    own = (rule for rule in rules.of(workspace.scope) if rule.id == node.id)
    return next((rule.gate for rule in own if rule.standing in ("proposed", "declined")), None)


def glob_from_root(workspace: Workspace, glob: str) -> str:
    """A shell expands `~`, and people paste whole paths. Neither would fit on another machine."""
    if not os.path.isabs(glob):
        return glob
    checkout = None if workspace.is_global else workspace.project.checkout
    for top, start in ((checkout and checkout.worktree, "/"), (os.path.expanduser("~"), "~/")):
        if top and glob.startswith(os.path.join(top, "")):
            return start + glob[len(os.path.join(top, "")) :]
    return glob


def _before_arming(workspace: Workspace, node: Node, gate: Gate) -> list[str]:
    notes, old = [], node.block.value("gate")
    if old and old != gate.text():
        notes.append(f"It takes the place of the rule's earlier gate: {old}")
    if workspace.scope.kind is kinds.TEAM:
        notes.append("It holds for a teammate once they have accepted it.")
    elif shared.is_shared(workspace.scope):
        notes.append("It holds for everybody who syncs with this project's own remote.")
    if not workspace.settings["enabled"]:
        notes.append("No gate stops anything while the setting enabled is false.")
    return [*notes, *obstacles.sentences()]


def _elsewhere(workspace: Workspace, node: Node) -> Sequence[str]:
    """A rule that was shared has a gate of its own in the team."""
    others = (each for each in workspace.agent_scopes() if each != workspace.scope.for_agents)
    return [
        f"It has a gate in {workspace.name_of(scope.for_people)} too: "
        f"`gitmem enforce {short_id(rule.id)} --off{workspace.flag(scope.for_people)}` lifts that."
        for scope in others
        for rule in rules.of(scope)
        if rule.standing == "armed" and rule.id == node.id
    ]


def _was_pinned_before(history: History, node: Node) -> bool:
    for commit, _ in history.life(node.id):
        for delta in commit.deltas():
            is_armed = delta.after and delta.after.id == node.id and delta.after.block.value("gate")
            if is_armed and not (delta.before and delta.before.block.value("gate")):
                return bool(delta.before and delta.before.block.value("pin"))
    return True


def _commit(
    workspace: Workspace,
    work: Transaction,
    shown: Node,
    base: str | None,
    keys: MetadataChange,
    summary: str,
    reason: str | None,
) -> str | None:
    edit = Edit(work.head, workspace.name, [shown.id], about=lookup.named([shown.id]))
    node = edit.node(shown.id)
    if base and base != work.head.commit:
        then = lookup.state(work.history, base, workspace.name).having([node.id]).by_id.get(node.id)
        if not then or _terms(then) != _terms(node):
            raise InvalidInput(
                f"{short_id(node.id)} has changed since you looked, so nothing was done",
                "look at it again with `gitmem enforce`",
            )
    edit.change(node, metadata=keys)
    spec = CommitSpec("manual", f"{summary}: {node.block.text}", edit.operations, reason)
    return work.commit(edit.result(), spec).rev


def _terms(node: Node) -> object:
    gate, proposed = map(node.block.value, ("gate", "proposed_gate"))
    return node.block.text, meaning.lead_in_texts(node), gate, proposed
