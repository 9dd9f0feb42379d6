"""The client that reads a view, and what it has already."""

from __future__ import annotations

import os
from collections.abc import Iterator
from functools import cached_property

from gitmem._clients.client import Client, Situation, read_text
from gitmem._entries import document, meaning, notes
from gitmem._entries.passages import Passage
from gitmem._entries.tree import Tree
from gitmem._projects.checkout import Checkout
from gitmem._store.paths import MAIN_FILE
from gitmem._text import Unreadable


class Audience:
    """A client's agent. It is taken to have only what the client is known to load for it."""

    def __init__(
        self, client: Client, situation: Situation, checkout: Checkout | None = None
    ) -> None:
        self._client = client
        self._situation = situation
        self._checkout = checkout

    def add_instructions(self, name: str, text: str) -> None:
        self._known.update(_words_in(name, text))

    @property
    def is_sure(self) -> bool:
        """False while the client has yet to report files that it is expected to load."""
        reported = self._situation.reported
        return reported is None or set(reported).issuperset(map(os.path.realpath, self._expected))

    @property
    def loads_instructions(self) -> bool:
        return bool(self._known)

    def has(self, passage: Passage) -> bool:
        """Whether its instructions say all of a passage, under the same headings and lead-ins."""
        said = [notes.words_of(part.note) for part in passage.entries()]
        return bool(said) and self._known.issuperset(said)

    @cached_property
    def _expected(self) -> list[str]:
        return list(self._client.loaded_on_reading(self._situation.folder, self._situation.reading))

    @cached_property
    def _known(self) -> set[str]:
        client, checkout = self._client, self._checkout
        texts = [*client.instructions(self._situation)]
        texts += [(file, read_text(file)) for file in self._expected]
        if checkout and client.instructs(self._situation.subagent):
            own = client.own_memory(checkout.root, checkout.worktree, checkout.git_dir)
            texts.append((MAIN_FILE, own))
        return {each for file, text in texts for each in _words_in(file, text)}


def _words_in(file: str, text: str) -> Iterator[str]:
    if not text:
        return
    try:
        parsed = document.parse(text.encode("utf-8", "replace"))
    except Unreadable:
        return  # In doubt, a note is given twice.
    yield from map(meaning.words_in_place, Tree({os.path.basename(file): parsed}).entries)
