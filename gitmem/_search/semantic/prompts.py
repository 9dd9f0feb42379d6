"""What a passage's meaning adds to its score for a prompt, or takes from it."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING

from gitmem._home import settings, trace
from gitmem._home.home import Home
from gitmem._search import evidence, semantic
from gitmem._search.analysis import is_latin
from gitmem._search.semantic import catalog
from gitmem.errors import StoreError

if TYPE_CHECKING:
    from gitmem._search.corpus import Corpus
    from gitmem._search.documents import Indexed
    from gitmem._search.recall import Nearness

_WEIGHT = 3.5
_USUAL = 0.26
"""A passage that is this near to a prompt neither gains nor loses."""
_NEAREST = 6
_EMBEDDING_SECONDS = 0.3
"""For new entries. Those that must wait go by their words."""


def nearness(home: Home) -> Nearness | None:
    """None unless search by meaning is set up and switched on."""
    is_ready = catalog.is_present(home, catalog.EMBEDDER) and catalog.has_extra()
    if not is_ready or settings.load(home, keep=True)["search.semantic"] == "off":
        return None
    return partial(_gains, home)


def _gains(home: Home, corpus: Corpus, text: str) -> tuple[list[Indexed], dict[str, float]]:
    if is_latin(text):
        with trace.tolerating("recalling by meaning", ImportError, StoreError):
            near = semantic.fusion.nearness(home, corpus, text, _EMBEDDING_SECONDS)
            nearest = corpus.first_of(iter(near), None, _NEAREST)
            # Among many passages, some are near to any prompt.
            usual = _USUAL + evidence.chance(corpus)
            return nearest, {key: _WEIGHT * (each - usual) for key, each in near.items()}
    return [], {}
