"""Cuts the part of an entry that shows why it matched."""

from __future__ import annotations

from gitmem._recall import analysis

WIDTH = 200
_Match = tuple[int, int, str]


def snippet(text: str, weights: dict[str, float]) -> tuple[str, tuple[tuple[int, int], ...]]:
    """One line around the best cluster of matches, and the offsets of the matches in it."""
    text = " ".join(text.split())
    matches = sorted(
        (start, end, term) for term, _, start, end in analysis.tokens(text) if term in weights
    )
    start, end = _window(text, matches, weights)
    lead = "…" if start else ""
    shift = len(lead) - start
    spans: list[tuple[int, int]] = []
    for low, high, _ in matches:
        low, high = max(low, start) + shift, min(high, end) + shift
        if low >= high:
            continue
        if spans and low <= spans[-1][1]:
            spans[-1] = spans[-1][0], max(high, spans[-1][1])
        else:
            spans.append((low, high))
    return lead + text[start:end] + ("…" if end < len(text) else ""), tuple(spans)


def _window(text: str, matches: list[_Match], weights: dict[str, float]) -> tuple[int, int]:
    if len(text) <= WIDTH:
        return 0, len(text)
    low, high = _best_cluster(matches, weights)
    start = max(0, min((low + high - WIDTH) // 2, len(text) - WIDTH, low))
    end = start + WIDTH
    # Cut between words, where there is a space near by.
    if start and (space := text.find(" ", start - 1, min(low, start + 20))) >= 0:
        start = space + 1
    if end < len(text) and (space := text.rfind(" ", max(high, end - 20), end + 1)) >= 0:
        end = space
    return start, end


def _best_cluster(matches: list[_Match], weights: dict[str, float]) -> tuple[int, int]:
    """The first stretch that fits and whose distinct terms weigh the most."""
    best, span = 0.0, (0, 0)
    for first, (low, high, term) in enumerate(matches):
        seen = {term: weights[term]}
        for _, end, other in matches[first + 1 : first + 40]:
            if end - low > WIDTH:
                break
            if other not in seen:
                seen[other] = weights[other]
                high = max(high, end)
        if (total := sum(seen.values())) > best:
            best, span = total, (low, high)
    return span
