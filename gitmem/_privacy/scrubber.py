"""All the detectors as one: what to look for, what is exempt, and the text without the rest."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from gitmem import _privacy
from gitmem._privacy import secrets
from gitmem._privacy.findings import MARKER, Finding, joined, replaced
from gitmem._text import readable
from gitmem.errors import InvalidInput

_OWN = r"\[redacted:[a-z0-9-]{1,40}\]|<!-- gitmem: id=[0-9a-f]{12}"
_MARKER_IN_COMMENT = rf" ?<!-- ?{MARKER} ?-->"
_MOST_PASSES = 4
_CONTEXT = 256
"""No built-in detector but that of private keys looks this far past the line that it judges."""
_HINT = "use RE2's syntax, which has no look-around and no back-references"


class Scrubbed(NamedTuple):
    text: str
    kinds: tuple[str, ...] = ()
    """One for each redaction."""


class Scrubber(NamedTuple):
    patterns: Sequence[str] = ()
    fingerprints: Sequence[str] = ()
    personal: bool = False
    is_public: Callable[[str], bool] = lambda _: False
    """Whether all who will read a text know these words. Only a secret is redacted then."""
    is_allowed: Callable[[str], bool] | None = None
    """Set for a model's text, where a marker keeps only the words that a person has allowed."""

    def for_model(self, is_allowed: Callable[[str], bool] = lambda _: False) -> "Scrubber":
        """For a text that a model wrote, and for a transcript, where its words mix with others."""
        return self._replace(is_allowed=is_allowed)

    def find(self, text: str) -> list[Finding]:
        """In order, and apart."""
        text = readable(text)
        detected = list(self._detect(text))
        found = unmarked(detected, text)
        if self.is_allowed and MARKER in text:
            found += [each for each in detected if not self.is_allowed(text[each.start : each.end])]
        return apart_from_own([*secrets.images(text), *found], text)

    def _detect(self, text: str) -> Iterator[Finding]:
        yield from secrets.find(text)
        for found in self._private(text):
            if not self.is_public(text[found.start : found.end]):
                yield found

    def _private(self, text: str) -> Iterator[Finding]:
        for pattern in self.patterns:
            yield from _by_pattern(pattern, text)
        if self.fingerprints:
            yield from _privacy.fingerprints.find(self.fingerprints, text)
        if self.personal:
            yield from _privacy.personal.find(text)

    def scrub(self, text: str) -> Scrubbed:
        kinds: list[str] = []
        text = self._without_unearned_markers(text)
        # A placeholder can lay bare a secret that was glued to the one that it replaces.
        for _ in range(_MOST_PASSES):
            if not (found := self.find(text)):
                break
            text = replaced(text, found)
            kinds += [finding.kind for finding in found]
        return Scrubbed(text, tuple(kinds))

    def _without_unearned_markers(self, text: str) -> str:
        """Once stored, a model's marker could not be told from a person's."""
        is_allowed = self.is_allowed
        if not is_allowed or MARKER not in text:
            return text

        def checked(match: re.Match[str]) -> str:
            line = match[0]
            if MARKER not in line or is_allowed(line):
                return line
            if any(is_allowed(line[each.start : each.end]) for each in self._detect(line)):
                return line
            line = re.sub(_MARKER_IN_COMMENT, "", line)
            return line.replace(MARKER, MARKER.replace("-", " "))

        return re.sub(r"[^\r\n]+", checked, text)

    @property
    def is_local(self) -> bool:
        """Whether a line is judged by its surroundings alone, in a text with no private key."""
        return not (self.patterns or self.fingerprints or self.personal)

    def stays_clean(self, text: str, start: int, end: int) -> bool:
        """For a text that was clean until this part of it changed. False means: scrub it all."""
        if not self.is_local or "PRIVATE" in text or "Private-Lines:" in text:
            return False
        if self.is_allowed and MARKER in text:
            return False
        first = text.rfind("\n", 0, max(start - _CONTEXT, 0)) + 1
        last = text.find("\n", end + _CONTEXT) + 1 or len(text)
        return not self.find(text[first:last])

    def clean(self, text: str) -> str:
        return self.scrub(text).text


def apart_from_own(found: Sequence[Finding], text: str) -> list[Finding]:
    """Without those that lie within a placeholder or an entry's id, which gitmem wrote itself."""
    if not found:
        return []
    own = [match.span() for match in re.finditer(_OWN, text)]
    return joined(_outside(found, own, wholly=True))


def unmarked(found: list[Finding], text: str) -> list[Finding]:
    """Without those that start on a line with the marker."""
    if not found or MARKER not in text:
        return found
    lines = re.finditer(r"[^\r\n]+", text)
    return _outside(found, [line.span() for line in lines if MARKER in line[0]])


def _outside(
    found: Iterable[Finding], spans: Sequence[tuple[int, int]], *, wholly: bool = False
) -> list[Finding]:
    def is_inside(finding: Finding) -> bool:
        index = bisect_right(spans, finding.start, key=lambda span: span[0]) - 1
        return index >= 0 and (finding.end if wholly else finding.start + 1) <= spans[index][1]

    return [finding for finding in found if not is_inside(finding)]


@lru_cache(256)
def compiled(pattern: str) -> Any:
    """A user's own pattern. RE2 runs it, so that none can take more than linear time."""
    import re2  # type: ignore[import-untyped]  # noqa: PLC0415

    options = re2.Options()
    options.log_errors = False
    try:
        expression = re2.compile(pattern, options)
    except (re2.error, UnicodeError) as error:
        said = error.args[0]
        cause = said.decode("utf-8", "replace") if isinstance(said, bytes) else said
        raise InvalidInput(f"a pattern in privacy.patterns is not valid: {cause}", _HINT) from None
    if expression.search(""):
        raise InvalidInput(
            "a pattern in privacy.patterns fits the empty text", "use + in the place of * or ?"
        )
    return expression


def _by_pattern(pattern: str, text: str) -> Iterator[Finding]:
    """A group named `secret` narrows what is redacted."""
    expression = compiled(pattern)
    group = expression.groupindex.get("secret", 0)
    # A stray byte becomes one "?", which keeps every offset.
    for match in expression.finditer(text.encode("utf-8", "replace").decode()):
        start, end = match.span(0 if match.group(group) is None else group)
        if start < end:
            yield Finding(start, end, "custom")
