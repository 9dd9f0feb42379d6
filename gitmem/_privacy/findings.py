"""What a detector reports, and what takes its place."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

MARKER = "gitmem-allow"
"""On a line, this says that what looks private there is not."""
PERSONAL = ("email", "phone", "card", "bank-account", "national-id", "ip", "user")
_PRIVATE = ("custom", "purged", *PERSONAL)
"""The kinds that a person's own patterns, purges and settings find, and others' may not."""


class Finding(NamedTuple):
    start: int
    end: int
    kind: str


class Rule(NamedTuple):
    """A pattern, compiled only for a text that has one of its cues. Its group `v` is the finding.

    So that matching stays linear, a repeat that the match can still fail after has a bound.
    """

    kind: str
    cues: tuple[str, ...]
    pattern: str
    accepts: Callable[[str], object] = bool

    def find(self, text: str) -> Iterator[Finding]:
        for match in re.finditer(self.pattern, text, re.ASCII):
            if self.accepts(match["v"]):
                yield Finding(*match.span("v"), self.kind)


def placeholder(kind: str) -> str:
    return f"[redacted:{kind}]"


def private_placeholders(texts: Iterable[str]) -> Counter[str]:
    whole = "\n".join(texts)
    return +Counter({kind: whole.count(placeholder(kind)) for kind in _PRIVATE})


def joined(findings: Iterable[Finding]) -> list[Finding]:
    """In order, with those that overlap made one. The earliest names the whole."""
    found: list[Finding] = []
    for each in sorted(findings, key=lambda each: each.start):
        if found and each.start < found[-1].end:
            found[-1] = found[-1]._replace(end=max(each.end, found[-1].end))
        else:
            found.append(each)
    return found


def replaced(
    text: str,
    findings: Iterable[Finding],
    by: Callable[[Finding], str] = lambda finding: placeholder(finding.kind),
) -> str:
    parts, position = [], 0
    for finding in findings:
        parts += [text[position : finding.start], by(finding)]
        position = finding.end
    return "".join([*parts, text[position:]])


def tally(kinds: Iterable[str]) -> str:
    """Such as "github-token, password (2)"."""
    counts = sorted(Counter(kinds).items())
    return ", ".join(kind if count == 1 else f"{kind} ({count})" for kind, count in counts)
