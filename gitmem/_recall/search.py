"""Finds the entries that best answer a query."""

from __future__ import annotations

from typing import Any

from tantivy import Searcher

from gitmem._recall import index, ranking
from gitmem._recall.corpus import Corpus
from gitmem._recall.query import Question
from gitmem._recall.snippets import snippet
from gitmem._store.home import Home
from gitmem._store.scope import Scope
from gitmem.errors import InvalidInput
from gitmem.records import Hit

QUERY_BYTES = 4096
_FEWEST_CANDIDATES = 80


def search(
    home: Home,
    scopes: list[Scope],
    query: str,
    *,
    type: str | None,
    limit: int,
    score_floor: float,
) -> list[Hit]:
    """The best hits first, without those below `score_floor` times the top score."""
    if (size := len(query.encode("utf-8", "replace"))) > QUERY_BYTES:
        raise InvalidInput(
            f"the query is {size} bytes long, and the limit is 4 KB", "search for a few words"
        )
    if limit < 0:
        raise InvalidInput(f"the limit cannot be {limit}", "ask for 1 hit or more")
    if not (limit and query.strip() and any(scope.head() for scope in scopes)):
        return []

    def read(searcher: Searcher, names: list[str]) -> list[Hit]:
        corpus = Corpus(searcher, names)
        question = Question(query, corpus)
        ranked = _ranked(corpus, question, type, max(_FEWEST_CANDIDATES, 2 * limit))[:limit]
        weights = {term: w for group in question.groups.values() for term, w in group.items()}
        return [
            _hit(home, corpus, found, score, weights)
            for score, found in ranked
            if score >= score_floor * ranked[0][0]
        ]

    return index.read(home, scopes, read)


def _ranked(
    corpus: Corpus, question: Question, type: str | None, count: int
) -> list[tuple[float, Any]]:
    """tantivy picks the candidates; their scores come from their content alone."""
    groups = question.groups
    if not groups:
        return []
    scored = [
        (round(ranking.score(c["entry"], c["terms"].split(), c["length"], groups), 6), c)
        for c in corpus.candidates(list(groups.values()), question.phrases, type, count)
    ]
    return sorted(scored, key=lambda pair: (-pair[0], pair[1]["entry"]["id"], pair[1]["key"]))


def _hit(home: Home, corpus: Corpus, found: Any, score: float, weights: dict[str, float]) -> Hit:
    entry = found["entry"]
    text, highlights = snippet(entry["text"], weights)
    return Hit(
        **{**entry, "section": tuple(entry["section"])},
        line=corpus.line(entry["scope"], entry["file"], found["key"]),
        path=Scope(home, entry["scope"]).file(entry["file"]),
        snippet=text,
        score=score,
        highlights=highlights,
    )
