"""Reads a query as words, and weighs the terms that may stand for each. Nothing here can fail."""

import math
from collections import Counter
from collections.abc import Iterator
from itertools import islice, zip_longest

from gitmem._search import analysis
from gitmem._search.analysis import EXACT, INNER, JOINED, LETTER, LONG, PAIR, PIECE, WORD, Token
from gitmem._search.corpus import Corpus
from gitmem._search.documents import CONTEXT, CUE
from gitmem._search.vocabulary import STOP_WORDS, stem

_KIND_WEIGHTS = {WORD: 1.0, PIECE: 0.6, JOINED: 0.8, EXACT: 0.6, PAIR: 1.0, LETTER: 0.5}
_IN_HEADING, _IN_CUES = 0.5, 1.0
_REPEATED, _IN_FIRST_LINE = 0.4, 2.0
"""A pasted report says what it is about in its first line, and in the words that it repeats."""
_SIMILAR = 0.6
_CODE = 1.25
"""In `HTTP 429` and `port 5433`, the number says more than the word, however rare that is."""
_SHORTEST_CODE = 3
_MOST_SIMILAR_TERMS = 6
_MOST_RESPELLED_WORDS = 8
_SHORTEST_PREFIX = 4
_SHORTEST_RESPELLED = 5
_SHORTEST_HASH = 7
_ENDINGS = [
    suffix[at:]
    for suffix in ("ing", "ed", "ies", "ation", "ization", "ment", "ness", "ity", "ly", "able")
    for at in range(1, len(suffix))
]
"""What is left to type of a word that was broken off inside its suffix."""
_MOST_TERMS = 3
"""A query with more words than this is a question, whatever they are."""
_MOST_BESIDE_A_PHRASE = 8
"""With more words than this outside them, quotes are a pasted text's own, and require nothing."""
_SHORTEST_INSIDE, _SHORTEST_BESIDE = 5, 6
"""Letters of a word found inside another, and before it there if it also stands by itself."""


class Question:
    """A query against one corpus."""

    def __init__(self, text: str, corpus: Corpus, is_unfinished: bool = False) -> None:
        self.text = text
        self.is_sentence = len(text.split()) > _MOST_TERMS
        self._corpus = corpus
        self._respellings_left = _MOST_RESPELLED_WORDS
        self._long_words: list[str] | None = None
        self.groups: dict[str, dict[str, float]] = {}
        """For each term of the query, in order: the terms that match it, with their weights."""
        pieces = text.replace("“", '"').replace("”", '"').split('"')
        is_pasted = len(" ".join(pieces[::2]).split()) > _MOST_BESIDE_A_PHRASE
        self.phrases = [] if is_pasted else list(filter(corpus.has_phrase, _quoted(pieces)))
        """Quoted words that a hit must hold. If no entry does, they count as plain words."""
        found = [token for token in analysis.tokens(text) if token[1] != INNER]
        telling = _telling(text, found)
        times = Counter(token[0] for token in telling)
        first_line_end = text.rstrip().find("\n", len(text) - len(text.lstrip()))
        for term, kind, start, end in telling:
            if count := times.pop(term, 0):
                is_open = is_unfinished and end == len(text)
                if group := self._group(term, kind, analysis.fold(text[start:end]), is_open):
                    stress = count**_REPEATED * (_IN_FIRST_LINE if start < first_line_end else 1)
                    self.groups[term] = {each: stress * weight for each, weight in group.items()}
        for words in self.phrases:
            if self.groups.keys().isdisjoint(words):
                self.groups.update({word: self._group(word, PIECE, word) for word in words})

    def file_groups(self) -> list[dict[str, float]]:
        """The groups for finding files, where a term of the name or title counts for more."""
        return [
            {term: weight * (4 if term[0] == CONTEXT else 1) for term, weight in group.items()}
            for group in self.groups.values()
        ]

    def is_prose(self, *, found: bool) -> bool:
        """Whether a model of English can add to what the words found.

        It cannot for a phrase or another script, and it blurs `E501` into `E502`.
        """
        if self.phrases or not analysis.is_latin(self.text):
            return False
        words = [word.strip("?!,.;'\"") for word in self.text.split()]
        plain = [w for w in words if w.isalpha() and (w.islower() or w.istitle() or not found)]
        return self.is_sentence or len(plain) >= (len(words) if found else 1)

    def _group(self, term: str, kind: str, word: str, is_open: bool = False) -> dict[str, float]:
        frequency = self._corpus.frequency
        shares = {term: 1.0, CONTEXT + term: _IN_HEADING, CUE + term: _IN_CUES}
        counts = {each: count for each in shares if (count := frequency(each))}
        if kind in (WORD, JOINED):
            counts.update(self._existing(self._longer_and_shorter(term, word)))
        if kind == WORD and len(word) >= _SHORTEST_INSIDE and word.isalpha():
            counts.update(self._existing(self._around(word, _SHORTEST_BESIDE if counts else 1)))
        if kind in (WORD, PIECE) and (is_open or not counts) and word.isalpha():
            counts.update(self._existing(self._begun(word, 2 if is_open else _SHORTEST_PREFIX)))
        if not counts and kind == WORD:
            counts.update(self._existing(self._respelled(word)))
        weight = _KIND_WEIGHTS[kind]
        if kind == WORD and len(term) >= _SHORTEST_CODE and not term.isalpha():
            weight *= _CODE
        # A rare stand-in must not outweigh the word that was asked for.
        least = counts.get(term, 0)
        return {
            each: weight
            * shares.get(each, _SIMILAR * (_IN_HEADING if each[0] == CONTEXT else 1))
            * self._idf(max(count, least))
            for each, count in counts.items()
        }

    def _existing(self, terms: Iterator[str]) -> dict[str, int]:
        counted = ((term, count) for term in terms if (count := self._corpus.frequency(term)))
        return dict(islice(counted, _MOST_SIMILAR_TERMS))

    def _longer_and_shorter(self, term: str, word: str) -> Iterator[str]:
        """`postgresql` for `postgres`, `3.11.4` for `3.11`, and a hash at any length."""
        if len(term) >= _SHORTEST_HASH and not term.strip("0123456789abcdef"):
            if not term.isdigit():
                yield from (term[:n] for n in range(len(term) - 1, _SHORTEST_HASH - 1, -1))
            yield from (each for each in self._corpus.completions(term) if not each.isdigit())
        elif term[0].isdigit() and "." in term:
            yield from self._corpus.completions(term + ".")
        elif term.isalpha() and len(term) >= _SHORTEST_PREFIX and word not in STOP_WORDS:
            yield from filter(str.isalpha, self._corpus.completions(term))

    def _around(self, word: str, shortest: int) -> Iterator[str]:
        """`Datenbankmigration` for `Migration`. A few letters before it, as `trans`, say little."""
        if self._long_words is None:
            self._long_words = [each[1:] for each in self._corpus.completions(LONG)]
        return (stem(each) for each in self._long_words if word in each[shortest:])

    def _begun(self, word: str, shortest: int) -> Iterator[str]:
        """The stems of words that begin so, which may be shorter: `stage` for `stagi`."""
        if len(word) >= shortest:
            stems = [stem(word + end) for end in _ENDINGS if len(word) >= _SHORTEST_PREFIX]
            for mark in ("", CONTEXT):
                yield from (mark + each for each in stems)
            longer = (self._corpus.completions(mark + word) for mark in ("", CONTEXT))
            yield from (each for pair in zip_longest(*longer) for each in pair if each)

    def _respelled(self, word: str) -> Iterator[str]:
        """The stems of every word that is one slip of the finger away."""
        if not (word.isalpha() and _SHORTEST_RESPELLED <= len(word) <= 30):
            return
        if not self._respellings_left:
            return
        self._respellings_left -= 1
        alphabet = {*"abcdefghijklmnopqrstuvwxyz", *word} if word.isascii() else set(word)
        variants = set()
        # The first letter is seldom the wrong one, and changing it makes other real words.
        for at in range(1, len(word) + 1):
            left, right = word[:at], word[at:]
            variants.add(left + right[1:])
            variants.add(left + right[1:2] + right[:1] + right[2:])
            variants.update(left + letter + right for letter in alphabet)
            variants.update(left + letter + right[1:] for letter in alphabet)
        yield from sorted({stem(variant) for variant in variants - STOP_WORDS})

    def _idf(self, count: int) -> float:
        return max(math.log(1 + (self._corpus.size - count + 0.5) / (count + 0.5)), 0.05)


def _quoted(pieces: list[str]) -> Iterator[list[str]]:
    for piece in pieces[1:-1:2]:
        if words := [t[0] for t in analysis.tokens(piece) if t[1] in analysis.IN_SEQUENCE]:
            yield words


def _telling(text: str, found: list[Token]) -> list[Token]:
    """The tokens that say what a query is about; all of them if none does."""

    def tells(token: Token) -> bool:
        _, kind, start, end = token
        if kind == LETTER:
            return _stands_alone(text, start, end)
        spelling = text[start:end]
        is_acronym = len(spelling) > 1 and spelling.isupper() and not text.isupper()
        return kind not in (WORD, PIECE) or is_acronym or spelling.lower() not in STOP_WORDS

    return [token for token in found if tells(token)] or found


def _stands_alone(text: str, start: int, end: int) -> bool:
    """Whether a letter is a word: with no neighbour, or a Han character between kana."""
    neighbours = [c for c in text[start - 1 : start] + text[end : end + 1] if c >= "\u0e01"]
    if _is_han(text[start]):
        return not any(map(_is_han, neighbours))
    return not any(map(str.isalpha, neighbours))


def _is_han(letter: str) -> bool:
    return "\u3400" <= letter <= "\u9fff" or letter >= "\U00020000"
