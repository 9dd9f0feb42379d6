"""What a purge is asked to erase: an entry's wordings, a text, or the secrets in history."""

import os
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from gitmem._edit import removal
from gitmem._entries.diff import Delta
from gitmem._entries.tree import Node
from gitmem._home import kinds
from gitmem._home.scope import Scope, scopes
from gitmem._privacy import fingerprints, values
from gitmem._privacy.findings import tally
from gitmem._projects.shared import is_shared
from gitmem._purge import copies, scrub
from gitmem._short import short_id
from gitmem._store import lookup
from gitmem._store.edit import Edit
from gitmem._store.history import Commit, History
from gitmem._store.purge_log import MOST_TEXTS, Purge
from gitmem._store.snapshot import Snapshot
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound

_SHORTEST_WORDING = 16
"""A shorter entry is erased as an entry only, since its words also turn up by chance."""
_LONGEST_TEXT = 1 << 20
_MOST_IDS = 5000
_BY_PLACE = ("password", "secret", "token", "purged")
"""The kinds of secret that have no shape of their own."""


class Target(NamedTuple):
    what: str
    purges: list[Purge]
    left: Sequence[Node] = ()
    """Entries that may be other wordings of it, and stay."""
    notes: Sequence[str] = ()
    aims: Mapping[str, Sequence[str]] = {}
    """By a purge's id, the scopes that it may change. A text also goes from every private one."""
    wordings: Collection[str] = ()
    """Those of the entries."""

    def entries(self, scope: Scope) -> set[str]:
        return {id for purge in self.aimed_at(scope) for id in purge.entries}

    def aimed_at(self, scope: Scope) -> list[Purge]:
        return [purge for purge in self.purges if scope.name in self.aims.get(purge.id, ())]


def _purges(
    texts: Iterable[tuple[str, str | None]], entries: Sequence[str] = (), spared: Sequence[str] = ()
) -> list[Purge]:
    """As many announcements as it takes. Each text comes with what must stand before it, if any."""
    salt = os.urandom(8).hex()
    prints = list(dict.fromkeys(fingerprints.of(text, salt, after) for text, after in texts))
    count = max(-(-len(prints) // MOST_TEXTS), -(-len(entries) // _MOST_IDS))
    return [
        Purge(
            os.urandom(8).hex(),
            tuple(entries[number::count] or entries[:1]),
            tuple(prints[number::count]),
            everywhere=not entries,
            spared=tuple(spared),
        )
        for number in range(count)
    ]


def of_text(workspace: Workspace, text: str) -> Target:
    """It may change the shared scope that the command is for, and teams that were given it."""
    if not fingerprints.SHORTEST <= len(fingerprints.plain(text)) <= _LONGEST_TEXT:
        raise InvalidInput(
            f"the text to purge must have from {fingerprints.SHORTEST} to a million characters",
            "give enough of it to tell it from other words, or purge its entry by id",
        )
    (purge,) = _purges([(text, None)])
    teams = scopes(workspace.home, kinds.TEAM)
    told = (team for team in teams if _has_written(workspace, team, purge))
    aimed = (workspace.scope, *told, *copies.of_teams_left(workspace))
    names = [name for scope in aimed for name in _names(scope)]
    return Target("the text", [purge], aims={purge.id: names})


def _has_written(workspace: Workspace, team: Scope, purge: Purge) -> bool:
    """Whether this person was the first to bring the text to a team.

    An edit or a rollback may only hand on a teammate's words. The team's history says which change
    came first, and only the accepted one can be trusted to say whose that was.
    """

    def holds(node: Node | None) -> bool:
        return bool(node and any(fingerprints.find(purge.fingerprints, node.block.words)))

    with workspace.reading(team) as history:
        changes = reversed(list(history.changes()))
        first = next((c for c in changes if any(holds(delta.after) for delta in c.deltas())), None)
    with workspace.reading(team.accepted) as history:
        own = (commit for commit in history.walk() if "Own" in commit.trailers)
        return first is not None and any(c.trailers.get("Accepts") == first.change for c in own)


def _names(scope: Scope) -> list[str]:
    return [each.name for each in copies.with_accepted(scope)]


def of_secrets(workspace: Workspace) -> Target:
    """A shared scope has purges of its own, so that it hears only of the secrets that it holds."""
    kind_of: dict[str, str] = {}
    texts: defaultdict[str | None, list[tuple[str, str | None]]] = defaultdict(list)
    for scope in scopes(workspace.home):
        for found in scrub.in_history(scope, personal=False, each_place=True):
            kind_of[found.text] = found.kind
            is_vague = found.kind in _BY_PLACE or found.text.isalpha() or len(found.text) < 8
            after = found.after if is_vague and values.could_be_a_word(found.text) else None
            if len(fingerprints.plain((after or "") + found.text)) >= fingerprints.SHORTEST:
                texts[scope.name if is_shared(scope) else None].append((found.text, after))
    purges = {name: _purges(own) for name, own in texts.items()}
    shared = {
        purge.id: _names(Scope(workspace.home, name))
        for name, own in purges.items()
        for purge in own
        if name
    }
    note = (
        "A secret that could be an ordinary word goes only where it stands as a secret; "
        "`--text` takes it everywhere."
    )
    is_narrow = any(after is not None for own in texts.values() for _, after in own)
    every = [purge for own in purges.values() for purge in own]
    what = tally(kind_of.values()) or "secrets"
    return Target(what, every, notes=[note] if is_narrow else [], aims=shared)


def of_entries(workspace: Workspace, prefixes: Sequence[str]) -> Target:
    """The entries, and the copies that this person keeps of them in private.

    Each scope has purges of its own, so that a team hears nothing of a private wording.
    """
    named = list(dict.fromkeys(_id_of(workspace, prefix) for prefix in prefixes))
    found = _in_scope(workspace, named)
    for scope, ids in copies.private(workspace, found.wordings):
        there = workspace.within(scope)
        copy = _in_scope(there, ids, found.wordings)
        if is_refused(there, copy.entries(scope)):
            continue
        found = found._replace(
            purges=[*found.purges, *copy.purges],
            aims={**found.aims, **copy.aims},
            notes=[*found.notes, *_look_alikes(workspace, scope, copy.left)],
            wordings=copy.wordings,
        )
    what = f"entry {short_id(named[0])}" if len(named) == 1 else f"{len(named)} entries"
    if len(found.wordings) > len(named):
        what += f" in {'its' if len(named) == 1 else 'their'} {len(found.wordings)} wordings"
    return found._replace(what=what)


def _id_of(workspace: Workspace, prefix: str) -> str:
    """After a teammate's purge, an entry may be left only in what was accepted."""
    errors = []
    for scope in copies.with_accepted(workspace.scope):
        try:
            with workspace.reading(scope) as history:
                return lookup.ever(history, prefix, workspace.name)
        except NotFound as error:
            errors.append(error)
    raise errors[0]


def _in_scope(workspace: Workspace, named: list[str], known: Collection[str] = ()) -> Target:
    """The entries under every id and in every wording that they are known to have had."""
    nodes, left = list[Node](), list[Node]()
    for scope in copies.with_accepted(workspace.scope):
        with workspace.reading(scope) as history:
            state = history.state()
            present = state.tree(lookup.files_of(state, named)).by_id
            found = _relatives(history, named, [present[id] for id in named if id in present])
        nodes += found[0]
        left += found[1]
    ids = {*named, *(id for node in nodes for id in (node.id, node.block.claim))}
    wordings = dict.fromkeys([*(node.block.text for node in nodes), *known])
    # A single phrase may well stand in other notes by chance, and a list of them does not.
    cues = dict.fromkeys(when for node in nodes if ";" in (when := node.block.value("when") or ""))
    long = [
        text for text in (*wordings, *cues) if len(fingerprints.plain(text)) >= _SHORTEST_WORDING
    ]
    left = list({(n.id, n.block.text): n for n in left if n.block.claim not in ids}.values())
    ids |= {id for node in nodes if (id := node.block.value("conflict"))}
    spared = sorted({node.id for node in left})
    purges = _purges(((text, None) for text in long), sorted(ids), spared)
    aims = {purge.id: _names(workspace.scope) for purge in purges}
    return Target("", purges, left, aims=aims, wordings=wordings)


def _look_alikes(workspace: Workspace, scope: Scope, left: Sequence[Node]) -> list[str]:
    ids = " ".join(dict.fromkeys(short_id(node.id) for node in left))
    if not ids or not scope.kind.people_read:
        return []
    name, command = workspace.name_of(scope), f"gitmem purge {ids}{workspace.flag(scope)}"
    return [f"What looks like another wording stays in {name}. `{command}` erases it there."]


def removal_of(workspace: Workspace, state: Snapshot, ids: Collection[str]) -> Edit:
    """It refuses to take a lead-in from entries that stay."""
    files = {path for id in ids for path in state.holders(id)}
    present = state.excerpt(files, lambda block: block.claim in ids).entries
    named = [node.id for node in present if node.block.claim in ids]
    return removal.prepare(workspace, state, named, "purge")


def is_refused(workspace: Workspace, ids: Collection[str]) -> bool:
    """Whether other entries of the workspace's scope need one of these."""
    try:
        for scope in copies.with_accepted(workspace.scope):
            with workspace.reading(scope) as history:
                removal_of(workspace, history.state(), ids)
    except InvalidInput:
        return True
    return False


def _relatives(
    history: History, named: list[str], present: list[Node]
) -> tuple[list[Node], list[Node]]:
    """Every version of the entries and of those merged into them; and what is only linked."""
    commits: dict[str, list[Commit]] = {}
    for commit in history.walk():
        for id in {id for op in commit.operations for id in op.ids}:
            commits.setdefault(id, []).append(commit)
    nodes, left = list(present), list[Node]()
    queue = [*named, *filter(None, (node.block.value("conflict") for node in present))]
    seen = set(queue)
    for id in queue:
        for commit in commits.get(id, ()):
            for delta in (d for d in commit.deltas() if any(n.id == id for n in d.nodes)):
                sure = _is_sure(commit, delta, id)
                for node in delta.nodes:
                    (nodes if sure or node.id == id else left).append(node)
                    if sure and node.id not in seen:
                        queue.append(node.id)
                    seen.update([node.id] if sure else ())
    return nodes, left


def _is_sure(commit: Commit, delta: Delta, id: str) -> bool:
    """Whether gitmem itself made one of the other. Two hand-written ones are linked by likeness."""
    if delta.sources:
        return delta.node.id == id
    in_conflict = any("conflict" in node.block.metadata for node in delta.nodes)
    return in_conflict or commit.kind == "scrub" or len({n.block.text for n in delta.nodes}) == 1
