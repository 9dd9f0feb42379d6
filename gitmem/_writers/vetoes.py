"""What a person took back, read from history so that it holds on every machine."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice

from gitmem._entries import details, ids, likeness, similarity
from gitmem._entries.diff import Delta
from gitmem._entries.tree import Node
from gitmem._store.history import Commit, History

WRITERS = ("checkpoint", "dream", "distill", "profile")
_REMOVALS_READ = 100
_SAME_IN_OTHER_WORDS = 0.7


def veto_keys(op: str, nodes: Sequence[Node], text: str = "") -> set[str]:
    """Hashes that stand for a change. They lapse when a person rewords the entry."""
    if op == "added":
        return {ids.derive("add", ids.of_text(text))}
    # Another rewording is the same change, unless it brings other numbers, paths or commands.
    detail = sorted(fact for _, fact in details.facts(text)) if op == "changed" else []
    action = "drop" if op in ("removed", "merged") else op
    return {ids.derive(action, ids.of_text(node.block.text), *detail) for node in nodes}


def cue_key(node: Node, cues: str | None) -> str:
    """To take back a dream is no verdict on other cues, nor on a rewording of the entry."""
    return ids.derive("cue", ids.of_text(node.block.text), cues or "")


def gate_key(node: Node) -> str:
    """It stands for any gate, since the same one can be written in many ways."""
    return ids.derive("gate", ids.of_text(node.block.text))


def _gate_keys(deltas: Iterable[Delta]) -> set[str]:
    proposing = (delta for delta in deltas if delta.only_annotates)
    return {gate_key(delta.node) for delta in proposing if delta.changes("proposed_gate")}


def keys_of(deltas: Sequence[Delta]) -> set[str]:
    found = _gate_keys(deltas)
    for delta in deltas:
        if delta.only_annotates:
            if delta.changes("when"):
                found.add(cue_key(delta.node, delta.node.block.value("when")))
            continue
        before = delta.sources or ([delta.before] if delta.before else [])
        found |= veto_keys(delta.op, before, delta.after.block.text if delta.after else "")
    return found


class Vetoes:
    def __init__(self, history: History) -> None:
        self._history = history

    @cached_property
    def keys(self) -> set[str]:
        """Of every writer's change that was rolled back or rejected, and of any such proposal."""
        found: set[str] = set()
        undone: dict[str, set[str]] = {}
        """By change id: the entries undone, with "" for all of them."""
        restored_to = None
        for commit in self._history.walk():
            trailers, part = commit.trailers, undone.get(commit.change, set())
            if commit.change == restored_to:
                restored_to = None
            if "" not in part:
                found.update(trailers.get("Rejected", "").split())
            if commit.kind == "rollback" and not part and not restored_to:
                restored_to = trailers.get("Restores")
                entries = trailers.get("Undoes-Entries", "").split() or [""]
                for change in trailers.get("Undoes", "").split():
                    undone.setdefault(change, set()).update(entries)
            elif (part or restored_to) and (commit.kind in WRITERS or _annotates(commit)):
                whole = "" in part or restored_to
                deltas = [d for d in commit.deltas() if whole or d.node.id in part]
                found |= keys_of(deltas) if commit.kind in WRITERS else _gate_keys(deltas)
        return found

    @cached_property
    def _departed(self) -> set[str]:
        return self._history.departed()

    @cached_property
    def forgotten(self) -> list[str]:
        """The texts most lately removed by anything but a writer, newest first."""
        removals = islice(filter(_removes_by_choice, self._history.changes()), _REMOVALS_READ)
        return list(dict.fromkeys(text for commit in removals for text in self._texts(commit)))

    def _texts(self, commit: Commit) -> Iterator[str]:
        for delta in commit.deltas():
            if delta.op == "removed" and delta.node.id in self._departed:
                yield delta.node.block.text

    @cached_property
    def _edits(self) -> dict[str, list[Commit]]:
        """By id, the revisions in which a person or an agent changed an entry."""
        found: dict[str, list[Commit]] = {}
        for commit in self._history.walk():
            if commit.kind in ("manual", "agent"):
                for id in (op.id for op in commit.operations if op.op == "changed"):
                    found.setdefault(id, []).append(commit)
        return found

    def were_cues_cleared(self, id: str) -> bool:
        deltas = (delta for commit in self._edits.get(id, ()) for delta in commit.deltas())
        own = (delta for delta in deltas if delta.node.id == id and delta.changes_only("when"))
        return any(not delta.node.block.value("when") for delta in own)

    def was_removed(self, text: str) -> bool:
        """Whether history removed this text, or a person removed it in other words."""
        if ids.of_text(text) in self._departed:
            return True
        return any(same_in_other_words(text, gone) for gone in self.forgotten)


def same_in_other_words(first: str, second: str) -> bool:
    first, second = likeness.claim(first), likeness.claim(second)
    alike = similarity.score(similarity.words(first), similarity.words(second))
    return alike >= _SAME_IN_OTHER_WORDS and details.brings_nothing_new(first, second)


def _annotates(commit: Commit) -> bool:
    return any(op.is_annotation for op in commit.operations)


def _removes_by_choice(commit: Commit) -> bool:
    return commit.kind not in WRITERS and any(op.op == "removed" for op in commit.operations)
