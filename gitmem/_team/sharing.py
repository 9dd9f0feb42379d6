"""Sharing: entries move from a project's scope to its team's, and mean the same there."""

import shlex
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace

from gitmem._edit import entries, removal
from gitmem._entries import carrying, lifetimes, meaning, metadata
from gitmem._entries.tree import Node
from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._privacy.findings import private_placeholders
from gitmem._short import short_id
from gitmem._store import copying, lookup, paths
from gitmem._store.edit import Edit
from gitmem._store.message import SHARED, UNSENT, WITHDRAWN, CommitSpec, counted
from gitmem._store.snapshot import Snapshot
from gitmem._store.transaction import Transaction
from gitmem._sync import sync_log
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Entry, Outcome

_PUBLISHED = ("type", "conf", "imp", "expires", "paths", "manual", "when", "gate")
"""The other metadata names private entries or sources, or is one person's choice."""


def share(
    workspace: Workspace,
    ids: Sequence[str],
    file: str | None,
    reason: str | None,
    dry_run: bool,
    shown: Outcome | None,
) -> Outcome:
    if workspace.agent:
        raise InvalidInput("an agent may not share", "propose it with `memory_share`")
    if workspace.scope.kind is not kinds.PROJECT:
        raise InvalidInput("only a project's entries can be shared", "leave out the scope flag")
    if bool(ids) == (file is not None):
        raise InvalidInput("share takes entries or a file", "give ids, or --file NAME")
    team = workspace.joined_team()
    if dry_run:
        with workspace.reading() as own, workspace.reading(team) as theirs:
            plan = _Plan(workspace, own.state(), theirs.state(), ids, file)
            return plan.preview(plan.staying(plan.nodes))
    # The team gets them first: cut short, this leaves them in both scopes and not in neither.
    with workspace.writing() as project, workspace.writing(team) as work:
        plan = _Plan(workspace, project.head, work.head, ids, file)
        if shown and _published(shown) != _published(plan.preview({})):
            raise InvalidInput(
                "memory changed after the preview, so nothing was shared", "try again"
            )
        spec = CommitSpec("manual", None, plan.adding.operations, reason)
        done = work.commit(plan.adding.result(), spec)
        with workspace.reading(team.accepted) as accepted:
            staying = plan.staying(copying.held(plan.with_lead_ins, accepted.state()))
        taking = plan.taking(staying)
        spec = CommitSpec("manual", "Share with the team", taking.operations, SHARED)
        project.commit(_without_empty_files(project.head, taking.result()), spec)
    return replace(plan.preview(staying), rev=done.rev)


def _published(outcome: Outcome) -> list[object]:
    entries = (change.after for change in outcome.changes if change.after)
    return [(e.text, e.file, e.section, e.lead_ins, e.paths, e.when, e.gate) for e in entries]


def _without_empty_files(before: Snapshot, after: Snapshot) -> Snapshot:
    emptied = (p for p in before.differing(after) if not after.data(after.files[p]).strip())
    return after.changed(dict.fromkeys(emptied))


class _Plan:
    """An entry takes along what it introduces, and a copy of its lead-in."""

    def __init__(
        self,
        workspace: Workspace,
        own: Snapshot,
        team: Snapshot,
        ids: Sequence[str],
        file: str | None,
    ) -> None:
        self._workspace, self._team = workspace, team
        self._taking = Edit(own, workspace.name, files=own.files)
        lapsed = meaning.lapsed(self._taking.tree)
        named = [self._taking.node(id) for id in ids]
        for node in named:
            _require_in_force(node, lapsed)
        named += [node for node in self._taking.tree.entries if node.path == file]
        if not named:
            raise NotFound(
                f'no entries in a file "{file}" of {workspace.name}',
                "`gitmem list` names the files",
            )
        self.nodes = [node for node in carrying.with_dependents(named) if node not in lapsed]
        self.with_lead_ins = carrying.with_lead_ins(self.nodes)
        for node in self.with_lead_ins:
            if file is None:
                _require_in_force(node, lapsed)
            if "conflict" in node.block.metadata:
                raise InvalidInput(
                    f"{short_id(node.id)} has a rival", "pick one first: `gitmem conflicts`"
                )
        self.adding = copying.copy(self.nodes, team, "the team", _PUBLISHED, _name_in_team)
        if disturbed := self.adding.disturbed():
            raise InvalidInput(
                f"the team's {counted(disturbed)} would mean something else afterwards",
                "move your entry to another file first, with `gitmem edit ID --topic NAME`",
            )

    def staying(self, held: Collection[Node]) -> dict[Node, str]:
        """Sharing changes nothing that the person's own agents get. So these stay, and this is why.

        `held` are the entries that those agents now get from the team.
        """
        nodes, found = set(self.nodes), dict[Node, str]()
        partial = [node for node in carrying.with_procedures(nodes) if node not in nodes]
        in_partial = set(carrying.with_procedures(partial))
        for node in self.nodes:
            if node not in held:
                found[node] = "your agents do not get it from the team; see `gitmem team incoming`"
            elif node.block.value("pin"):
                found[node] = "it is pinned"
            elif node.block.value("supersedes"):
                found[node] = "it supersedes an entry there"
            elif node in in_partial:
                found[node] = "the rest of its procedure is there"
        for node in reversed(self._taking.tree.entries):
            if node not in nodes or node in found:
                for needed in nodes.intersection(meaning.needs(node)):
                    found.setdefault(needed, f"{short_id(node.id)} needs it")
        return found

    def taking(self, staying: Collection[Node]) -> Edit:
        """The edit that takes the others out of the project, with the lead-ins left empty."""
        leaving = [node for node in self.nodes if node not in staying]
        emptied = carrying.emptied(
            leaving, stays=lambda node: node in staying or _is_personal(node)
        )
        for node in carrying.in_order([*leaving, *emptied]):
            self._taking.remove(node)
        for node in staying:
            if node.block.value("share"):
                self._taking.change(node, metadata={"share": None})
        self._taking.drop_emptied_headings()
        return self._taking

    def preview(self, staying: Mapping[Node, str]) -> Outcome:
        deltas = self._team.diff(self.adding.result(), self.adding.operations)
        notes = list(self._personal_data(delta.node for delta in deltas))
        added = {delta.node.block.text for delta in deltas if not delta.before}
        if known := sum(node.block.text not in added for node in self.nodes):
            notes.append(f"The team has {known} of them already.")
        for node in carrying.in_order(staying):
            notes.append(f"{short_id(node.id)} stays in your project too: {staying[node]}.")
        scope = self._team.repository.scope.name
        changes = tuple(delta.record(scope) for delta in deltas)
        return Outcome(rev=None, changes=changes, notes=tuple(notes))

    def _personal_data(self, nodes: Iterable[Node]) -> Iterator[str]:
        scrubber = self._workspace.scrubber(personal=True)
        for node in nodes:
            found = scrubber.find("\n".join([node.path, *node.section, node.block.words]))
            kinds = {each.kind for each in found}
            if "user" in (node.type(""), node.file.type):
                kinds.add("a profile")
            if kinds:
                yield f"{short_id(node.id)} may hold personal data: {', '.join(sorted(kinds))}."
            if private_placeholders([*node.section, node.block.words]):
                yield (
                    f"{short_id(node.id)} has a placeholder. Whoever knows the whole text will see "
                    "which words you keep private."
                )


def _is_personal(node: Node) -> bool:
    """Whether its comment says something that the team's copy does not."""
    return bool(node.block.value("pin") or node.block.value("supersedes"))


def _require_in_force(node: Node, lapsed: Mapping[Node, str]) -> None:
    """By itself, the team's copy would be in force."""
    if node in lapsed:
        raise InvalidInput(
            f"{short_id(node.id)} is not in force: {lapsed[node]}", "share the entry that holds now"
        )
    if verdict := meaning.verdict_on(node):
        raise InvalidInput(
            f"{short_id(node.id)} is not in force: {verdict.reason}",
            f"share the whole record: `gitmem share --file {shlex.quote(node.path)}`",
        )


def _name_in_team(path: str) -> str:
    return path.removeprefix(f"{paths.CLAUDE_FOLDER}/")


def take_back(workspace: Workspace, team: Scope) -> Outcome:
    """Copy to the project what this machine gave the team and has not sent."""
    with workspace.reading(team) as history, workspace.reading(team.accepted) as accepted:
        own = (
            c
            for c in sync_log.unsent(history, workspace.settings)
            if c.machine == team.home.machine
        )
        ids = {op.id for commit in own for op in commit.operations if op.op == "added"}
        tree = accepted.state().tree()
    lapsed = meaning.lapsed(tree)
    nodes = [node for node in tree.entries if node.id in ids and node not in lapsed]
    if not nodes:
        return Outcome(rev=None)
    with workspace.writing(workspace.project_of(team)) as work:
        return _copy(work, nodes, UNSENT)


def withdraw(workspace: Workspace, team: Scope, ids: Sequence[str], reason: str | None) -> Outcome:
    """Move entries from the team to the project, as this person's agents get them."""
    if workspace.agent:
        raise InvalidInput("an agent may not change the team's memory", "ask the user to do this")
    with workspace.reading(team.accepted) as accepted:
        given = accepted.state().tree()
    where, lapsed = workspace.name_of(team.accepted), meaning.lapsed(given)
    named = carrying.with_dependents([lookup.in_tree(given, id, where) for id in ids])
    _require_none_revived(named, lapsed, workspace.flag(workspace.project_of(team)))
    with workspace.writing(workspace.project_of(team)) as project, workspace.writing(team) as work:
        tree = work.head.tree()
        nodes = [lookup.in_tree(tree, node.id, workspace.name_of(team)) for node in named]
        if [node.block.text for node in nodes] != [node.block.text for node in named]:
            raise InvalidInput(
                "a teammate has reworded it, so nothing was withdrawn",
                "read their words in `gitmem review`, and accept them first",
            )
        leaving = [node.id for node in (*nodes, *carrying.emptied(nodes, stays=lambda _: False))]
        edit = removal.prepare(workspace.within(team), work.head, leaving, "team withdraw")
        # The project gets them first: cut short, this leaves them in both and not in neither.
        back = _copy(project, [node for node in named if node not in lapsed], WITHDRAWN)
        spec = CommitSpec("manual", None, edit.operations, reason)
        gone = work.commit(edit.result(), spec)
    notes = with_note_if_unsent(workspace.within(team), gone.outcome(team)).notes
    return replace(back, rev=gone.rev, notes=(*back.notes, *notes))


def _require_none_revived(named: Sequence[Node], lapsed: Mapping[Node, str], flag: str) -> None:
    ids = [short_id(node.id) for node in named]
    revived = [n for n, why in lapsed.items() if lifetimes.successor(why) in ids and n not in named]
    if revived:
        every = " ".join([*ids, *(short_id(node.id) for node in revived)])
        raise InvalidInput(
            f"that would put {counted(revived)} back in force for the team",
            f"withdraw them together: `gitmem team withdraw {every}{flag}`",
        )


def _copy(work: Transaction, nodes: list[Node], reason: str) -> Outcome:
    nodes = [node for node in nodes if not (node.is_front and node.path in work.head.files)]
    edit = copying.copy(nodes, work.head, "the project", _PUBLISHED, str)
    spec = CommitSpec("manual", None, edit.operations, reason)
    return work.commit(edit.result(), spec).outcome(work.scope)


def propose(workspace: Workspace, id: str, reason: str | None) -> Entry:
    """Mark an entry, so that the person's next review offers to share it."""
    workspace.joined_team()
    return entries.edit(workspace, id, None, metadata.checked(share=True), None, reason, None)


def with_note_if_unsent(workspace: Workspace, outcome: Outcome) -> Outcome:
    """Taking back what was never sent does not keep it from the team, whose history has it."""
    team = workspace.scope
    gone = {each.id for each in outcome.changes if each.op == "removed"}
    if not gone:
        return outcome
    with workspace.reading(team) as history:
        unsent = (op for c in sync_log.unsent(history, workspace.settings) for op in c.operations)
        ids = dict.fromkeys(short_id(op.id) for op in unsent if op.op == "added" and op.id in gone)
    if not ids:
        return outcome
    note = (
        "The team has not been sent this yet, but the next sync sends it as history. "
        f"To keep it from them: `gitmem purge {' '.join(ids)}{workspace.flag(team)}`"
    )
    return replace(outcome, notes=(*outcome.notes, note))
