"""What a checkpoint adds to the project: the entries that it is shown, and its plan for facts."""

import math
from collections import Counter
from collections.abc import Collection, Sequence
from typing import Any

from gitmem._entries import meaning, similarity
from gitmem._entries.likeness import GOVERNS, WHY
from gitmem._entries.tree import Node, Tree
from gitmem._transcripts.excerpt import clip, size
from gitmem._writers import plan
from gitmem._writers.dream.by_rules import subjects

_LONGEST_SHOWN = 700
_MOST_GOVERNED = 4
_EXPLAINED = ("decision", "rule", "fix")


class Fact(plan.Strict):
    text: str = ""
    type: plan.NewType = "fact"
    reason: str = ""
    governs: list[str] = []  # noqa: RUF012 - pydantic copies it
    supersedes: str = ""
    when: plan.Cues = ""
    gate: plan.GateText = ""


def related(
    tree: Tree, asked: str, conversation: str, room: int, own: Collection[str] = ()
) -> list[dict[str, Any]]:
    """The entries in force that fit, those first that share the rarest words with the user's.

    Before them go the conversation's `own`, since the model does not see who stored those.
    """
    spent = meaning.lapsed(tree)
    nodes = [node for node in subjects(tree) if node not in spent and not node.is_front]
    nodes = [node for node in nodes if not meaning.verdict_on(node)]
    words = {node: similarity.telling_words(node.block.text) for node in nodes}
    counts = Counter(word for each in words.values() for word in each)
    users, anyones = similarity.words(asked), similarity.words(conversation)

    def nearness(node: Node) -> float:
        shared = words[node] & anyones
        rarity = sum(math.log(1 + len(nodes) / counts[w]) * (1 + 2 * (w in users)) for w in shared)
        return rarity / math.sqrt(len(words[node]) + 4)

    found = []
    for node in sorted(nodes, key=lambda node: (node.id in own, nearness(node)), reverse=True):
        entry = node.record("")
        lead = [clip(text, 120) for text in entry.lead_ins]
        shown: dict[str, Any] = {
            "id": entry.id,
            "text": clip(entry.text, _LONGEST_SHOWN),
            "type": entry.type,
            "place": " > ".join([entry.file, *entry.section, *lead]),
        }
        if entry.id in own:
            shown["just_stored"] = True
        if (cost := size(str(shown))) <= room:
            room -= cost
            found.append(shown)
    return found


def step(fact: Fact, shown: Sequence[str], conversation: str) -> plan.Add | plan.Remove:
    """Its reason and its code go into the text, where an agent reads them and recall finds them.

    It may supersede only an entry that was `shown`, and name only code that was mentioned.
    With no text, it takes that entry back.
    """
    text, reason = fact.text.strip(), " ".join(fact.reason.split())
    names = dict.fromkeys(name.strip("` ") for name in fact.governs)
    code = [n for n in names if n in conversation and n not in text and n.isprintable()]
    after = []
    if code := [f"`{name}`" for name in code if "`" not in name][:_MOST_GOVERNED]:
        after.append(f"{GOVERNS} {', '.join(code)}.")
    is_news = similarity.telling_words(reason) - similarity.words(text)
    if is_news and fact.type in _EXPLAINED and WHY not in text:
        after.append(f"{WHY} {_sentence(reason)}")
    if text and after and "\n" not in text:
        text = " ".join([_sentence(text), *after])
    olds = [id for id in shown if len(fact.supersedes) > 3 and id.startswith(fact.supersedes)]
    old = olds[0] if len(olds) == 1 else None
    if old and not text:
        return plan.Remove(op="remove", id=old, reason=reason or "the user took it back")
    return plan.Add(
        op="add",
        text=text,
        type=fact.type,
        when=fact.when,
        gate=fact.gate,
        reason=reason,
        supersedes=old,
    )


def _sentence(text: str) -> str:
    return text if text.endswith(tuple(".!?。！？")) else f"{text}."
