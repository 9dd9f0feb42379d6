"""A sentence as a row of letters, one for each term, so that one pattern fits many languages.

"Never run `a` or `b` on main" is `NRCJCQx`. `C` is code, and `x` a word that no vocabulary has.
"""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from gitmem._entries.languages import LANGUAGES, Commands

_LETTERS = Commands(
    limits="Q",
    bans="N",
    contrasts="n",
    running="R",
    using="U",
    editing="E",
    joiners="J",
    reasons="Y",
    fillers="",
    before="B",
    without="W",
    together="w",
    own_files="T",
    elsewhere="Z",
)
_TOKEN = (
    r"`[^`]+`|[\u3005\u3040-\u9fff\uac00-\ud7af]"
    r"|[^\W\u3005\u3040-\u9fff\uac00-\ud7af]+(?:[-'./][^\W\u3005\u3040-\u9fff\uac00-\ud7af]+)*"
    r"""|\s-+\s|[.!;:,?()"“/—–。！；：，、？\n]"""
)
_MARKS = {**dict.fromkeys(".!;:-—–。！；：\n", "."), **dict.fromkeys(",()，、", ","), "/": "J"}
_LONGEST_TERM = 8


class Phrase(NamedTuple):
    letters: str
    terms: tuple[str, ...]
    """What each letter stands for. Code is without its backticks."""

    def part(self, start: int, end: int | None = None) -> "Phrase":
        return Phrase(self.letters[start:end], self.terms[start:end])

    def code(self, start: int = 0, end: int | None = None) -> list[str]:
        pairs = zip(self.letters[start:end], self.terms[start:end], strict=True)
        return [term for letter, term in pairs if letter == "C"]

    def split(self, pattern: str) -> list["Phrase"]:
        found, start = [], 0
        for gap in re.finditer(pattern, self.letters):
            found.append(self.part(start, gap.start()))
            start = gap.end()
        return [each for each in (*found, self.part(start)) if each.letters]


def sentences(text: str) -> list[Phrase]:
    text = unicodedata.normalize("NFC", text).replace("’", "'")
    pairs = list(_lettered(re.findall(_TOKEN, text)))
    whole = Phrase("".join(letter for letter, _ in pairs), tuple(term for _, term in pairs))
    return whole.split(r"\.")


def _lettered(tokens: list[str]) -> Iterator[tuple[str, str]]:
    words = [token.replace("İ", "i").lower().strip("_") for token in tokens]
    at = 0
    while at < len(tokens):
        token, size = tokens[at], 1
        if token[0] == "`":
            yield "C", " ".join(token.strip("`").split())
        elif mark := _MARKS.get((token.strip() or token)[0]):
            # In "Never run: `x`", the sentence goes on.
            neighbours = [each[0] == "`" for each in tokens[max(at - 1, 0) : at + 2 : 2]]
            if token not in ":：" or neighbours != [False, True]:
                yield mark, token
        else:
            letters, size = _longest_term(words[at : at + _LONGEST_TERM])
            yield from ((letter, token) for letter in letters)
        at += size


def _longest_term(words: list[str]) -> tuple[str, int]:
    for term, letters in _terms().get(words[0], ()):
        if words[: len(term)] == term:
            return letters, len(term)
    return "x", 1


@cache
def _terms() -> dict[str, list[tuple[list[str], str]]]:
    """By their first word, longest first. One that is of two sorts has both letters."""
    letters: dict[str, dict[str, None]] = {}
    for language in LANGUAGES:
        for letter, terms in zip(_LETTERS, language.commands, strict=True):
            for term in terms.split():
                letters.setdefault(term, {})[letter] = None
    found: dict[str, list[tuple[list[str], str]]] = {}
    for term in sorted(letters, key=len, reverse=True):
        words = list(term.replace("_", "")) if term >= "\u3005" else term.split("_")
        found.setdefault(words[0], []).append((words, "".join(letters[term])))
    return found
