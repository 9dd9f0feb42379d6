"""How alike two texts are, and which of many are worth comparing."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

# Scripts written without spaces, and Hangul with its particles, count letter by letter.
_WORD = r"[\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]|[^\W_\u0e00-\u0eff\u3040-\u9fff\uac00-\ud7af]+"
"""Its wide ranges are slow to compile, so that waits until it is used."""
_COMMON = frozenset([
    "a", "about", "after", "all", "also", "an", "and", "any", "are", "as", "at", "be", "been",
    "before", "but", "by", "can", "do", "does", "each", "for", "from", "has", "have", "if", "in",
    "into", "is", "it", "its", "may", "must", "of", "on", "or", "our", "should", "so", "than",
    "that", "the", "their", "then", "there", "these", "they", "this", "to", "was", "we", "were",
    "when", "which", "will", "with", "you", "your",
])  # fmt: skip
_FEW = 40
_CLUES = 8


def words(text: str) -> frozenset[str]:
    return frozenset(re.findall(_WORD, text.casefold())) or frozenset(text.split())


def is_common(word: str) -> bool:
    return word in _COMMON


def telling_words(text: str) -> frozenset[str]:
    """Without those that any two English sentences share."""
    found = words(text)
    return found - _COMMON or found


def score(first: frozenset[str], second: frozenset[str]) -> float:
    """From 0 to 1. A text that only grew or shrank scores well, however much it did."""
    shared = len(first & second)
    if not shared:
        return 0.0
    shorter = min(len(first), len(second))
    alike = 2 * shared / (len(first) + len(second))
    return max(alike, 0.6) if shared == shorter >= 3 else alike


def candidates(
    old: Sequence[frozenset[str]], new: Sequence[frozenset[str]]
) -> Iterator[tuple[int, int]]:
    """Pairs of indexes that share a rare word: all that could be alike, in linear time."""
    holders: defaultdict[str, list[int]] = defaultdict(list)
    for index, text in enumerate(old):
        for word in text:
            holders[word].append(index)
    for index, text in enumerate(new):
        clues = sorted((len(holders[word]), word) for word in text if word in holders)
        found: set[int] = set()
        for count, word in clues[:_CLUES]:
            if count <= _FEW:
                found.update(holders[word])
        if not found and clues:
            # Every word is common, so try those at about the same height in the list.
            middle = index * len(old) // len(new)
            found.update(range(max(0, middle - _FEW // 2), min(len(old), middle + _FEW // 2)))
        for other in found:
            yield other, index
