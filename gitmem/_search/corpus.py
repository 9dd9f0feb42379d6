"""The passages that one search covers.

Every figure here counts live passages of the searched scopes alone, so neither the index's
history nor what else it holds can change a result.
"""

from __future__ import annotations

from itertools import islice
from typing import TYPE_CHECKING

from tantivy import DocAddress, Occur, Query, Searcher

from gitmem import _entries
from gitmem._search import documents
from gitmem._search.documents import CONTEXT, CUE, SCHEMA, Indexed, any_term, term

if TYPE_CHECKING:
    from collections.abc import Iterable, Iterator

    from gitmem._entries.passages import Passage

Group = dict[str, float]
"""The terms that match one term of a query, with their weights."""


class Corpus:
    """Some scopes' passages, less the entries that have lapsed on `day`, if one is given."""

    def __init__(
        self, searcher: Searcher, scopes: list[str], day: str | None, *, is_unasked: bool = False
    ) -> None:
        """For a reader who `is_unasked`, it also lacks the passages that wait to be asked for."""
        self.scopes = scopes
        self._searcher = searcher
        self._listings: dict[str, str] = {}
        self._filters = self._outside(scopes)
        if is_unasked:
            self._filters.append((Occur.MustNot, term("kind", documents.ON_REQUEST)))
        self.lapsed = self._lapsed_ids(day) if day else {}
        if out := [f"{scope} {id}" for scope, ids in self.lapsed.items() for id in ids]:
            self._filters.append((Occur.MustNot, any_term("id", out)))
        self.size = self._count(term("kind", "passage"))

    def frequency(self, *words: str) -> int:
        """How many passages hold a term, or any of several."""
        known = [word for word in words if self._searcher.doc_freq("terms", word)]
        if not known:
            return 0
        return self._count(any_term("terms", known) if known[1:] else term("terms", known[0]))

    def completions(self, prefix: str) -> list[str]:
        """Longer terms, shortest first. Some may be of no passage here: ask `frequency`."""
        found = [word for word, _ in self._searcher.terms_with_prefix("terms", prefix)]
        return sorted((word for word in found if word != prefix), key=lambda w: (len(w), w))

    def has_phrase(self, words: list[str]) -> bool:
        return bool(self._count(_phrase(words)))

    def count_naming(self, words: list[str]) -> int:
        """How many passages hold these terms in a row, or in their cues."""
        return self._count(_naming(words))

    def naming(self, words: list[str], most: int) -> list[Indexed]:
        """Those passages. Of more than `most`, the rules, those on that topic and the brief."""
        holding, in_cues = _naming(words), _all_of(CUE + word for word in words)
        on_topic = _all_of(CONTEXT + word for word in words[:2])
        signs = (holding, in_cues, on_topic, term("kind", documents.RULE))
        scored = [(Occur.Should, Query.const_score_query(each, 1.0)) for each in signs]
        found = self._best(Query.boolean_query(scored), [holding], most, by_length=True)
        return self._passages(found)

    def holding(self, scope: str, file: str, id: str) -> Indexed | None:
        """The passage of an entry of that file, unless the search does not cover it."""
        found = self._all(term("file", documents.file_key(scope, file)), self.size or 1)
        passages = self._passages(found)
        own = (each for each in passages if id in each.ids)
        led = (each for each in passages if any(part[0] == id for part in each.values[4]))
        return next(own, None) or next(led, None)

    def globs(self) -> list[str]:
        """Those that passages apply to. Some may be of no passage here."""
        return [glob for glob, _ in self._searcher.terms_with_prefix("glob", "")]

    def with_globs(self, globs: list[str]) -> list[Indexed]:
        return self._passages(self._all(any_term("glob", globs), self.size or 1))

    def candidates(
        self,
        groups: Iterable[Group],
        count: int,
        phrases: Iterable[list[str]] = (),
        type: str | None = None,
        file: str | None = None,
        *,
        by_length: bool = True,
    ) -> list[Indexed]:
        """At least the `count` best passages, by each group's best term and the passage's prior."""
        required = [_phrase(words) for words in phrases]
        if type:
            required.append(term("type", type.casefold()))
        if file:
            required.append(term("file", file))
        return self._passages(self._best(_sum("terms", groups), required, count, by_length))

    def best_files(self, groups: Iterable[Group], count: int) -> list[str]:
        """The keys of the files that hold the most of these terms."""
        found = self._best(_sum("file_terms", groups), [], count, by_length=True)
        return [documents.stored(self._searcher, at)[0] for at in found]

    def file_terms(self, file: str) -> tuple[str, str, str, int]:
        """The terms of a file's name, of its title and description, and of its body; its length."""
        _, name, about, body, length = documents.stored_under(self._searcher, CONTEXT + file)
        return name, about, body, length

    def first_of(self, keys: Iterator[str], type: str | None, count: int) -> list[Indexed]:
        """The first `count` of these passages that the search covers."""
        found: list[Indexed] = []
        while len(found) < count and (batch := list(islice(keys, count))):
            query = any_term("key", batch)
            query = query.and_must_match(term("type", type.casefold())) if type else query
            stored = self._passages(self._all(query, len(batch)))
            found += sorted(stored, key=lambda each: batch.index(each.key))
        return found[:count]

    def opening(self, scope: str, file: str) -> Indexed | None:
        """The first passage of a file that the search covers."""
        keys = (item.partition(":")[0] for item in self._listing(scope, file).split())
        return next(iter(self.first_of(keys, None, 1)), None)

    def keys(self, scope: str) -> list[str]:
        """The key of every passage of a scope, in force or not."""
        files = documents.stored_under(self._searcher, scope)["files"]
        return sorted(
            key for file in files for key in documents.keys_in(self._listing(scope, file))
        )

    def text(self, key: str) -> str:
        """What a passage means: the cues of its entries, and their text."""
        passage = Indexed(documents.stored_under(self._searcher, key))
        cues = "; ".join(passage.own_cues)
        return f"{cues}. {passage.text}" if cues else passage.text

    def passage(self, indexed: Indexed) -> Passage:
        line = documents.line_in(self._listing(indexed.scope, indexed.file), indexed.key)
        return _entries.passages.Passage.from_json(indexed.values)._replace(line=line)

    def neighbours(self, indexed: Indexed, reach: int) -> list[tuple[int, str]]:
        """The distances and keys of the passages up to `reach` places before and after one."""
        return documents.around(self._listing(indexed.scope, indexed.file), indexed.key, reach)

    def _best(
        self, scored: Query, required: list[Query], count: int, by_length: bool
    ) -> list[DocAddress]:
        clauses = [(Occur.Must, Query.const_score_query(each, 0.0)) for each in required]
        query = Query.boolean_query([(Occur.Must, scored), *clauses, *self._filters])
        # Ties at the cut would be settled by position in the index, so all of them are taken.
        count = min(count, self.size) or 1
        limit, prior = count + 4, "prior" if by_length else "recall_prior"
        while True:
            hits = self._searcher.search(query, limit, False, weight_by_field=prior).hits
            if len(hits) < limit or hits[-1][0] < hits[count - 1][0]:
                break
            limit *= 2
        cut = hits[count - 1][0] if len(hits) >= count else 0.0
        return [at for score, at in hits if score >= cut]

    def _all(self, query: Query, most: int) -> list[DocAddress]:
        query = Query.boolean_query([(Occur.Must, query), *self._filters])
        return [at for _, at in self._searcher.search(query, most, False).hits]

    def _passages(self, addresses: list[DocAddress]) -> list[Indexed]:
        found = (Indexed(documents.stored(self._searcher, at)) for at in addresses)
        return [each for each in map(self._in_force, found) if each]

    def _in_force(self, indexed: Indexed) -> Indexed | None:
        """The index hides a passage of one entry. One of several is made anew without it."""
        out = self.lapsed.get(indexed.scope)
        if not out or out.isdisjoint(part[0] for part in indexed.values[3] + indexed.values[4]):
            return indexed
        if not (rest := _entries.passages.Passage.from_json(indexed.values).without(out)):
            return None
        terms, length = documents.passage_terms(rest)
        terms += "".join(f" {each}" for each in indexed.terms.split() if each[0] == CONTEXT)
        cues = documents.entry_cues(rest) + indexed.cues[len(indexed.own_cues) :]
        stored = [indexed.key, indexed.scope, terms, length, indexed.standing, list(rest), cues, ""]
        return Indexed(stored)

    def _listing(self, scope: str, file: str) -> str:
        name = documents.file_key(scope, file)
        if name not in self._listings:
            self._listings[name] = documents.stored_under(self._searcher, name) or ""
        return self._listings[name]

    def _count(self, query: Query) -> int:
        clauses = [(Occur.Must, query), *self._filters]
        return documents.count(self._searcher, Query.boolean_query(clauses))

    def _outside(self, scopes: list[str]) -> list[tuple[Occur, Query]]:
        """Name the wanted scopes or the others, whichever are fewer."""
        enough = 2 * len(scopes) + 1
        indexed = {name for name, _ in self._searcher.terms_with_prefix("owner", "", limit=enough)}
        others = indexed.difference(scopes)
        if len(others) > len(scopes):
            return [(Occur.Must, Query.const_score_query(any_term("owner", scopes), 0.0))]
        return [(Occur.MustNot, any_term("owner", others))] if others else []

    def _lapsed_ids(self, day: str) -> dict[str, set[str]]:
        found = {}
        for at in self._all(term("kind", "lifetimes"), len(self.scopes) or 1):
            scope, lifetimes, first_day, last_day, ids = documents.stored(self._searcher, at)
            if not first_day <= day <= last_day:
                ids = _entries.lifetimes.lapsed(lifetimes, day)
            found[scope] = set(ids)
        return found


def _sum(field: str, groups: Iterable[Group]) -> Query:
    return Query.boolean_query([(Occur.Should, _best_of(field, each)) for each in groups])


def _naming(words: list[str]) -> Query:
    in_cues = _all_of(CUE + word for word in words)
    return Query.boolean_query([(Occur.Should, _phrase(words)), (Occur.Should, in_cues)])


def _all_of(words: Iterable[str]) -> Query:
    return Query.boolean_query([(Occur.Must, term("terms", word)) for word in words])


def _best_of(field: str, group: Group) -> Query:
    # Multiples of 1/256 add up exactly in tantivy's 32-bit floats, in whatever order.
    return Query.disjunction_max_query(
        [
            Query.const_score_query(term(field, word), max(round(weight * 256), 1) / 256)
            for word, weight in group.items()
        ]
    )


def _phrase(words: list[str]) -> Query:
    if len(words) == 1:
        return term("terms", words[0])
    return Query.phrase_query(SCHEMA, "terms", list(words))
