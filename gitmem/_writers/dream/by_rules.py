"""The steps of a dream that need no model: expiry, supersession, duplicates and spillover."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence

from gitmem._entries import blocks, cues, lead_ins, meaning, notes
from gitmem._entries.tree import Node, Tree
from gitmem._store.paths import MAIN_FILE, PROFILE_FILE, is_artifact
from gitmem._writers import plan
from gitmem._writers.own_entries import slug
from gitmem._writers.vetoes import Vetoes, veto_keys

_POINTER = "More in [{0}]({0})."
_HEADROOM = 0.8
"""Spilling goes this far below the budget, so that the next entry does not call for more."""
_TOKEN = re.compile(r"`[^`]+`|[^\s`]+")
_PREAMBLE = re.compile(
    r"^(?:(?:note|remember|important|reminder)(?::| that| to)|(?:make|be) sure (?:to|that))\s+",
    re.IGNORECASE,
)
_LEADING_CLAUSE = re.compile(r"((?:before|after|when|if|in|on|for) [^,.;]+), ([^,;]+?)\.?$", re.I)
_FILLER = frozenset({"the", "a", "an", "please", "always", "just"})
_SPELLINGS = {"don't": "do not", "doesn't": "does not", "can't": "cannot", "isn't": "is not"}
_SENTENCE_END = re.compile(r"(?<=[.!。])\s+")
_FIELD = re.compile(r"[\w *]{2,24}:\** ")
_STANDS_ALONE = 6
"""Words that a paragraph needs in order to be a statement, and not a label for what follows."""


def subjects(tree: Tree) -> list[Node]:
    """The entries that a dream reviews. The others belong to other writers."""
    return [n for n in tree.entries if n.path != PROFILE_FILE and not is_artifact(n.path)]


def steps(
    tree: Tree, earlier: Sequence[plan.Step], vetoes: Vetoes, budget: int, *, merge: bool
) -> list[plan.Step]:
    """For the entries that the `earlier` steps leave alone."""
    earlier = [step for step in earlier if not isinstance(step, plan.Annotation)]
    taken = {id for step in earlier for id in plan.ids_in(step)}
    free = [node for node in subjects(tree) if node.id not in taken and not node.block.value("pin")]
    droppable = [node for node in free if not veto_keys("removed", [node]) & vetoes.keys]
    spent = meaning.lapsed(tree)
    needed = {each for node in tree.entries if node not in spent for each in node.lead_ins()}
    found: list[plan.Step] = [
        plan.Remove(op="remove", id=node.id, reason=spent[node])
        for node in droppable
        if node in spent and node not in needed
    ]
    for group in groups([n for n in droppable if merge and n not in spent]):
        ids, text = [node.id for node in group], group[0].block.text
        found.append(plan.Merge(op="merge", ids=ids, text=text, reason="they say the same"))
    taken = {id for step in found for id in plan.ids_in(step)}
    if MAIN_FILE in tree.files:
        size = len(cues.stripped(tree.files[MAIN_FILE].data)) + _growth(tree, [*earlier, *found])
        movable = [node for node in free if node.id not in taken]
        # Who took a spill back wants the file whole, not other entries moved instead.
        if size > budget and sum(bool(veto_keys("moved", [n]) & vetoes.keys) for n in movable) < 2:
            found += _spill(tree, movable, size - int(budget * _HEADROOM))
    return found


def _size(node: Node) -> int:
    return len(cues.stripped((node.block.gap + node.block.raw).encode("utf-8", "replace")))


def _growth(tree: Tree, steps: Sequence[plan.Step]) -> int:
    """About how many bytes these steps add to the main file."""
    growth = 0
    for step in steps:
        nodes = [n for id in plan.ids_in(step) if (n := tree.by_id[id]).path == MAIN_FILE]
        growth -= sum(map(_size, nodes))
        stays = nodes or (isinstance(step, plan.Add) and not step.topic)
        if stays and not isinstance(step, plan.Move | plan.Remove | plan.Annotation):
            growth += len(step.text.encode("utf-8", "replace")) + 50
    return growth


def _spill(tree: Tree, movable: Sequence[Node], excess: int) -> Iterator[plan.Step]:
    """The largest sections go first, and rules last of all."""
    sections: defaultdict[tuple[str, ...], list[Node]] = defaultdict(list)
    for node in movable:
        is_pointer = node.block.text.startswith(_POINTER.partition("{")[0])
        if node.path == MAIN_FILE and node.block.shape != "front" and not is_pointer:
            sections[node.section].append(node)

    def turn(section: tuple[str, ...]) -> tuple[bool, int]:
        is_rules = all(map(meaning.is_rule, sections[section]))
        return is_rules, -sum(map(_size, sections[section]))

    reason = f"{MAIN_FILE} is over its size budget"
    for section in sorted(sections, key=turn):
        nodes, title = sections[section], section[-1] if section else None
        topic = slug(title or "", 40) or "notes"
        pointer = _POINTER.format(f"MEMORY-{topic}.md")
        cost = len(pointer) + 50
        if excess <= 0 or sum(map(_size, nodes)) <= cost:
            continue
        excess += cost
        # A plain list can be split; prose, fences and numbered steps only make sense together.
        splits = all(node.block.raw[:2] in ("- ", "* ", "+ ") for node in nodes)
        for node in sorted(nodes, key=_weight) if splits else nodes:
            if excess > 0 or not splits:
                excess -= _size(node)
                yield plan.Move(op="move", id=node.id, topic=topic, reason=reason)
        if not any(node.block.text == pointer for node in tree.entries):
            yield plan.Add(op="add", text=pointer, section=title, reason=reason)


def _weight(node: Node) -> tuple[bool, float]:
    importance = node.block.value("imp")
    return meaning.is_rule(node), 0.5 if importance is None else importance


def groups(nodes: Sequence[Node]) -> Iterator[list[Node]]:
    """Each has first the entry that says all that the others do."""
    same: defaultdict[tuple[object, ...], list[Node]] = defaultdict(list)
    records = _sections_of_records(nodes)
    for node in nodes:
        is_field = (node.path, node.section) in records and _FIELD.match(node.block.text)
        if _is_statement(node) and not is_field:
            same[_context(node), *_gist(node.block.text)].append(node)
    # An entry that only repeats the opening sentences of another belongs with that one.
    for key in sorted(same, key=len):
        sentences = _SENTENCE_END.split(same[key][0].block.text)
        for count in range(1, min(len(sentences), 6)):
            opening = (key[0], *_gist(" ".join(sentences[:count])))
            if opening != key and len(opening) > 4:
                same[key] += same.pop(opening, [])
    for group in same.values():
        if len(group) > 1:
            yield sorted(group, key=lambda node: (-len(node.block.text), node.block.text, node.id))


def _sections_of_records(nodes: Sequence[Node]) -> set[tuple[str, tuple[str, ...]]]:
    """Where "Name: a", "Port: 80", "Name: b", "Port: 80" are listed, each port is its own fact."""
    values: defaultdict[tuple[str, tuple[str, ...], str], set[str]] = defaultdict(set)
    for node in nodes:
        if (field := _FIELD.match(node.block.text)) and not _PREAMBLE.match(node.block.text):
            values[node.path, node.section, field[0]].add(node.block.text)
    return {(path, section) for (path, section, _), texts in values.items() if len(texts) > 1}


def _is_statement(node: Node) -> bool:
    """A step, a fence or a lead-in may well be meant twice."""
    block = node.block
    if "conflict" in block.metadata or node.introduces or lead_ins.is_label(block):
        return False
    if block.shape == "item":
        return not blocks.is_step(block)
    return node.stands_alone and len(block.text.split()) >= _STANDS_ALONE


def _context(node: Node) -> object:
    """Under "Backend" and under "Frontend" the same words are two facts; so too after a lead-in."""
    place = node.lead or (node.path, notes.telling(meaning.own_headings(node)))
    standing = node.block.value("expires"), meaning.verdict_on(node)
    return place, meaning.conditions_of(node), standing


def _gist(text: str) -> list[str]:
    if "\n" in text and re.search(r"\n\s*(?:[-*+>|]|\d+[.)]|```|~~~|    )", text):
        return [text]
    text = _PREAMBLE.sub("", " ".join(unicodedata.normalize("NFC", text).replace("’", "'").split()))
    if clause := _LEADING_CLAUSE.match(text):
        text = f"{clause[2]} {clause[1]}"
    found: list[str] = []
    for position, token in enumerate(_TOKEN.findall(text)):
        word = token[1:-1] if token[0] == "`" else token.strip("*").rstrip(".,;!。").rstrip("*")
        # Only ordinary words lose their capitals: -R is not -r, and plan A is not plan a.
        if token[0] != "`" and word.replace("'", "").isalpha() and (len(word) > 1 or not position):
            word = word.casefold()
        if word and (word not in _FILLER or token[0] == "`"):
            found += map(sys.intern, _SPELLINGS.get(word, word).split())
    return found or [text]
