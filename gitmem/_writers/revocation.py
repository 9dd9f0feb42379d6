"""Whether the user took an entry back in so many words, as in "forget what I said about tabs".

A model only proposes which entry that was. What is doubtful here waits for the person.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from typing import NamedTuple

from gitmem._entries import details, likeness, meaning, notes, words
from gitmem._entries.languages import LANGUAGES
from gitmem._entries.tree import Node
from gitmem._entries.wording import has_binding_word
from gitmem._entries.words import vocabulary

_NOT_THEIR_OWN = re.compile(
    r"^[ \t]*(```|~~~).*?(?:^[ \t]*\1|\Z)|^[ \t]*>[^\n]*", re.MULTILINE | re.DOTALL
)
_QUOTED = re.compile(r'"[^"\n]*"|“[^”\n]*”|„[^“\n]*“|«[^»\n]*»|`[^`\n]*`|(?<!\w)\'[^\n]*?\'(?!\w)')
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])|\n+")
_FOLLOWING = 2
"""How many more sentences may say what holds instead."""
_A_COPY = 0.75


class _Revocation(NamedTuple):
    about: set[str]
    """The terms by which the user named what they take back."""
    rest: str
    """What they said around that."""
    sentence: str


def is_heard(said: Sequence[str], old: Node, new: str | None, live: Sequence[Node]) -> bool:
    """`said` is the user's turns, `new` the text that replaces `old`, and `live` all in force."""
    every = [each for turn in said for each in _revocations(turn)]
    latest = next((each for each in reversed(every) if _names(each, old)), None)
    if not latest or old.is_lead_in or old.is_front:
        return False
    text, new = likeness.claim(old.block.text), likeness.claim(new or "")
    return (
        _is_for_good(latest, new)
        and _names_no_other(latest, old, new, live)
        and _covers_all_of(latest, text, new)
        and (not new or _says(latest, text, new))
    )


def _revocations(turn: str) -> Iterator[_Revocation]:
    sentences = _SENTENCE_END.split(_NOT_THEIR_OWN.sub("", turn).replace("’", "'").strip())
    for number, sentence in enumerate(sentences):
        found = _opener().search(_QUOTED.sub(lambda quote: " " * len(quote[0]), sentence))
        if not found or sentence.endswith(("?", "？")):
            continue
        # The mark keeps each side's part of the opener's own clause from being empty.
        *earlier, before = likeness.clauses(f"{sentence[: found.start()]}§")
        after, *later = likeness.clauses(f"§{sentence[found.end() :]}")
        if words.negations(before):
            continue
        around = sentences[max(number - 1, 0) : number], sentences[number + 1 :][:_FOLLOWING]
        rest = "\n".join([*around[0], *earlier, *later, *around[1]])
        yield _Revocation(likeness.subject(f"{before} {after}") - _asides(), rest, sentence)


@cache
def _opener() -> re.Pattern[str]:
    phrases = (phrase for language in LANGUAGES for phrase in language.revocations.split())
    longest_first = sorted(phrases, key=len, reverse=True)
    patterns = (re.escape(phrase).replace("_", r",?\s+") for phrase in longest_first)
    edge = "(?:(?<![a-z])|(?![a-z]))"
    return re.compile(f"{edge}(?:{'|'.join(patterns)}){edge}", re.IGNORECASE)


@cache
def _asides() -> set[str]:
    return likeness.subject(" ".join(language.asides for language in LANGUAGES))


def _topic(node: Node) -> str:
    place = *notes.telling(meaning.own_headings(node)), *meaning.lead_in_texts(node)
    return "\n".join([*place, likeness.claim(node.block.text)])


def _names(revocation: _Revocation, node: Node) -> bool:
    """Most of what the user named is in the entry, or they spoke of most of the entry."""
    about, own = revocation.about, likeness.subject(likeness.claim(node.block.text))
    spoken = about | likeness.subject(revocation.rest)
    named = about & likeness.subject(_topic(node))
    return len(named) * 2 > len(about) or len(own & spoken) * 2 > len(own)


def _is_for_good(revocation: _Revocation, new: str) -> bool:
    """An exception for today, or on a condition, takes nothing back."""
    passing = vocabulary("passing")
    limits = passing.found(words.read(f"{revocation.sentence}\n{revocation.rest}"))
    return set(limits) <= set(passing.found(words.read(new)))


def _names_no_other(revocation: _Revocation, old: Node, new: str, live: Sequence[Node]) -> bool:
    """Where the words fit another rule as well, only the user knows which was meant."""
    spoken = revocation.about | set(likeness.terms(revocation.rest))

    def fit(node: Node) -> tuple[int, int]:
        own = set(likeness.terms(_topic(node)))
        return len(own & revocation.about), len(own & spoken)

    def is_rival(node: Node) -> bool:
        text = node.block.text
        if text == new or likeness.restates(new, text, loosely=True):
            return False
        is_copy = likeness.nearness(text, old.block.text) >= _A_COPY
        is_copy = is_copy and likeness.restates(text, old.block.text, loosely=True)
        return not is_copy and (meaning.may_be_rule(node) or not meaning.may_be_rule(old))

    best = fit(old)
    return not any(node is not old and fit(node) >= best and is_rival(node) for node in live)


def _covers_all_of(revocation: _Revocation, old: str, new: str) -> bool:
    """The user did not say it again, and it has no second order that would be lost with it."""
    own = likeness.subject(old)
    for clause in likeness.clauses(revocation.rest):
        is_same = likeness.subject(clause) == own and not likeness.contradicts(clause, old)
        if is_same:
            return False
    if len(likeness.clauses(old)) == 1:
        return True
    spoken, kept = revocation.about | likeness.subject(revocation.rest), likeness.subject(new)
    orders = filter(_is_order, likeness.clauses(old))
    unspoken = (clause for clause in orders if spoken.isdisjoint(likeness.subject(clause)))
    return all(
        likeness.subject(clause) <= kept and not likeness.contradicts(clause, new)
        for clause in unspoken
    )


def _is_order(clause: str) -> bool:
    """A tail such as "never yarn" belongs to the order before it."""
    return has_binding_word(clause) and len(likeness.terms(clause)) > 1


def _says(revocation: _Revocation, old: str, new: str) -> bool:
    """The new text is what the user said instead, or else what is left of the old one."""
    both = f"{revocation.rest}\n{old}"
    if details.dropped(new, both) or words.hedges(new) - words.hedges(both):
        return False
    own, heard = likeness.subject(new), likeness.subject(revocation.rest)
    fresh = own - likeness.subject(old)
    if own.isdisjoint(heard):
        return not fresh and own.isdisjoint(revocation.about) and not likeness.contradicts(new, old)
    return len(fresh & heard) * 2 >= len(fresh) and not likeness.contradicts(new, revocation.rest)
