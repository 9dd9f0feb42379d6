"""The gates that a writer proposes. Each goes into `proposed_gate`, which stops nothing."""

from collections.abc import Container

from gitmem._entries import comments, gates, meaning, prohibitions
from gitmem._entries.metadata import GATE_PROPOSED, quoted
from gitmem._entries.tree import Node
from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._privacy.findings import placeholder
from gitmem.errors import InvalidInput

MOST = 10
"""In one run, since each asks a person for a decision."""
_REDACTED = placeholder("").removesuffix("]")


def standing(node: Node) -> str | None:
    """`armed`, `declined` or `proposed`, which includes what the rule's own words call for."""
    proposed = node.block.value("proposed_gate")
    if node.block.value("gate"):
        return "armed"
    if proposed == gates.DECLINED:
        return "declined"
    if gates.usable(proposed):
        return "proposed"
    if not meaning.is_rule(node):
        return None
    entry = node.record("")
    called_for = prohibitions.gate_for(entry.text, entry.lead_ins, entry.section, entry.paths)
    return "proposed" if called_for else None


def is_decided(node: Node) -> bool:
    return bool(node.block.value("gate")) or node.block.value("proposed_gate") == gates.DECLINED


def takes_proposals(scope: Scope) -> bool:
    return scope.kind in (kinds.PROJECT, kinds.GLOBAL)


def obstacle(node: Node, lapsed: Container[str]) -> str | None:
    """Why nobody may propose a gate for this entry."""
    if node.block.value("gate"):
        return "it has a gate already"
    if is_decided(node):
        return "the user wants no gate for it"
    if node.is_front:
        return "it is a file's front matter"
    if "conflict" in node.block.metadata:
        return "it has a rival"
    if node.id in lapsed or meaning.verdict_on(node):
        return "it is not in force"
    return None


def checked(node: Node, given: str, lapsed: Container[str]) -> str:
    """What a model wrote, as it will be stored. The error says why it cannot be."""
    if why := obstacle(node, lapsed):
        raise InvalidInput(why, "")
    if not meaning.is_rule(node):
        raise InvalidInput("it is not a rule", "")
    if gates.usable(node.block.value("proposed_gate")):
        raise InvalidInput("one is proposed already", "")
    # No call fits a placeholder, and in a shared scope it would show which words are private.
    if _REDACTED in given:
        raise InvalidInput("the gate holds what is redacted", "")
    text = gates.read(given).text()
    longest = {**node.block.metadata, "id": node.id, "proposed_gate": quoted(text) or ""}
    if not comments.fits(longest):
        raise InvalidInput("its globs, cues and gate are too long together", "")
    return text


def reason(why: str | None) -> str:
    """By its opening, history tells a proposal from a new version of the entry."""
    return f"{GATE_PROPOSED}: {why}" if why else GATE_PROPOSED
