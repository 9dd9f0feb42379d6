"""The HTML comment that holds an entry's metadata: finding, reading and writing it."""

import re

from gitmem._entries.metadata import ALIASES, KEYS, Metadata

BREAK = "<!-- gitmem: break -->"
"""On a line of its own, this ends whatever block is open above it."""

_LONGEST = 2000
_OPENER = r"!--[ \t]{0,9}(?:gitmem|cast)[ \t]{0,9}:"
_COMMENT = re.compile(
    rf"<{_OPENER}(?:((?:[^<\n]|<(?!!--)){{0,{_LONGEST}}}?)-->"
    # One that lost its end still counts, if nothing but keys follows.
    r"""|((?:[ \t]*+(?:\w++="[^"<\n]{0,2000}+"?|\w++=[^\s<]*+|pin\b)){0,40}+)"""
    r"[ \t\u2013\u2014>-]*+$)",
    re.IGNORECASE | re.MULTILINE,
)
_OWN = re.compile(r" <!-- gitmem: ((?:[a-z]+(?:=[\w.,:/-]+)? )+)-->")
_PAIR = re.compile(r"""([^\s=,;]++)(?:[ \t]*=[ \t]*("[^"]*"|'[^']*'|[^\s=]*+(?!=)|))?""")
_OPEN_VALUE = re.compile(r'(?:\bwhen|gate)="[^"]*+$', re.IGNORECASE)
_CODE = re.compile(
    r"^[ \t>]*+(`{3,}+(?=[^`\n]*+$)|~{3,}+).*?^[ \t>]*+\1|(?<!`)(`{1,3}+)[^`\n][^\n]{0,2000}?\2",
    re.MULTILINE | re.DOTALL,
)
_REST_IS_BLANK = re.compile(r"[^\S\n]*+$", re.MULTILINE)
_FORGED = re.compile(rf"<(\\*{_OPENER})", re.IGNORECASE)
_ESCAPED = re.compile(rf"<\\(\\*{_OPENER})", re.IGNORECASE)


def escape(text: str) -> str:
    """Disarm anything in a text that would be read as metadata. `unescape` undoes it."""
    return _FORGED.sub(r"<\\\1", text)


def unescape(text: str) -> str:
    return _ESCAPED.sub(r"<\1", text) if "<\\" in text else text


def is_comment(source: str) -> bool:
    return bool(_COMMENT.fullmatch(source.strip())) and source.strip() != BREAK


def split(source: str) -> tuple[str, dict[str, str]]:
    """Take the metadata comments out of an entry's source, whose lines end with LF."""
    first = source.find("<!--")
    if first < 0:
        return source, {}
    if first > 1 and source[first - 2] > " " and (own := _OWN.fullmatch(source, first - 1)):
        return source[: first - 1], _read(own[1])
    found = list(_COMMENT.finditer(source))
    if found and ("`" in source or "~~~" in source):
        # A comment in code is an example, unless it ends the entry: that is where gitmem writes.
        hidden = _CODE.sub(lambda code: "x" * len(code[0]), source)
        end = len(source.rstrip())
        found = [each for each in found if hidden[each.start()] == "<" or each.end() >= end]
    metadata: dict[str, str] = {}
    text, position = "", 0
    for comment in found:
        for key, value in _read(comment[1] or comment[2] or "").items():
            metadata.setdefault(key, value)
        text += source[position : comment.start()]
        position = comment.end()
        text = text.rstrip(" \t")
        if blank := _REST_IS_BLANK.match(source, position):
            text, position = text.removesuffix("\n"), blank.end()
        elif not text or text.endswith("\n"):
            position += source[position] == " "
    return text + source[position:], metadata


def _read(body: str) -> dict[str, str]:
    metadata: dict[str, str] = {}
    if body.count('"') % 2 and _OPEN_VALUE.search(body):
        # A redaction can take the closing quote, and a word such as "pin" must not become a key.
        body = f'{body.rstrip()}"'
    for key, value in _PAIR.findall(body):
        key = key.lower()
        metadata.setdefault(ALIASES.get(key, key), value.rstrip(",;"))
    return metadata


def fits(metadata: Metadata) -> bool:
    """A longer comment would not be read as one."""
    return len(write(metadata)) <= _LONGEST


def write(metadata: Metadata) -> str:
    keys = [key for key in KEYS if key in metadata] + [key for key in metadata if key not in KEYS]
    pairs = (f"{key}={metadata[key]}" if metadata[key] else key for key in keys)
    return f"<!-- gitmem: {' '.join(pairs)} -->"
