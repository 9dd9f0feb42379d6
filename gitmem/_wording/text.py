"""Counts, times and untrusted text, as a person is to read them."""

import re
from datetime import UTC, datetime

# Controls, line separators, direction marks and overrides, lone surrogates and invisible tags.
UNSAFE = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)

Span = tuple[str, str]
"""A style and its text."""


def safe(text: str) -> str:
    """Spell out the characters that could move the cursor, reorder text or hide it."""
    return text if text.isprintable() else re.sub(UNSAFE, _spell, text)


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"<U+{code:04X}>"


def split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number} {noun if number == 1 else plural}"


def ago(time: str, now: datetime | None = None) -> str:
    then = datetime.fromisoformat(time).astimezone()
    minutes = int(((now or datetime.now(UTC)) - then).total_seconds() / 60)
    if minutes == 0:
        return "just now"
    if 0 < minutes < 60:
        return f"{minutes} min ago"
    if 0 < minutes < 24 * 60:
        return f"{count(minutes // 60, 'hour')} ago"
    if 0 < minutes < 30 * 24 * 60:
        return f"{count(minutes // (24 * 60), 'day')} ago"
    return then.date().isoformat()
