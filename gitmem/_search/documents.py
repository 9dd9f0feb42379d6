"""What the index holds: a document for each passage, and others for each file and each scope.

A file's listing has its passages' keys and lines, so a passage that only moves down the file is not
indexed again. A scope's document names the commit and the files that the others reflect. It is
committed with them, so the index can never disagree with its own state.

Hooks read the index on every turn, so this module imports little. `indexer` makes the documents.
"""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

import tantivy
from tantivy import DocAddress, Query, Searcher

from gitmem._search import analysis

if TYPE_CHECKING:
    from gitmem._entries.passages import Passage

ON_REQUEST = "on request"
"""A second kind of the passages that nobody is given unasked."""
RULE = "rule"
"""A second kind of the passages that hold a rule."""
WEAKEST_RULE = 2
"""`Rank.IMPLIED_RULE`, whose module is too heavy to import here."""
CONTEXT = "^"
"""Marks a term that comes from a heading, or from what its file says of itself."""
CUE = "~"
"""Marks a term of the cues of a passage's entries."""


def _schema() -> tantivy.Schema:
    builder = tantivy.SchemaBuilder()
    for name in ("key", "owner", "state", "kind", "file", "id", "type", "glob"):
        builder.add_text_field(name, tokenizer_name="raw", index_option="basic")
    builder.add_text_field("terms", tokenizer_name="whitespace")
    builder.add_text_field("file_terms", tokenizer_name="whitespace", index_option="basic")
    builder.add_float_field("prior", fast=True)
    builder.add_float_field("recall_prior", fast=True)
    builder.add_bytes_field("data", stored=True)
    return builder.build()


SCHEMA = _schema()


class Indexed:
    """A passage as the index stores it."""

    def __init__(self, stored: list[Any]) -> None:
        self.key: str = stored[0]
        self.scope: str = stored[1]
        self.terms: str = stored[2]
        """Its words in order, a filler, the terms that overlay them, its cues and its context."""
        self.length: int = stored[3]
        """How many words it has."""
        self.standing: float = stored[4]
        self.values: list[Any] = stored[5]
        """What `Passage.from_json` takes, with 0 for its line."""
        self.cues: list[str] = stored[6]
        """Each phrase that says when it is needed: its entries' own, and then its file's."""
        self.points_to: str = stored[7]
        """If it is an index's line on another file, that file."""
        self.file: str = self.values[0]
        self.headings: list[str] = self.values[2]
        self.ids: list[str] = [part[0] for part in self.values[3]]
        self.rank: int = self.values[5]
        self.paths: list[str] = self.values[6]

    @property
    def own_cues(self) -> list[str]:
        return _phrases(part[5] for part in (*self.values[4], *self.values[3]))

    @property
    def text(self) -> str:
        """The texts of its entries."""
        return "\n".join(part[1] for part in (*self.values[4], *self.values[3]))


def passage_terms(passage: Passage) -> tuple[str, int]:
    """Its terms, and how many of the first are its words in order."""
    parts = (*passage.lead, *passage.parts)
    words, overlays = analysis.terms(" ".join([part.readable() for part in parts]))
    # The filler keeps a phrase from running on past the last word.
    terms = f"{words} {CONTEXT}{overlays}"
    if cues := entry_cues(passage):
        terms += marked(CUE, *cues)
    return terms, words.count(" ")


def entry_cues(passage: Passage) -> list[str]:
    return _phrases(part.values for part in (*passage.lead, *passage.parts))


def _phrases(values: Iterable[dict[str, Any]]) -> list[str]:
    said = (each.get("when", "") for each in values)
    return [phrase.strip() for each in said for phrase in each.split(";") if phrase.strip()]


def marked(mark: str, *texts: str) -> str:
    """The distinct terms of some texts, each after a space and the mark."""
    found = dict.fromkeys("".join(analysis.terms(" ".join(texts))).split())
    return f" {mark}".join(["", *found])


def undiluted(length: int) -> float:
    """What a match in recall keeps of its weight. A long passage holds more words by chance."""
    return float(max(length / 60, 1) ** -0.3)


def term(field: str, value: str) -> Query:
    return Query.term_query(SCHEMA, field, value, "basic")


def any_term(field: str, values: Iterable[str]) -> Query:
    return Query.term_set_query(SCHEMA, field, list(values))


def count(searcher: Searcher, query: Query) -> int:
    """How many live documents match. tantivy's own `doc_freq` counts deleted ones too."""
    return int(searcher.search(query, 1).count)  # type: ignore[attr-defined]


def stored(searcher: Searcher, address: DocAddress) -> Any:
    return json.loads(searcher.doc(address)["data"][0])


def stored_under(searcher: Searcher, key: str) -> Any:
    hits = searcher.search(term("key", key), 1, count=False).hits
    return stored(searcher, hits[0][1]) if hits else None


def state(scope: str, head: str) -> str:
    return f"{scope} {head}"


def file_key(scope: str, path: str) -> str:
    """The key of a file's listing. That of its terms has `CONTEXT` before it."""
    return f"{scope} {path!a}"


def keys_in(listing: str) -> set[str]:
    return {item.partition(":")[0] for item in listing.split()}


def line_in(listing: str, key: str) -> int:
    start = listing.index(f"{key}:") + len(key) + 1
    return int(listing[start : listing.index(" ", start)])


def around(listing: str, key: str, reach: int) -> list[tuple[int, str]]:
    at, room = listing.index(f"{key}:"), (reach + 1) * 2 * len(key)
    before = listing[max(at - room, 0) : at].split()[::-1]
    after = listing[at : at + room].split()[1:]
    return [
        (distance, item.partition(":")[0])
        for side in (before, after)
        for distance, item in enumerate(side[:reach], 1)
    ]
