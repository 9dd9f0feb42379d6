"""An index's line on another file, such as `[Ports](ports.md) - what listens where`."""

import posixpath
import re
from typing import NamedTuple

_LINK = r"\**(?:\[([^\[\]\n]*)\]\(([^():\s]+\.md)\)|\[\[([^\[\]|\n]+)\]\])\**"
_LINE = rf"{_LINK}([\s:—–-]*+)(.*)"
_POINTING = (
    r"(?:(?:more|details?|see|also|moved|continued|read|the|rest|is|are|in|to|at|for)\b[\s:,]*+)"
)
_POINTER = rf"(?i){_POINTING}++(?:{_LINK}|`?([^\s`]+\.md)`?)[\s,]*+{_POINTING}*+\.?"
_LONGEST_POINTER = 300


class IndexLine(NamedTuple):
    file: str
    words: str
    """What it says of that file, or else the link's label."""
    is_set_off: bool
    """Whether a dash or a colon follows the link. If not, the link may only open a sentence."""


def read(text: str, path: str) -> IndexLine | None:
    """`path` is the file that the entry is in."""
    found = re.fullmatch(_LINE, text) if text[0] in "[*" else None
    if not found:
        return None
    label, file, name, gap, words = found.groups()
    is_set_off = bool(gap.strip()) or not words
    return IndexLine(_target(path, file or f"{name}.md"), words or label or "", is_set_off)


def pointed_to(text: str, path: str) -> str | None:
    """The file of an entry that says only where to read on, such as `More in [db](db.md).`"""
    may_point = len(text) <= _LONGEST_POINTER and (".md" in text or "[[" in text)
    found = re.fullmatch(_POINTER, text) if may_point else None
    if not found:
        return None
    _, file, name, bare = found.groups()
    return _target(path, file or bare or f"{name}.md")


def _target(path: str, link: str) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), link))
