"""A subject for a change that came without one. It says what was learned, and needs no model.

Whatever it quotes, it quotes exactly and cuts only with "…", so that a purge can find it again.
"""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from gitmem._entries import gates, index_lines, meaning
from gitmem._entries.diff import Delta
from gitmem._entries.front_matter import description
from gitmem._entries.tree import SECTIONS, Node
from gitmem._store.message import LONGEST_SUMMARY, one_line

_VERBS = {"changed": "Edit", "removed": "Remove", "moved": "Move", "merged": "Merge"}
_LABELS = {
    "added": "new",
    "changed": "now",
    "removed": "dropped",
    "merged": "merged",
    "moved": "moved",
}
_NO_WORDS = re.compile(r"\s*(?:```|~~~|---|\+\+\+|<!--|[|:\s-]*$)")
_LINKED_FILE = re.compile(r"\]\((?:\./)?([^)\s]+\.md)\)")
_LONGEST_TOPIC, _SHORTEST_TOPIC = 64, 24


def summarise(deltas: Sequence[Delta], files: Sequence[str]) -> str:
    if not deltas:
        more = f" and {len(files) - 1} more" if files[1:] else ""
        return f"Edit the layout of {one_line(files[0], 48)}{more}" if files else "Change nothing"
    if all(delta.only_annotates for delta in deltas):
        proposals = [delta for delta in deltas if delta.changes("proposed_gate")]
        return _of_proposals(proposals) if proposals else _of_cues(deltas)
    deltas = [delta for delta in deltas if not delta.only_annotates]
    if len(deltas) == 1:
        (delta,) = deltas
        if delta.op == "added":
            return one_line(_gist(delta), 72)
        return f'{_VERBS[delta.op]} "{_quote(delta)}"'
    topics = _topics(deltas)
    # Each kind of change has its say before any has a second one.
    order = sorted(
        (rank, list(topics).index(op), op) for op in topics for rank in range(len(topics[op]))
    )
    shown: dict[str, list[str]] = {}
    for rank, _, op in order[:8]:
        room = LONGEST_SUMMARY - len(_sentence(shown, 999)) - len(_LABELS[op]) - 4
        if room < min(_SHORTEST_TOPIC, len(topics[op][rank])):
            break
        shown.setdefault(op, []).append(one_line(topics[op][rank], min(room, _LONGEST_TOPIC)))
    return _sentence(shown, len(order) - sum(map(len, shown.values())))


def _of_cues(deltas: Sequence[Delta]) -> str:
    had_some = any(delta.before and delta.before.block.value("when") for delta in deltas)
    what = f"{len(deltas)} entries" if deltas[1:] else f'"{one_line(_gist(deltas[0]), 60)}"'
    return f"Change the cues of {what}" if had_some else f"Add cues to {what}"


def _of_proposals(deltas: Sequence[Delta]) -> str:
    what = f"{len(deltas)} rules" if deltas[1:] else f'"{one_line(_gist(deltas[0]), 60)}"'
    are_new = all(gates.usable(delta.node.block.value("proposed_gate")) for delta in deltas)
    return f"Propose a gate for {what}" if are_new else f"Change the proposed gate of {what}"


def of_side_effects(deltas: Sequence[Delta]) -> str:
    """Such as `1 rule superseded`. It quotes nothing, so a purge has nothing to find in it."""
    found = (each.record("") for each in deltas if each.cause is not None)
    counts = Counter((each.effect, bool(each.before and each.before.is_rule)) for each in found)
    return ", ".join(
        f"{number} {'rule' if is_rule else 'note'}{'s' * (number > 1)} {effect}"
        for (effect, is_rule), number in counts.items()
    )


def _quote(delta: Delta) -> str:
    """An entry's opening words, and then the words that changed if they come later than those."""
    words = _gist(delta).split()
    old = delta.before.block.text if delta.op == "changed" and delta.before else ""

    def shared(text: str) -> int:
        pairs = zip(words, text.split(), strict=False)
        return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))

    count = max(map(shared, [old, *old.split("\n")]))
    same, rest = " ".join(words[:count]), " ".join(words[count:])
    if len(same) < 48 or not rest:
        return one_line(" ".join(words), 60)
    return f"{one_line(same, 32)} {one_line(rest, 52)}"


def _sentence(shown: dict[str, list[str]], more: int) -> str:
    text = "; ".join(f"{_LABELS[op]}: {', '.join(topics)}" for op, topics in shown.items())
    return text[:1].upper() + text[1:] + (f" (+{more})" if more else "")


def _topics(deltas: Sequence[Delta]) -> dict[str, list[str]]:
    """By kind of change, the most telling first. A whole file or section is one topic."""
    op_of = {delta.node: delta.op for delta in deltas}
    wholes: dict[tuple[Node, str], bool] = {}

    def is_whole(node: Node, op: str) -> bool:
        if (node, op) not in wholes:
            inside = (
                each
                for each in node.children
                if each.block.kind != "other" or each.block.shape == "folded"
            )
            wholes[node, op] = all(
                is_whole(c, op) if c.block.level else op_of.get(c) == op for c in inside
            )
        return wholes[node, op]

    whole_files = {d.node.path for d in deltas if is_whole([*d.node.ancestors()][-1], d.op)}
    weights: dict[tuple[str, str], float] = {}
    titles: dict[Node, str | None] = {}
    for delta in deltas:
        node, topic = delta.node, None
        if delta.op in ("added", "removed", "moved"):
            for holder in node.ancestors():
                if is_whole(holder, delta.op):
                    titles[holder] = titles[holder] if holder in titles else _title(holder)
                    topic = titles[holder] or topic
        # An index line only repeats the file that it was written for.
        if (link := _LINKED_FILE.search(node.block.text)) and link[1] in {
            p.rpartition("/")[2] for p in whole_files
        }:
            continue
        weight = min(len(node.block.text), 200) * (
            1 if node.block.shape in ("item", "paragraph", "front") else 0.3
        )
        if delta.op in ("removed", "changed") and meaning.is_rule(node):
            weight += 1000
        key = delta.op, topic or _gist(delta).removesuffix(".")
        weights[key] = weights.get(key, 0) + weight
    found: dict[str, list[str]] = {}
    # What was lost of a rule comes first, and then what was learned.
    for (op, topic), _ in sorted(
        weights.items(), key=lambda item: -item[1] * {"added": 2, "moved": 0.1}.get(item[0][0], 1)
    ):
        found.setdefault(op, []).append(topic)
    return found or {deltas[0].op: [_gist(deltas[0])]}


def _title(holder: Node) -> str | None:
    """What a file or a section is about. The standard headings say nothing."""
    if holder.block.level:
        return (
            None
            if holder.block.text in SECTIONS or holder.block.text.casefold() == "memory"
            else holder.block.text
        )
    first = holder.children[0].block
    return description(first.text) or None


def _gist(delta: Delta) -> str:
    """An entry's opening words or, of a long one that was changed, the first line that differs."""
    node, text = delta.node, delta.node.block.text
    lines = [line.strip() for line in text.split("\n") if not _NO_WORDS.match(line)]
    if delta.op == "changed" and delta.before and len(lines) > 1:
        old = {line.strip() for line in delta.before.block.text.split("\n")}
        if differing := [line for line in lines if line not in old]:
            return differing[0].removeprefix("- ")
    listed = index_lines.read(text, node.path)
    if listed and listed.words:
        return listed.words
    if described := description(text):
        return described
    return lines[0] if lines and node.block.shape in ("code", "table") else text
