"""Every detector of secrets and images, each run only on a text that has one of its cues."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from gitmem._privacy import assignments, keys, tokens
from gitmem._privacy.findings import Finding, Rule


def find(text: str) -> Iterator[Finding]:
    """The most telling kinds come first."""
    # What is pasted from a page or a chat may have spaces that only look like the usual one.
    text = text.replace("\xa0", " ").replace("\u202f", " ").replace("\u3000", " ")
    if any(cue in text for cue in keys.CUES):
        yield from keys.find(text)
    yield from _by_rules((*tokens.RULES, *assignments.RULES), text)
    lowered = text.lower()
    if any(cue in lowered for cue in assignments.CUES):
        yield from assignments.find(text)


def images(text: str) -> Iterator[Finding]:
    return _by_rules(tokens.IMAGES, text)


def _by_rules(rules: Iterable[Rule], text: str) -> Iterator[Finding]:
    for rule in rules:
        for cue in rule.cues:
            if cue in text:
                yield from rule.find(text)
                break
