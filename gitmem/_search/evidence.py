"""The one score by which a passage is recalled, from its own evidence alone.

Its unit is roughly one rare word. `bench/moments.py` measures it, and docs/measurements.md says
how the constants were chosen. Hooks run this on every turn, so it imports little.
"""

import math
from itertools import pairwise
from typing import NamedTuple

from gitmem._search import analysis
from gitmem._search.analysis import JOINED, PAIR, PIECE, WORD, Token
from gitmem._search.corpus import Corpus, Group
from gitmem._search.documents import CONTEXT, CUE, Indexed, undiluted
from gitmem._search.vocabulary import everyday_stems, stop_words_among, without_unspaced_stop_words

ENOUGH = 1.55
"""The score that a passage needs."""

_KIND_WEIGHTS = {WORD: 1.0, PIECE: 0.35, JOINED: 0.6, PAIR: 0.6}
"""A compound and its pieces together weigh about as much as a word and a half."""
_EVERYDAY = 0.4
_IN_A_ROW = 1.0
_IDENTIFIER = 0.65
_LENGTH_EFFECT = 0.2
_CUE_COVERED, _COVERED_BY_CUES, _COVERED = 0.7, 0.3, 0.4
_NAMED = 1.17
_CHANCE = 0.045
_SMALLEST_CORPUS = 100
"""In fewer passages than this every word is rare, and their number says nothing."""
_LONGEST_TEXT = 3000


class Score(NamedTuple):
    """What speaks for giving a passage."""

    passage: Indexed
    shared: list[str]
    """What the request has in common with it, as the request spells that."""
    words: float
    """What that weighs. Rare words weigh most, and a long text shares more of them by chance."""
    fit: float
    """How wholly it and the request are about each other."""
    chance: float
    """What is taken off, since the more passages there are, the more match by accident."""
    meaning: float = 0.0

    @property
    def total(self) -> float:
        return self.words + self.fit + self.meaning - self.chance

    @property
    def suffices(self) -> bool:
        return self.total >= ENOUGH


def rarity(corpus: Corpus, count: int) -> float:
    """From 0 for what all passages hold, to 1 for what one or none does."""
    return 1 - math.log(count or 1) / math.log(max(corpus.size, _SMALLEST_CORPUS))


def chance(corpus: Corpus) -> float:
    return _CHANCE * math.log(max(corpus.size / _SMALLEST_CORPUS, 1))


def is_rare_enough(corpus: Corpus, count: int) -> bool:
    """Whether a name that so many passages hold can bring any of them."""
    return count > 0 and rarity(corpus, count) + _NAMED - chance(corpus) >= ENOUGH


def of_name(corpus: Corpus, passage: Indexed, name: str, count: int, prominence: float) -> Score:
    """For a file or a command, which is one word that `count` passages hold."""
    words = rarity(corpus, count) * undiluted(passage.length)
    return Score(passage, [name], words, _NAMED * prominence, chance(corpus))


class Request:
    """A prompt or an error, with a weight for each of its terms."""

    def __init__(self, corpus: Corpus, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            text = f"{text[: _LONGEST_TEXT // 2]} {text[-_LONGEST_TEXT // 2 :]}"
        self._corpus = corpus
        self._spellings: dict[str, str] = {}
        self._weights: dict[str, float] = {}
        """Of the terms that some passage has."""
        self._identifiers: dict[str, float] = {}
        self._total = 0.0
        found = analysis.tokens(text)
        for term, kind, start, end in _telling(text, found):
            count = corpus.frequency(term, CUE + term)
            is_known = bool(count or corpus.frequency(CONTEXT + term))
            weight = rarity(corpus, count) * _plain_weight(term, kind)
            # A new compound has its pieces to count for it, and a new number is no topic.
            self._total += weight if is_known or (kind != JOINED and term.isalpha()) else 0
            if is_known:
                self._weights[term], self._spellings[term] = weight, text[start:end]
                if _is_identifier(text[start:end], kind):
                    self._identifiers[term] = rarity(corpus, count)
        self._pairs = _pairs_of_words(text, found)

    def groups(self) -> list[Group]:
        """For the index, which picks the passages that are worth scoring."""
        return [{t: w, CONTEXT + t: w, CUE + t: 1.5 * w} for t, w in self._weights.items()]

    def score(self, passage: Indexed) -> Score:
        weights, held = self._weights, passage.terms.split()
        cues = [_Cue(phrase) for phrase in passage.cues if self._shares_a_term(phrase)]
        cued = {term for cue in cues for term in cue.weights if term in weights}
        own = set(held)
        shared = {t: w for t, w in weights.items() if t in own or t in cued or CONTEXT + t in own}
        if not shared:
            return Score(passage, [], 0, 0, chance(self._corpus))

        pairs = self._pairs.intersection(pairwise(held[: passage.length]))
        pairs.update(pair for cue in cues for pair in self._pairs & cue.pairs)
        in_a_row = sum(min(shared.get(a, 0), shared.get(b, 0)) for a, b in pairs)
        identifier = max(self._identifiers.get(term, 0) for term in shared)
        words = sum(shared.values()) + _IN_A_ROW * in_a_row + _IDENTIFIER * identifier
        words *= undiluted(passage.length) / (1 + self._total) ** _LENGTH_EFFECT

        best_cue = max((cue.share_in(weights) for cue in cues), default=0)
        fit = _CUE_COVERED * best_cue**2
        fit += _COVERED_BY_CUES * _share(sum(map(weights.__getitem__, cued)), weights) ** 2
        fit += _COVERED * (sum(shared.values()) / (self._total or 1)) ** 2
        spelled = [self._spellings[term] for term in sorted(shared, key=lambda t: -shared[t])]
        return Score(passage, spelled, words, fit, chance(self._corpus))

    def _shares_a_term(self, text: str) -> bool:
        return not self._weights.keys().isdisjoint("".join(analysis.terms(text)).split())


class _Cue:
    """One phrase. Its words are not weighed by their rarity: all of them were chosen."""

    def __init__(self, phrase: str) -> None:
        found = analysis.tokens(phrase)
        self.weights = {t: _plain_weight(t, kind) for t, kind, _, _ in _telling(phrase, found)}
        self.pairs = _pairs_of_words(phrase, found)

    def share_in(self, terms: dict[str, float]) -> float:
        return _share(sum(w for term, w in self.weights.items() if term in terms), self.weights)


def _share(weight: float, weights: dict[str, float]) -> float:
    return weight / (sum(weights.values()) or 1)


def _telling(text: str, found: list[Token]) -> list[Token]:
    """The first token of each term that says what a text is about."""
    tokens = [each for each in found if each[1] in _KIND_WEIGHTS]
    said = without_unspaced_stop_words(text)
    spellings = [said[start:end].lower() for _, _, start, end in tokens]
    stop_words = stop_words_among(spellings)
    first: dict[str, Token] = {}
    for token, spelling in zip(tokens, spellings, strict=True):
        term, kind, start, end = token
        # A port is a word of its own, though it is written against its host.
        is_port = term.isdigit() and len(term) > 3 and text[start - 1 : start] == ":"
        if spelling not in stop_words and len(term) > 1:
            first.setdefault(term, (term, WORD if is_port else kind, start, end))
    return list(first.values())


def _plain_weight(term: str, kind: str) -> float:
    return min(_KIND_WEIGHTS[kind], _EVERYDAY if term in everyday_stems() else 1)


def _pairs_of_words(text: str, found: list[Token]) -> set[tuple[str, str]]:
    """Terms that follow each other, but not the pieces of one compound, such as `GitHub`."""
    spelled = (each for each in found if each[1] in analysis.IN_SEQUENCE)
    return {
        (first[0], second[0])
        for first, second in pairwise(spelled)
        if any(map(str.isspace, text[first[3] : second[2]]))
    }


def _is_identifier(spelling: str, kind: str) -> bool:
    """Whether it is a name in code, such as `plan_waves`, `PriorityQueue` or `ECONNRESET`."""
    if kind == JOINED:
        return "_" in spelling.strip("_") or spelling.isalnum() or "/" in spelling
    is_code = spelling.isupper() and (len(spelling) > 6 or not spelling.isalpha())
    return kind == WORD and len(spelling) > 3 and is_code
