"""The sizes past which input is refused."""

from gitmem.errors import InvalidInput

ENTRY_BYTES = 64 * 1024
SOURCE_LENGTH = 8 * ENTRY_BYTES
"""No entry is this long in its file, even with its indentation and its comment."""
FILE_BYTES = 16 * 1024 * 1024
NESTING = 100


class Unreadable(InvalidInput):
    """A file is binary or past a limit. It is left as it is, and holds no entries."""


def fits_entry(text: str) -> bool:
    return len(text) * 4 <= ENTRY_BYTES or len(text.encode("utf-8", "replace")) <= ENTRY_BYTES


def entry_too_large(line: int) -> Unreadable:
    return Unreadable(
        f"the entry at line {line} is larger than the limit of 64 KB an entry",
        "split it into smaller entries",
    )


def file_too_large() -> Unreadable:
    return Unreadable("it is larger than the limit of 16 MB a file", "split it into smaller files")
