"""Finding entries again, in the present and the past, and what was said in conversations."""

from typing import TYPE_CHECKING

from gitmem import _lazy

__all__ = [
    "claude_memory",
    "conversations",
    "corpus",
    "evidence",
    "for_agents",
    "globs",
    "index",
    "indexer",
    "listing",
    "mentions",
    "past",
    "reading",
    "recall",
    "search",
    "semantic",
    "similar",
    "stale",
]

if TYPE_CHECKING:
    from gitmem._search import (
        claude_memory,
        conversations,
        corpus,
        evidence,
        for_agents,
        globs,
        index,
        indexer,
        listing,
        mentions,
        past,
        reading,
        recall,
        search,
        semantic,
        similar,
        stale,
    )
else:
    __getattr__ = _lazy.modules(__name__, __all__)
