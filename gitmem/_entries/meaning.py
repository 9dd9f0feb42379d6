"""What an entry means. It is decided here, from the files alone, and everything else asks.

| part       | is                                                                     |
|------------|------------------------------------------------------------------------|
| place      | its headings and its lead-ins                                          |
| conditions | the files that it applies to, or that it is given only on request      |
| standing   | in force, or why not                                                   |
| strength   | a declared rule, an implied rule, a possible rule, or none             |

`of` gives all that the entry's own file decides. Whether it has lapsed also depends on the day and
on the scope's other files, so `lapsed` answers that for a whole scope.
"""

from __future__ import annotations

from collections.abc import Iterator
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem._entries import (
    conditions,
    decision_records,
    front_matter,
    lead_ins,
    lifetimes,
    notes,
    wording,
    words,
)
from gitmem._entries.conditions import Conditions
from gitmem._entries.metadata import MetadataChange
from gitmem.records import RULES, Strength

if TYPE_CHECKING:
    from gitmem._entries.tree import Node, Tree

RULE_TYPES = ("rule", "directive")
_FEEDBACK = "feedback"
"""The type that Claude Code gives to what its user has corrected."""
_SAMPLE = 4000
"""How many characters of a file tell its language."""
_WORDS_OF_GUIDE, _WORDS_OF_FILE, _WORDS_OF_ENTRY = 4, 40, 12
"""How many words it takes to tell that their language is unknown, and not just terse."""


class Meaning(NamedTuple):
    headings: tuple[str, ...]
    lead_ins: tuple[str, ...]
    """Their texts, from the top down."""
    conditions: Conditions
    out_of_force: str | None
    """Why its own file says that it does not hold."""
    strength: Strength


class File:
    """What a file says of all its entries. Each answer is worked out when it is first needed."""

    def __init__(self, root: Node, front: str) -> None:
        self.root = root
        self.front = front

    @cached_property
    def type(self) -> str:
        return front_matter.word(self.front, "type")

    @cached_property
    def conditions(self) -> Conditions:
        return conditions.of_file(self.root.path, self.front)

    @cached_property
    def is_standing_order(self) -> bool:
        return conditions.is_standing_order(self.front)

    @property
    def gives_strength(self) -> bool:
        return self.is_standing_order or self.type in (*RULE_TYPES, _FEEDBACK)

    @cached_property
    def has_plain_title(self) -> bool:
        path, last = self.root.path, self.root.children[-1]
        is_general = path == "MEMORY.md" or notes.is_guide(path)
        return is_general and last.is_title and not wording.is_under_rules(last.section)

    @cached_property
    def verdicts(self) -> dict[Node, decision_records.Verdict]:
        return decision_records.find(self.root)

    @cached_property
    def is_foreign(self) -> bool:
        sample = ""
        for text in _prose(self.root):
            sample += f"{text}\n"
            if len(sample) > _SAMPLE:
                break
        fewest = _WORDS_OF_GUIDE if notes.is_guide(self.root.path) else _WORDS_OF_FILE
        return words.is_foreign(sample, fewest)


def _prose(holder: Node) -> Iterator[str]:
    for node in holder.children:
        for block in node.block.unfolded():
            if block.shape in ("item", "paragraph", "heading"):
                yield block.text
        yield from _prose(node)


def of(node: Node, scope: str = "") -> Meaning:
    """`scope` matters only in a session, whose files give their entries a type."""
    verdict = verdict_on(node)
    return Meaning(
        node.section,
        lead_in_texts(node),
        conditions_of(node),
        verdict.reason if verdict else None,
        "none" if verdict else _strength(node, scope),
    )


def is_alike(old: Node, new: Node) -> bool:
    """Whether two versions of an entry mean the same, apart from their own words.

    A possible rule counts as none, since more words in its file can change what its language seems.
    """
    before, after = of(old), of(new)
    if "possible" in (before.strength, after.strength) and not (is_rule(old) or is_rule(new)):
        after = after._replace(strength=before.strength)
    return before == after


def is_rule(node: Node) -> bool:
    """Declared or implied. This is what agents, export, review and a team's flags call a rule."""
    return of(node).strength in RULES


def would_be_rule(text: str, type: str | None) -> bool:
    """For an entry that is not stored yet."""
    return type in (*RULE_TYPES, _FEEDBACK) or wording.is_order(text)


def may_be_rule(node: Node) -> bool:
    """Possible too. A writer may not drop or weaken such an entry unasked."""
    return of(node).strength != "none"


def lead_in_texts(node: Node) -> tuple[str, ...]:
    if not node.lead_in:
        return ()
    return tuple(each.block.text for each in reversed(list(node.lead_ins())))


def conditions_of(node: Node) -> Conditions:
    found = node.file.conditions
    for each in reversed([node, *node.lead_ins()]):
        found = conditions.of_entry(each.block.metadata, found)
    return found


def verdict_on(node: Node) -> decision_records.Verdict | None:
    """A pin says that a person wants the entry given, whatever stands around it."""
    verdict = node.file.verdicts.get(node)
    return None if verdict and node.block.value("pin") else verdict


def note(node: Node) -> str:
    """What two entries share only if they are the same note."""
    return notes.key(words_in_place(node), node.path, conditions_of(node))


def words_in_place(node: Node) -> str:
    """What two entries share if they read alike, whatever their files and conditions are."""
    return notes.words_in_place(node.block.text, own_headings(node), lead_in_texts(node))


def own_headings(node: Node) -> tuple[str, ...]:
    """Without the title of `MEMORY.md` or of a guide, which only names the project."""
    return node.section[1:] if node.section and node.file.has_plain_title else node.section


def _strength(node: Node, scope: str) -> Strength:
    block, owners = node.block, list(node.lead_ins())
    if node.is_front:
        return "possible" if wording.has_binding_word(block.text) else "none"
    if any(_is_declared(each, scope) for each in (node, *owners)):
        return "declared"
    if _is_implied(node, owners, scope):
        return "implied"
    if _is_possible(node, owners):
        return "possible"
    return "none"


def _is_declared(node: Node, scope: str) -> bool:
    is_ordered = node.file.is_standing_order and not _has_own_type(node)
    return is_ordered or node.type(scope) in RULE_TYPES or bool(node.block.value("pin"))


def _is_feedback(node: Node, scope: str) -> bool:
    return node.type(scope) == _FEEDBACK or (
        node.file.type == _FEEDBACK and not _has_own_type(node)
    )


def _has_own_type(node: Node) -> bool:
    """That overrules what its file says of all its entries."""
    return "type" in node.block.metadata


def _is_implied(node: Node, owners: list[Node], scope: str) -> bool:
    if any(_is_feedback(each, scope) for each in (node, *owners)) or wording.is_under_rules(
        node.section
    ):
        return True
    if not any(map(_is_worded_as_rule, (node, *owners))):
        return False
    titles = [*node.section[-1:], *(owner.block.text for owner in owners)]
    return not any(map(wording.names_pros_or_cons, titles))


def _is_worded_as_rule(node: Node) -> bool:
    block = node.block
    if block.shape == "code":
        return False
    announces = block.shape == "paragraph" and lead_ins.announces(block.text, of_list=True)
    return wording.is_order(block.text) or (announces and wording.names_rules(block.text))


def _is_possible(node: Node, owners: list[Node]) -> bool:
    texts = [each.block.text for each in (node, *owners) if each.block.shape != "code"]
    if any(map(wording.has_binding_word, texts)) or node.file.is_foreign:
        return True
    is_prose = node.block.shape in ("item", "paragraph")
    own = [*node.section[-1:], *texts] if is_prose else []
    return any(words.is_foreign(text, _WORDS_OF_ENTRY) for text in own)


def needs(node: Node) -> list[Node]:
    """The entries without which it would mean something else, from the top down."""
    found = list(node.lead_ins())
    verdict = verdict_on(node)
    if verdict and verdict.source.block.kind == "entry":
        found.append(verdict.source)
    if node.file.front and _owes_to_front(node):
        found.append(node.file.root.children[0])
    return sorted(set(found) - {node}, key=lambda each: each.line)


def _owes_to_front(node: Node) -> bool:
    file = node.file
    return file.gives_strength or file.conditions != Conditions()


def carried(node: Node, to: File) -> MetadataChange:
    """The keys by which it means in another file what it does in its own."""
    change = dict(conditions.as_metadata(conditions_of(node), to.conditions))
    if _has_own_type(node):
        return change
    if node.file.is_standing_order and node.type("") not in RULE_TYPES:
        change["type"] = "rule"
    elif node.file.type == _FEEDBACK and node.type("") not in RULE_TYPES:
        change["type"] = _FEEDBACK
    elif node.file.type or to.type or to.is_standing_order:
        change["type"] = node.type("")
    return change


def type_that_binds(rule: Node) -> str:
    """The type by which an entry in a rule's place is a rule too, whatever its words."""
    own = rule.type("")
    return own if own in (*RULE_TYPES, _FEEDBACK) else "rule"


def lapsed(tree: Tree) -> dict[Node, str]:
    """The entries of a whole scope that have expired or are superseded, each with the reason."""
    said = ((n.id, n.block.value("expires"), n.block.value("supersedes")) for n in tree.entries)
    reasons = lifetimes.lapsed(lifetimes.of(said), lifetimes.today())
    return {node: reasons[node.id] for node in tree.entries if node.id in reasons}
