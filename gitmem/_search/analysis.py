"""Turns text into the terms that entries and queries are matched on.

Hooks use this on every turn, so it does without `re`.
"""

from __future__ import annotations

from collections.abc import Iterator
from itertools import pairwise
from operator import itemgetter
from unicodedata import combining, normalize

from gitmem._search.vocabulary import stem

Token = tuple[str, str, int, int]
"""A term, its kind, and the start and end of its source in the text."""

WORD = "word"
PIECE = "piece"  # one word of a compound: `user` in `getUserById`
LETTER = "letter"  # one character of a script that is matched inside words
JOINED = "joined"  # a compound without case or separators: `getuserbyid`
EXACT = "exact"  # a compound, flag or dotfile as it was spelled: `=getUserById`
PAIR = "pair"  # two neighbouring letters
INNER = "inner"  # `python` and `3.11` in `python3.11`
IN_SEQUENCE = (WORD, PIECE, LETTER)
"""The kinds that spell the text out once, in order. The others overlay them."""

LONG = "<"
"""Marks a word, unstemmed, that is long enough to be made of others, as `Datenbankmigration` is."""

_SHORTEST_COMPOUND = 12
_LONGEST_TERM = 128
_LONGEST_WORD = 2000
_MOST_KNOWN = 1 << 17
# Ranges of characters. Thai, Lao, Myanmar, Khmer, Hangul, kana and Han.
_UNSPACED = (
    "\u0e01-\u0eff \u1000-\u109f \u1100-\u11ff \u1780-\u17ff \u3005 \u3041-\u309a \u309d-\u309f "
    "\u30a1-\u30fa \u30fc-\u30ff \u3131-\u318e \u3400-\u9fff \uac00-\ud7a3 \uf900-\ufaff "
    "\uff66-\uff9f \U00020000-\U000323af"
)
# Accents and vowel signs, which `isalnum` leaves out.
_MARKS = (
    "\u0300-\u036f \u0591-\u05bd \u05c1-\u05c2 \u064b-\u065f \u0670 \u0900-\u0963 \u0966-\u0dff"
)
_SYMBOLS = "\u2600-\u27bf \U0001f300-\U0001faff"
# What composes with the letter before it: voicing marks, and Hangul vowels and finals.
_COMPOSING = "\u3099-\u309a \uff9e-\uff9f \u1160-\u11ff"
_PLAIN_LETTERS = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_CONTRACTIONS = ("s", "t", "d", "m", "re", "ve", "ll")
_AROUND_WORDS = str.maketrans(dict.fromkeys('"`*()[]{}<>,;!?|=$%&~^', " "))
_TIES = "-.:/\\@"
_IN_NAMES, _AROUND_NAMES, _IN_PATHS = (
    str.maketrans(each, " " * len(each)) for each in (_TIES + "_", _TIES, "/\\:")
)
_FIRST, _SECOND = itemgetter(0), itemgetter(1)


def tokens(text: str) -> list[Token]:
    found: list[Token] = []
    at = 0
    for word in text.split():
        at = text.index(word, at)
        found += [(term, kind, at + start, at + end) for term, kind, start, end in _tokens(word)]
        at += len(word)
    return found


def terms(text: str) -> tuple[str, str]:
    """The terms that spell a text out, and those that overlay them, each after a space.

    Indexing is mostly this, so each distinct word is analysed once.
    """
    if len(_known) > _MOST_KNOWN:
        _known.clear()
    pairs = list(map(_known.__getitem__, text.split()))
    return "".join(map(_FIRST, pairs)), "".join(map(_SECOND, pairs))


def words(text: str) -> list[str]:
    return terms(text)[0].split()


class _Terms(dict[str, tuple[str, str]]):
    """What `terms` gives for each word."""

    def __missing__(self, word: str) -> tuple[str, str]:
        is_short = word.isascii() and len(word) < _SHORTEST_COMPOUND
        if is_short and word.isalpha() and (word.islower() or word.istitle()):
            pair = " " + stem(word.lower()), ""
        elif word.isascii() and len(pieces := word.translate(_AROUND_WORDS).split()) != 1:
            pair = terms(" ".join(pieces))
        elif word.isascii() and (bare := pieces[0].rstrip(".:")) != word:
            pair = self[bare] if bare else ("", "")
        else:
            spelled = overlays = ""
            for term, kind, _, _ in _tokens(word):
                if kind in IN_SEQUENCE:
                    spelled += " " + term
                else:
                    overlays += " " + term
            pair = spelled, overlays
        self[word] = pair
        return pair


class _Classes(dict[int, str]):
    """For `str.translate`: `w` for a character of a word, `s` for a symbol such as an emoji, and
    `u` for one of a script without spaces."""

    def __missing__(self, code: int) -> str:
        char = chr(code)
        kinds = (("u", _UNSPACED), ("w", _MARKS), ("s", _SYMBOLS))
        listed = (kind for kind, ranges in kinds if _is_among(char, ranges))
        self[code] = kind = next(listed, "w" if char.isalnum() or char == "_" else " ")
        return kind


_known, _CLASSES = _Terms(), _Classes()


def _is_among(char: str, ranges: str) -> bool:
    return char >= "\u0300" and any(each[0] <= char <= each[-1] for each in ranges.split(" "))


def fold(word: str) -> str:
    """A word without its case and accents."""
    if word.isascii():
        return word.lower()[:_LONGEST_TERM]
    # Russian stems depend on й, which is a letter of its own.
    letters = normalize("NFKD", normalize("NFKD", word).casefold()).replace("и\u0306", "й")
    plain = "".join(c for c in letters if not combining(c) and not c.isspace())
    return plain.translate(_PLAIN_LETTERS)[:_LONGEST_TERM]


def is_in_word(character: str) -> bool:
    """Whether it is of the kind that words between spaces are made of."""
    return character.translate(_CLASSES) == "w"


def is_latin(text: str) -> bool:
    """Whether most of its letters are of the Latin alphabet."""
    letters = [c for c in text if c.isalpha()]
    return 2 * sum(c < "\u0250" for c in letters) > len(letters)


def _tokens(word: str) -> list[Token]:
    """The tokens of a text without spaces."""
    if word.isascii() and word.isalnum():
        return list(_chunk(word))
    if len(word) > _LONGEST_WORD:
        # The scan below takes time that grows with the square of a word's length.
        return [
            (term, kind, at + start, at + end)
            for at in range(0, len(word), _LONGEST_WORD)
            for term, kind, start, end in _tokens(word[at : at + _LONGEST_WORD])
        ]
    classes = word.translate(_CLASSES)
    if not classes.strip("w"):
        return list(_chunk(word))
    found: list[Token] = []
    at = 0
    while (start := len(word) - len(classes[at:].lstrip())) < len(word):
        kind = classes[start]
        at = start + 1 if kind == "s" else len(word) - len(classes[start:].lstrip(kind))
        if kind == "u":
            found += _letters(word, start, at)
            continue
        if kind == "w":
            start, at = _extent(word, classes, start, at)
        found += [(term, its, start + a, start + b) for term, its, a, b in _chunk(word[start:at])]
        if word[at : at + 1] in ("'", "’") and kind == "w":
            ending = classes[at + 1 : at + 4].partition(" ")[0]
            at += len(ending) + 1 if word[at + 1 : at + 1 + len(ending)] in _CONTRACTIONS else 0
    return found


def _extent(text: str, classes: str, start: int, end: int) -> tuple[int, int]:
    """Widen a word to those that punctuation ties to it, a flag's dashes, and the end of `C++`."""
    if start and text[start - 1] in "-.":
        for lead in ("--", "-", "."):
            before = start - len(lead) - 1
            is_apart = before == -1 or (
                before >= 0 and classes[before] != "w" and text[before] not in "-."
            )
            if is_apart and text.startswith(lead, before + 1):
                start = before + 1
                break
    while end < len(text) and text[end] in _TIES:
        after = end + (2 if text.startswith("::", end) else 1)
        if classes[after : after + 1] != "w":
            break
        end = len(text) - len(classes[after:].lstrip("w"))
    if text[end : end + 1] in ("+", "#") and text[end - 1].isascii() and text[end - 1].isalpha():
        is_sharp = text[end] == "#" and classes[end + 1 : end + 2] != "w"
        end += 2 if text.startswith("++", end) else is_sharp
    return start, end


def _letters(text: str, start: int, end: int) -> list[Token]:
    starts = [at for at in range(start, end) if at == start or not _is_among(text[at], _COMPOSING)]
    letters = [(normalize("NFKC", text[a:b]), LETTER, a, b) for a, b in pairwise([*starts, end])]
    return letters + [(a[0] + b[0], PAIR, a[2], b[3]) for a, b in pairwise(letters)]


def _chunk(text: str) -> tuple[Token, ...]:
    if text.isalpha() and (text.islower() or text.istitle()):
        word = fold(text)
        plain = ((stem(word), WORD, 0, len(text)),) if word else ()
        is_long = len(word) >= _SHORTEST_COMPOUND
        return (*plain, (LONG + word, INNER, 0, len(text))) if is_long else plain
    parts = [(word, a, b) for a, b in _parts(text) if (word := fold(text[a:b]))]
    kind = PIECE if len(parts) > 1 else WORD
    found: list[Token] = []
    for word, start, end in parts:
        if word[0] == "v" and word[1:2].isdigit() and "." in word:
            word = word[1:]
        found.append((stem(word), kind, start, end))
        if word[-1].isdigit() and len(name := word.rstrip("0123456789.")) > 2 and name.isalpha():
            found += [(stem(name), INNER, start, end), (word[len(name) :], INNER, start, end)]
    if len(parts) > 1 or (parts and text[0] in "-."):
        found += _compounds(text, parts)
    return tuple(found)


def _between(text: str, separators: dict[int, int]) -> list[tuple[int, int]]:
    spans, at = [], 0
    for piece in text.translate(separators).split(" "):
        if piece:
            spans.append((at, at + len(piece)))
        at += len(piece) + 1
    return spans


def _parts(text: str) -> list[tuple[int, int]]:
    """Split at punctuation and at the humps of camelCase. A dot between digits is no split."""
    spans: list[tuple[int, int]] = []
    for start, end in _between(text, _IN_NAMES):
        piece = text[start:end]
        if (
            spans
            and piece[0].isdecimal()
            and text[start - 1] == "."
            and text[start - 2].isdecimal()
        ):
            start = spans.pop()[0]
        if not (piece.islower() or piece.isupper()):
            for at in range(start + 1, end):
                if not text[at].isupper():
                    continue
                # `HTTPServer` has a hump before the S; `URLs` and `3F9a` have none.
                after = text[at + 1 : min(at + 3, end)]
                begins_word = after.isalpha() and after.islower() and after != "s"
                if text[at - 1].islower() or begins_word:
                    spans.append((start, at))
                    start = at
        spans.append((start, end))
    return spans


def _compounds(text: str, parts: list[tuple[str, int, int]]) -> Iterator[Token]:
    """The whole chunk, each segment of a path and each identifier, where it has several words."""
    spans = {(0, len(text))}
    if "/" in text or ":" in text or "\\" in text:
        spans.update(_between(text, _IN_PATHS))
    if "_" in text or not text.islower():
        spans.update(_between(text, _AROUND_NAMES))
    first = 0
    for start, end in sorted(spans):
        while first < len(parts) and parts[first][1] < start:
            first += 1
        is_flag = text[start] in "-."
        is_single = first + 1 >= len(parts) or parts[first + 1][2] > end
        if end - start > _LONGEST_TERM or (is_single and not is_flag):
            continue
        yield "=" + text[start:end], EXACT, start, end
        joined = "".join(
            [word for word, _, stop in parts[first : first + end - start] if stop <= end]
        )
        if not is_single and not joined.isdigit():
            yield stem(joined), JOINED, start, end
