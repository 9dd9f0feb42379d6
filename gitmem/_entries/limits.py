"""The sizes past which input is refused."""

from gitmem.errors import InvalidInput

ENTRY_BYTES = 64 * 1024
FILE_BYTES = 16 * 1024 * 1024
NESTING = 100


class Unreadable(InvalidInput):
    """A file is binary or past a limit. It is left as it is, and holds no entries."""


def fits_entry(text: str) -> bool:
    return len(text) * 4 <= ENTRY_BYTES or len(text.encode("utf-8", "replace")) <= ENTRY_BYTES


def file_too_large() -> Unreadable:
    return Unreadable("it is larger than the limit of 16 MB a file", "split it into smaller files")
