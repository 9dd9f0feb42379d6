"""A writer brings no placeholder of a private kind into a shared scope.

Conversations and held plans are redacted with no regard to who knows the words. So a writer cannot
tell whether a placeholder stands for a teammate's word, which the others would then read off.
"""

from collections.abc import Iterable

from gitmem._entries.tree import Node
from gitmem._privacy.findings import private_placeholders
from gitmem._projects.shared import is_shared
from gitmem._store.snapshot import Snapshot

WHY = "it would show those who share this memory which words you keep private"


def would_tell(base: Snapshot, texts: Iterable[str | None], old: Iterable[Node] = ()) -> bool:
    """`old` are the entries that the texts replace, which may have placeholders already."""
    brought = private_placeholders(filter(None, texts))
    had = private_placeholders(node.block.words for node in old)
    return bool(brought - had) and is_shared(base.repository.scope)


def harmless(base: Snapshot, words: str | None) -> str:
    """A reason or a summary, or nothing in its place."""
    return "" if would_tell(base, [words]) else words or ""
