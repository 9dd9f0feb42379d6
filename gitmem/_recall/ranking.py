"""Scores an entry from its own content and the weights of a query's terms."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

_SATURATION = 1.2
_LENGTH_EFFECT = 0.4
_USUAL_LENGTH = 16
"""BM25's average length, fixed so that the index can hold each entry's prior."""
_NEARNESS = 0.3
_NEAR = 3


def prior(entry: dict[str, Any], length: int) -> float:
    """What an entry scores for one occurrence of a term of weight 1."""
    return _standing(entry) * _occurrences(1, min(length, 8 * _USUAL_LENGTH))


def score(
    entry: dict[str, Any], terms: list[str], length: int, groups: dict[str, dict[str, float]]
) -> float:
    """BM25, plus a bonus where neighbours in the query are near in the entry.

    `terms` begins with the entry's `length` words in order.
    """
    places: dict[str, list[int]] = {}
    for place, term in enumerate(terms):
        places.setdefault(term, []).append(place)
    total = 0.0
    matched = []
    for group in groups.values():
        options = [
            (weight * _occurrences(len(places[term]), length), term)
            for term, weight in group.items()
            if term in places
        ]
        if options:
            value, term = max(options)
            total += value
            if words := {place for place in places[term] if place < length}:
                matched.append((value, words))
    for (first, here), (second, there) in pairwise(matched):
        for gap in range(1, _NEAR + 1):
            if any(place + gap in there for place in here):
                total += _NEARNESS * min(first, second) / gap**0.5
                break
    return total * _standing(entry)


def _occurrences(count: int, length: int) -> float:
    dilution = 1 - _LENGTH_EFFECT + _LENGTH_EFFECT * length / _USUAL_LENGTH
    return count * (_SATURATION + 1) / (count + _SATURATION * dilution)


def _standing(entry: dict[str, Any]) -> float:
    """From 0.86 to 1.21: enough to order like matches, too little to bury a better one."""
    importance, confidence = _share(entry["importance"], 0.5), _share(entry["confidence"], 0.9)
    pin = 0.1 if entry["pinned"] else 0.0
    return 1 + 0.2 * (importance - 0.5) + 0.05 * (confidence - 0.9) + pin


def _share(value: float | None, usual: float) -> float:
    return value if value is not None and 0 <= value <= 1 else usual
