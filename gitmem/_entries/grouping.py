"""Making a file's passages. They depend on that file alone, and every entry of it is in one."""

import re
from collections.abc import Iterator, Sequence
from functools import reduce
from typing import Any, NamedTuple

from gitmem._entries import blocks, front_matter, lead_ins, meaning
from gitmem._entries.passages import FRONT, LEAD_IN, Part, Passage, Rank, shared_start, values_of
from gitmem._entries.tree import Node, Tree

_SHORT_FILE = 1700
_SHORT_LIST = 1000
_LONGEST_PROCEDURE = 6000
_BARE_LEAD_IN = 80
"""Sizes in characters. A list or procedure that is longer gives a passage for each item."""
_MOST_BETWEEN_STEPS = 8

_LINK = r"\[\[[^\[\]\n]*\]\]|\[[^\[\]\n]*\]\((?!\w+:)[^()\s]*\)"
_ONLY_LINKS = rf"(?i)(?:{_LINK}|see|also|related|links?|and|more|refs?|[\s*_,.;:|·()-])++"
_LABEL = r"\*\*[^*\n]{1,40}(?::\*\*|\*\*:)|(?:Why|Reason|Purpose|Example|How to apply):"
_RANKS = {"declared": Rank.DECLARED_RULE, "implied": Rank.IMPLIED_RULE}


class Outline(NamedTuple):
    """What a file says of itself."""

    title: str
    """Its heading, if it has one above all the others."""
    description: str


def outline(root: Node) -> Outline:
    tops = [node.block for node in root.children if node.block.level]
    title = tops[0].text if len(tops) == 1 and tops[0].level == 1 else ""
    return Outline(title, front_matter.description(root.file.front))


def by_entry(tree: Tree, scope: str) -> dict[str, Passage]:
    """The passage of each entry, by its id. That of a lead-in holds its whole list."""
    found: dict[str, Passage] = {}
    for root in tree.roots:
        lists: dict[str, list[Passage]] = {}
        for passage in of_file(root, scope):
            found.update((part.id, passage) for part in passage.parts)
            for part in passage.lead:
                lists.setdefault(part.id, []).append(passage)
        for id, items in lists.items():
            first, *rest = [found[id], *items] if id in found else items
            found[id] = first.joined(*rest)
    return found


def of_file(root: Node, scope: str) -> list[Passage]:
    """In reading order. `root` is a file's node in a tree."""
    runs = list(_runs(root))
    nodes = [node for run in runs for node in run]
    maker = _Maker(scope, nodes)
    if _is_one_memory(root, nodes, scope):
        return [maker.passage(some) for some in _apart_from_links(nodes) if some]
    return [maker.passage(*group) for run in runs for group in _groups(run)]


def _runs(parent: Node) -> Iterator[list[Node]]:
    """Entries that follow each other with no heading or rule between them."""
    run: list[Node] = []
    for node in parent.children:
        if node.block.kind == "entry":
            run.append(node)
        if node.block.shape in ("heading", "rule") or node.is_front:
            yield run
            run = []
            yield from _runs(node)
    yield run


def _is_one_memory(root: Node, nodes: list[Node], scope: str) -> bool:
    """A short file about one thing is one passage."""
    body = [node for node in nodes if not node.is_front]
    if len(nodes) < 2 or not body or _size(body) > _SHORT_FILE:
        return False
    name = root.path.rpartition("/")[2]
    if name.startswith(("MEMORY", "PROFILE")) or scope.startswith("session"):
        return False
    if not _go_together(body):
        return False
    if any(front_matter.value(root.file.front, key) for key in ("description", "name")):
        return True
    return body[0].block.shape == "paragraph" and body[0].parent is body[-1].parent


def _apart_from_links(nodes: list[Node]) -> tuple[list[Node], list[Node]]:
    """A memory, and the links to other notes that end it."""
    first, end = sum(node.is_front for node in nodes) + 1, len(nodes)
    while end > first and _is_links(nodes[end - 1].block.text):
        end -= 1
    if first < end < len(nodes) and _is_bare_lead_in(nodes[end - 1]):
        end -= 1
    return nodes[:end], nodes[end:]


def _size(nodes: Sequence[Node]) -> int:
    return sum(len(node.block.text) for node in nodes)


def _go_together(nodes: Sequence[Node]) -> bool:
    """An entry's conditions or its pin are not its neighbours'."""
    if not any(node.block.metadata for node in nodes):
        return True
    if any("pin" in node.block.metadata for node in nodes):
        return False
    return _have_one_condition(nodes)


def _have_one_condition(nodes: Sequence[Node]) -> bool:
    return len(set(map(meaning.conditions_of, nodes))) == 1


def procedures(root: Node) -> Iterator[list[Node]]:
    """For each numbered list of a file: its steps, and all that stands between them."""
    for run in _runs(root):
        for _, items in _lists(run):
            if len(items) > 1 and _is_step(items[0][0]):
                yield [node for item in items for node in item]


def _lists(run: list[Node]) -> Iterator[tuple[list[Node], list[list[Node]]]]:
    """All the nodes of each list with its lead-ins, and those of each item."""
    at = 0
    while at < len(run):
        start = at
        while at + 1 < len(run) and _announces(run[at], run[at + 1]):
            at += 1
        items = _list_from(run, at, has_lead_in=at > start)
        at += sum(map(len, items))
        yield run[start:at], items


def _groups(run: list[Node]) -> Iterator[tuple[list[Node], int]]:
    """The nodes of each passage, and the length of the procedure that it is or is a step of."""
    for whole, items in _lists(run):
        steps = len(items) if _is_step(items[0][0]) else 0
        is_short = _size(whole) <= (_LONGEST_PROCEDURE if steps else _SHORT_LIST)
        is_single = len(items) == 1 and (whole == items[0] or _have_one_condition(whole))
        if is_single or (is_short and (steps or _go_together(whole))):
            yield whole, steps
        else:
            yield from ((item, steps) for item in items)


def _list_from(run: list[Node], at: int, has_lead_in: bool) -> list[list[Node]]:
    """Each item with its blocks: the steps of a procedure, a lead-in's list, or else one entry."""
    first = run[at]
    items = [_with_blocks(run, at)]
    at += len(items[0])
    is_list = _is_step(first) or (has_lead_in and first.block.shape == "item")
    while is_list and at < len(run):
        if _is_step(first):
            step = _next_step(run, at, items[-1][0])
            if step is None:
                break
            items[-1] += run[at:step]
            at = step
        elif run[at].block.shape != "item" or run[at].lead_in is not first.lead_in:
            break
        items.append(_with_blocks(run, at))
        at += len(items[-1])
    return items


def _announces(node: Node, below: Node) -> bool:
    """Whether it is a lead-in and no more. A statement above its code says something by itself."""
    if below.lead_in is not node or node.block.shape != "paragraph":
        return False
    return below.block.shape == "item" or lead_ins.is_label(node.block)


def _with_blocks(run: list[Node], at: int) -> list[Node]:
    """An entry with what belongs to it below: its code or table, and remarks such as `Why:`."""
    end, size = at + 1, len(run[at].block.text)
    while end < len(run) and run[end].block.shape != "item":
        size += len(run[end].block.text)
        if run[end].block.metadata and not _stays_with(run[end], run[at]):
            break
        if not _belongs_above(run, end, size):
            break
        end += 1
    return run[at:end]


def _stays_with(node: Node, first: Node) -> bool:
    is_alike = meaning.conditions_of(node) == meaning.conditions_of(first)
    return is_alike and "pin" not in node.block.metadata


def _belongs_above(run: list[Node], at: int, size: int) -> bool:
    above, node = run[at - 1], run[at]
    if node.block.shape != "paragraph":
        return node.lead_in is above or size <= _SHORT_LIST
    if node.lead_in is above:
        return True
    below = run[at + 1 : at + 2]
    if below and below[0].block.shape == "item" and below[0].lead_in is node:
        return False
    is_remark = size <= _SHORT_LIST and bool(re.match(_LABEL, node.block.text))
    # A block that opens its section has its explanation below.
    explains = at == 1 and above.block.shape in ("code", "table")
    return is_remark or explains


def _is_step(node: Node) -> bool:
    return blocks.is_step(node.block)


def _next_step(run: list[Node], at: int, last: Node) -> int | None:
    """Where a procedure goes on. Other blocks may stand between steps that count upward."""
    for ahead in range(at, min(at + _MOST_BETWEEN_STEPS, len(run))):
        number = lead_ins.step_number(run[ahead].block)
        if number is not None:
            follows = number == (lead_ins.step_number(last.block) or 0) + 1
            return ahead if ahead == at or follows else None
    return None


class _Maker:
    """Makes the passages of one file."""

    def __init__(self, scope: str, nodes: Sequence[Node]) -> None:
        self._scope = scope
        self._announcing = {n.lead_in for n in nodes if n.lead_in and _announces(n.lead_in, n)}
        self._parts: dict[Node, Part] = {}
        self._values: dict[object, dict[str, Any]] = {}
        """Most entries have no metadata, and share their values with their neighbours."""

    def passage(self, nodes: list[Node], steps: int = 0) -> Passage:
        content = [node for node in nodes if not node.is_front] or nodes
        headings = reduce(shared_start, {node.section for node in content})
        line = nodes[0].line
        parts = [self._part(node, node.line - line) for node in nodes]
        above = {each for node in nodes for each in node.lead_ins()}.difference(nodes)
        lead = [self._part(node, 0) for node in sorted(above, key=lambda node: node.line)]
        globs = (glob for node in content for glob in self._parts[node].values.get("paths", ()))
        rank = _rank([*lead, *parts], content)
        paths = tuple(dict.fromkeys(globs))
        return Passage(nodes[0].path, line, headings, parts, lead, rank, paths, steps)

    def _part(self, node: Node, offset: int) -> Part:
        if node in self._parts:
            return self._parts[node]._replace(offset=offset)
        meant = meaning.of(node, self._scope)
        if node.block.metadata:
            values = values_of(node.record(self._scope, meant))
        elif not (values := self._values.get(meant, {})):
            values = self._values[meant] = values_of(node.record(self._scope, meant))
        bullet, note = self._bullet(node), meaning.note(node)
        part = Part(node.id, node.block.text, bullet, node.section, offset, values, note)
        return self._parts.setdefault(node, part)

    def _bullet(self, node: Node) -> str:
        if node.is_front:
            return FRONT
        if node.block.shape == "item":
            return node.block.raw.split(None, 1)[0] if _is_step(node) else "-"
        return LEAD_IN if node in self._announcing else ""


def _rank(parts: list[Part], content: list[Node]) -> Rank:
    if any(part.values.get("pinned") for part in parts):
        return Rank.PINNED
    last = content[-1]
    if last.is_front:
        return Rank.NOTE if front_matter.value(last.block.text, "description") else Rank.FILLER
    if len(content) == 1 and _is_bare_lead_in(last):
        return Rank.FILLER
    if _is_links(last.block.text) and all(p.bullet == LEAD_IN or _is_links(p.text) for p in parts):
        return Rank.FILLER
    return min(_RANKS.get(part.values.get("strength", ""), Rank.NOTE) for part in parts)


def _is_links(text: str) -> bool:
    return ("]]" in text or "](" in text) and bool(re.fullmatch(_ONLY_LINKS, text))


def _is_bare_lead_in(node: Node) -> bool:
    text = node.block.text
    is_short = node.block.shape == "paragraph" and len(text) <= _BARE_LEAD_IN
    return is_short and lead_ins.ends_open(text)
