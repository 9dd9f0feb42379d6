"""Scores a passage from its own content, its neighbours', its file's and a query's weights."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import pairwise
from typing import TYPE_CHECKING

from gitmem._home import kinds
from gitmem._search import analysis
from gitmem._search.corpus import Corpus, Group
from gitmem._search.documents import CONTEXT, Indexed, file_key

if TYPE_CHECKING:
    from typing import Any

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4
_USUAL_LENGTH = 16
"""BM25's average length, fixed so that the index can hold each entry's prior."""
_NEARNESS = 0.3
_NEAR = 3
_BORROWED = 0.4
_PULL = 0.3
_LENDERS = 10
_NEIGHBOURS = 2
_REACH = {kinds.SESSION: 0.9, kinds.GLOBAL: 0.98}
"""What a project has settled outranks a session's working notes, and a general rule."""


_USUAL_FILE_LENGTH = 400
_FILE_LENGTH_EFFECT = 0.6
_IN_BODY, _IN_NAME, _IN_TITLE = 1.0, 0.7, 0.8
_WHOLE_NAME = 0.7
"""What is added for a query that has every word of a file's name."""
_REPEAT = 0.3
"""A file's evidence counts in full for its best passage, and by this much less for each next."""


def prior(standing: float, length: int) -> float:
    """What a passage scores for one occurrence of a term of weight 1."""
    return standing * _occurrences(1, min(length, 8 * _USUAL_LENGTH))


def file_prior(length: int) -> float:
    return _in_file(3, length) / 2


_OUT_OF_FORCE = 0.6


def standing(values: dict[str, Any], scope: str) -> float:
    """From 0.77 to 1.21: enough to order like matches, too little to bury a better one.

    Only an entry that is not in force gets less.
    """
    importance, confidence = values.get("importance", 0.5), values.get("confidence", 0.9)
    pin = 0.1 if values.get("pinned") else 0.0
    reach = _REACH.get(kinds.of(scope), 1.0)
    # A retired record has the words of the one that replaced it, and must not come before that.
    reach *= _OUT_OF_FORCE if "out_of_force" in values else 1
    return float(reach * (1 + 0.2 * (importance - 0.5) + 0.05 * (confidence - 0.9) + pin))


class Match:
    """One passage against a query: BM25, plus a bonus where the query's words are near."""

    def __init__(self, passage: Indexed, groups: dict[str, Group]) -> None:
        self.passage = passage
        self.values: dict[str, float] = {}
        """What each term of the query that it holds is worth."""
        length = passage.length
        # The terms begin with the passage's `length` words in order.
        places: dict[str, list[int]] = {}
        for place, term in enumerate(passage.terms.split()):
            places.setdefault(term, []).append(place)
        matched = []
        for asked, group in groups.items():
            options = [
                (weight * _occurrences(len(places[term]), length), term)
                for term, weight in group.items()
                if term in places
            ]
            if options:
                self.values[asked], term = max(options)
                if words := {place for place in places[term] if place < length}:
                    matched.append((self.values[asked], words))
        self.score = (sum(self.values.values()) + _nearness(matched)) * passage.standing

    def borrow(self, neighbours: Iterable[tuple[int, Match]]) -> None:
        """Count in part the words that it lacks and an entry some places away has.

        "It listens on 5433" is about the Postgres that the line above names. It gains no more
        than it had, so a word that every entry holds does not make it a hit.
        """
        best: dict[str, float] = {}
        for distance, other in neighbours:
            for term, value in other.values.items():
                if term not in self.values and not term.startswith("="):
                    best[term] = max(best.get(term, 0.0), value / distance**0.5)
        self.score += min(_BORROWED * sum(best.values()) * self.passage.standing, self.score)


def in_order(matches: Iterable[Match]) -> list[Match]:
    return sorted(matches, key=lambda m: (-round(m.score, 6), m.passage.ids[0], m.passage.key))


def with_files(ranked: list[Match], groups: dict[str, Group], corpus: Corpus) -> list[Match]:
    """Add what each passage's file says of the query: in its name, its title and its body.

    A passage counts as a file by itself where that is worth more. So a fact in a long list of
    unrelated ones is no worse off than one that has a file to itself.
    """
    files: dict[str, list[Match]] = {}
    for match in ranked:
        files.setdefault(file_key(match.passage.scope, match.passage.file), []).append(match)
    if len(files) < 2:
        return ranked
    plain = [{f" {t} ": w for t, w in g.items() if t[0] != CONTEXT} for g in groups.values()]
    for group, all_terms in zip(plain, groups.values(), strict=True):
        if not group:
            group.update({f" {term[1:]} ": weight for term, weight in all_terms.items()})
    for file, matches in files.items():
        name, about, body, length = corpus.file_terms(file)
        named = sum(
            max(w * (_IN_NAME * (t in name) + _IN_TITLE * (t in about)) for t, w in group.items())
            for group in plain
        )
        named *= 1 + _WHOLE_NAME * _share_of_name(matches[0].passage.file, plain) ** 2
        whole = _values(plain, body, length)
        for place, match in enumerate(matches):
            own = _values(plain, f" {match.passage.terms} ", _USUAL_FILE_LENGTH)
            more = named + _IN_BODY * sum(max(a - b, 0) for a, b in zip(whole, own, strict=True))
            match.score += (_IN_BODY * sum(own) + more * _REPEAT**place) * match.passage.standing
    return in_order(ranked)


def _share_of_name(file: str, groups: list[Group]) -> float:
    name = file.rpartition("/")[2].rpartition(".")[0]
    words = {f" {word} " for word in analysis.words(name)}
    return sum(any(word in group for group in groups) for word in words) / (len(words) or 1)


def _values(groups: list[Group], terms: str, length: int) -> list[float]:
    return [
        max(w * _in_file(terms.count(t), length) if t in terms else 0.0 for t, w in group.items())
        for group in groups
    ]


def _in_file(count: int, length: int) -> float:
    dilution = 1 - _FILE_LENGTH_EFFECT + _FILE_LENGTH_EFFECT * length / _USUAL_FILE_LENGTH
    return count * (_SATURATION + 1) / (count + _SATURATION * dilution)


def beside_the_best(ranked: list[Match], corpus: Corpus) -> dict[Match, list[tuple[int, Match]]]:
    """Each match that was written next to some of the best, with those and their distances."""
    by_key = {match.passage.key: match for match in ranked}
    found: dict[Match, list[tuple[int, Match]]] = {}
    for match in ranked[:_LENDERS]:
        for distance, key in corpus.neighbours(match.passage, _NEIGHBOURS):
            if (other := by_key.get(key)) and other.passage.headings == match.passage.headings:
                found.setdefault(other, []).append((distance, match))
    return found


def drawn_together(ranked: list[Match], corpus: Corpus) -> list[Match]:
    """Lift each match part of the way to a better one beside it, which it can never pass.

    Notes on one matter are written one after another, and a question often needs several.
    """
    gaps = {
        match: max((other.score - match.score) / distance**0.5 for distance, other in neighbours)
        for match, neighbours in beside_the_best(ranked, corpus).items()
    }
    for match, gap in gaps.items():
        match.score += _PULL * max(gap, 0.0)
    return in_order(ranked)


def _nearness(matched: list[tuple[float, set[int]]]) -> float:
    total = 0.0
    for (first, here), (second, there) in pairwise(matched):
        for gap in range(1, _NEAR + 1):
            if any(place + gap in there for place in here):
                total += _NEARNESS * min(first, second) / gap**0.5
                break
    return total


def _occurrences(count: int, length: int) -> float:
    dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _USUAL_LENGTH
    return count * (_SATURATION + 1) / (count + _SATURATION * dilution)
