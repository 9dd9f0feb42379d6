"""Taking some of a team scope's changes into the scope of what a person accepted."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from hashlib import sha256

from gitmem._entries import blocks, cues, meaning, recomposing
from gitmem._entries.diff import Delta, diff
from gitmem._entries.document import Document
from gitmem._entries.tree import SECTIONS, Node, Tree
from gitmem._store.history import Commit, History
from gitmem._store.message import counted
from gitmem._store.snapshot import Snapshot


def key(delta: Delta) -> str:
    """A name for all that a change would put in force. Any later change has another."""
    return keys(delta)[0]


def keys(delta: Delta) -> list[str]:
    """Its key, and then that of earlier releases, which leaves out its lead-ins."""
    node = delta.node
    facts = node.id, node.block.text, sorted(node.block.metadata.items()), node.path, node.section
    plain, lead_ins = (bool(delta.after), facts), meaning.lead_in_texts(node)
    every = [(*plain, lead_ins), plain] if lead_ins and delta.after else [plain]
    return [sha256(ascii(each).encode()).hexdigest()[:20] for each in every]


class Difference:
    """What the team holds and the person has not accepted, entry by entry."""

    def __init__(self, accepted: Snapshot, team: Snapshot) -> None:
        self._accepted = accepted
        self._ours, self._theirs = accepted.trees_against(team)
        found = diff(self._ours, self._theirs)
        self._twins = _twins(self._ours, self._theirs, found)
        """For each accepted entry that the team still has, the team's version."""
        self.deltas = [each for each in found if not self._only_reorders(each)]
        # A diff passes over an entry whose heading was renamed, or that has another lead-in.
        listed = {each.before for each in self.deltas}
        for old, new in self._twins.items():
            if old not in listed and not self._is_in_place(old, new):
                self.deltas.append(Delta("moved", old, new))

    def _is_in_place(self, old: Node, new: Node) -> bool:
        lead_in = self._twins.get(old.lead_in, old.lead_in) if old.lead_in else None
        return (old.path, old.section, lead_in) == (new.path, new.section, new.lead_in)

    def _only_reorders(self, delta: Delta) -> bool:
        """Where an entry stands among its neighbours says nothing, unless it is a step."""
        old, new = delta.before, delta.after
        if delta.op != "moved" or not old or not new:
            return False
        return self._is_in_place(old, new) and not blocks.is_step(new.block)

    @cached_property
    def _delta_of(self) -> dict[Node, Delta]:
        return {node: delta for delta in self.deltas for node in delta.nodes}

    def _needed_by(self, delta: Delta) -> Iterator[Delta]:
        needs = (each for node in delta.nodes for each in meaning.needs(node))
        return (self._delta_of[node] for node in needs if node in self._delta_of)

    def with_new_needs(self, chosen: Sequence[Delta]) -> list[Delta]:
        """With the lead-ins and front matter that these need, where those are simply new."""
        needed = (each for delta in chosen for each in self._needed_by(delta) if not each.before)
        held = {node.path for node in self._ours.entries}
        harmless = (each for each in needed if each.node.is_lead_in or each.node.path not in held)
        return list(dict.fromkeys([*chosen, *harmless]))

    def introduced_by(self, chosen: Sequence[Delta]) -> list[Delta]:
        """The changes to what stands below these, if they are lead-ins."""
        lead_ins = {node for delta in chosen for node in delta.nodes if node.is_lead_in}
        below = (delta for delta in self.deltas if lead_ins)
        return [d for d in below if any(not lead_ins.isdisjoint(n.lead_ins()) for n in d.nodes)]

    def only_for(self, chosen: Sequence[Delta], others: Sequence[Delta]) -> list[Delta]:
        """The new lead-ins that these need, and that none of the others does."""
        wanted = {each for delta in others for each in self._needed_by(delta)}
        needed = (each for delta in chosen for each in self._needed_by(delta))
        return [d for d in needed if d not in wanted and not d.before and d.node.is_lead_in]

    def tied_to(self, delta: Delta) -> list[Delta]:
        """The changes that one may depend on: those to its lead-ins, or to its file as a whole."""
        frames = [delta, *self._needed_by(delta)]
        tied = [*frames, *self.introduced_by([each for each in frames if each.before])]
        if delta in self.possible(tied):
            return list(dict.fromkeys(tied))
        paths = {node.path for node in delta.nodes}
        return [each for each in self.deltas if any(node.path in paths for node in each.nodes)]

    def possible(self, chosen: Iterable[Delta]) -> list[Delta]:
        """Those of these that can be taken together while the others wait.

        What comes must mean what it does in the team, and what stays must mean what it did or does
        there. So no item comes without its lead-in, and no lead-in leaves without its items.
        """
        left = list(chosen)
        while True:
            blamed = {each for node in self._misread(left) for each in self._blamed(node, left)}
            if not blamed:
                return left
            left = [delta for delta in left if delta not in blamed]

    def _blamed(self, node: Node, chosen: Sequence[Delta]) -> list[Delta]:
        """For an entry that would be misread, the changes that cannot be taken."""
        own = self._delta_of.get(node)
        if own and own.after is node:
            return [own]
        versions = [node, *filter(None, [self._twins.get(node)])]
        needed = {each for version in versions for each in meaning.needs(version)}
        near = [delta for delta in chosen if any(each.path == node.path for each in delta.nodes)]
        return [delta for delta in near if not needed.isdisjoint(delta.nodes)] or near

    def _misread(self, chosen: Sequence[Delta]) -> Iterator[Node]:
        for path, (entries, written) in self._files(chosen).items():
            found = Tree({path: written}).entries if written else []
            if [node.block.text for node in found] != [node.block.text for node in entries]:
                yield from entries
                continue
            for node, now in zip(entries, found, strict=True):
                # The team's lead-in speaks for the team's wording of an item, and for no other.
                twin = self._twins.get(node, node)
                versions = (node, twin) if twin.block.text == node.block.text else (node,)
                if not any(meaning.is_alike(version, now) for version in versions):
                    yield node

    def applied(self, chosen: Sequence[Delta]) -> Snapshot:
        """The accepted state with changes that are `possible`, and no other word of the team's.

        The three-way merge would not do: it carries along renamed headings and other layout.
        """
        files = self._files(chosen)
        return self._accepted.changed({path: written for path, (_, written) in files.items()})

    def _files(self, chosen: Sequence[Delta]) -> dict[str, tuple[list[Node], Document | None]]:
        """For each file that changes, its entries in their new order, and the file."""
        leaving = {node for each in chosen for node in (each.before, *each.sources) if node}
        coming = {each.after for each in chosen if each.after}
        stand_ins = {new: old for old, new in self._twins.items() if old not in leaving}
        stand_ins |= {old: new for old, new in self._twins.items() if new in coming}
        kept: defaultdict[str, list[Node]] = defaultdict(list)
        theirs: defaultdict[str, list[Node]] = defaultdict(list)
        for node in self._ours.entries:
            if node not in leaving:
                kept[node.path].append(node)
        for node in self._theirs.entries:
            theirs[node.path].append(node)
        return {
            path: recomposing.compose(kept[path], theirs[path], coming, stand_ins)
            for path in {node.path for node in leaving | coming}
        }


def _twins(ours: Tree, theirs: Tree, deltas: Sequence[Delta]) -> dict[Node, Node]:
    found = {delta.before: delta.after for delta in deltas if delta.before and delta.after}
    listed = {node for delta in deltas for node in delta.nodes}
    # What no change names is the same on both sides, though a duplicate's id may differ.
    unlisted: defaultdict[str, list[Node]] = defaultdict(list)
    for node in reversed(theirs.entries):
        if node not in listed:
            unlisted[node.block.claim].append(node)
    for node in ours.entries:
        if node not in listed and unlisted[node.block.claim]:
            found[node] = unlisted[node.block.claim].pop()
    return found


def written(commit: Commit, accepted: History, waiting: Sequence[Delta]) -> Iterator[Delta]:
    """Of what waits, the changes that a commit made on this machine wrote in full.

    It leaves out whatever builds on a teammate's words that were not accepted.
    """
    found = list(_written(commit, accepted, waiting))
    # A move copies the entry's lead-ins, which must not come without it.
    made, taken = {key(delta) for delta in commit.deltas()}, set(found)
    below = [each for each in waiting if each.before and each.after and key(each) in made]
    spare = {n for each in below if each not in taken for n in each.node.lead_ins()}
    spare -= {n for each in below if each in taken for n in each.node.lead_ins()}
    return (delta for delta in found if delta.before or delta.after not in spare)


def _written(commit: Commit, accepted: History, waiting: Sequence[Delta]) -> Iterator[Delta]:
    own = {key(delta): delta for delta in commit.deltas()}
    earlier = commit.repository.snapshot(commit.parent).tree()
    unread = _titles(earlier.nodes) - _titles(accepted.state().tree().nodes) - SECTIONS.keys()
    removals = {key(delta): delta for delta in waiting if not delta.after}
    for delta in waiting:
        if not (made := own.get(key(delta))):
            continue
        if not delta.after:
            yield delta
        elif unread.isdisjoint([delta.after.path, *delta.after.section]):
            if commit.kind == "rollback":
                if _once_held(accepted, delta.after):
                    yield delta
            elif _hands_on_terms(made, delta):
                continue
            elif _texts(made.sources or [made.before]) == _texts(delta.sources or [delta.before]):
                yield delta
            elif made.before and not delta.before:
                # The winner of a conflict takes another id, so it differs from what was accepted
                # by an addition and a removal.
                removal = removals.get(key(Delta("removed", made.before, None)))
                yield from (delta, removal) if removal else ()


def _hands_on_terms(made: Delta, waiting: Delta) -> bool:
    """Whether an edit kept a teammate's waiting change to an entry's terms or its lead-in."""
    if not (waiting.before and made.before and made.after):
        return False
    nodes = waiting.before, made.before, made.after
    had, came, stays = ({*cues.phrases(node.block.value("when"))} for node in nodes)
    if (came - had) & stays:
        return True
    versions = map(_terms, nodes)
    return any(accepted != found == kept for accepted, found, kept in zip(*versions, strict=True))


def _terms(node: Node) -> list[object]:
    values = [node.block.value(key) for key in ("expires", "supersedes", "pin", "when", "gate")]
    return [
        *values,
        meaning.conditions_of(node),
        meaning.lead_in_texts(node),
        meaning.is_rule(node),
    ]


def still_waits(deltas: Sequence[Delta], project: str) -> str:
    """What to tell a person whose own change was not accepted."""
    kept = [delta.before for delta in deltas if delta.before]
    instead = f"still get {counted(kept)}" if kept else "do not get it"
    listed = " ".join(sorted(map(key, deltas)))
    return (
        f"this builds on a change that you have not accepted, so your agents {instead}; "
        f"`gitmem team accept {listed} --project {project}` gives it to them"
    )


def _titles(nodes: Sequence[Node]) -> set[str]:
    return {title for node in nodes for title in (node.path, *node.section)} - {"MEMORY.md"}


def _texts(nodes: Sequence[Node | None]) -> set[str]:
    return {node.block.text for node in nodes if node}


def _once_held(accepted: History, node: Node) -> bool:
    deltas = (delta for commit, _ in accepted.life(node.id) for delta in commit.deltas())
    return any(node.block.text in _texts(delta.nodes) for delta in deltas)
