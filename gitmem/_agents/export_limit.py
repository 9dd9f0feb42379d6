"""Whether Codex reads all of an export. It cuts its instructions off without a word."""

import os

from gitmem._clients import codex


def size_as_read(path: str) -> int:
    """Its bytes with those of the files that Codex reads first, or 0 if Codex does not read it."""
    _, *above, nearest = codex.CLIENT.loaded_files(os.path.dirname(path))
    if os.path.realpath(nearest) != os.path.realpath(path):
        return 0
    return sum(os.path.getsize(file) for file in (nearest, *above) if os.path.isfile(file))


def warning(size: int) -> str | None:
    limit = codex.CLIENT.instructions_limit()
    if size <= limit:
        return None
    return (
        f"Codex reads only the first {limit / 1024:.0f} KB of a project's AGENTS.md files, and "
        f"with this export they hold {size:,} bytes; shorten them, or raise "
        f"project_doc_max_bytes in {codex.CLIENT.folder('config.toml')}"
    )
