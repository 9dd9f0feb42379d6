"""The sizes past which input is refused, and the estimate of tokens."""

from gitmem._text import Unreadable as Unreadable

ENTRY_BYTES = 64 * 1024
SOURCE_LENGTH = 8 * ENTRY_BYTES
"""No entry is this long in its file, even with its indentation and its comment."""
FILE_BYTES = 16 * 1024 * 1024
NESTING = 100
BYTES_PER_TOKEN = 3
"""For budgets and prices. English has about four, so code, JSON and CJK text stay within them."""


def fits_entry(text: str) -> bool:
    return len(text) * 4 <= ENTRY_BYTES or len(text.encode("utf-8", "replace")) <= ENTRY_BYTES


def entry_too_large(line: int) -> Unreadable:
    return Unreadable(
        f"the entry at line {line} is larger than the limit of 64 KB an entry",
        "split it into smaller entries",
    )


def file_too_large() -> Unreadable:
    return Unreadable("it is larger than the limit of 16 MB a file", "split it into smaller files")
