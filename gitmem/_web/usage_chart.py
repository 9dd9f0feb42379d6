"""The chart of tokens by day. Positions are percentages, so that it fits any width."""

from collections import Counter
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from gitmem._web.chart import round_up

_SERIES = ("agents", "checkpoint", "dream", "learn", "distill", "profile")
"""From the bottom up. Each has its colour, and any other writer is drawn as `other`."""
_LABELS = {"agents": "given to agents (estimate)"}
_MOST_DAILY_BARS = 100
_MOST_DAYS = 400
_FILL = 0.76
"""The share of its slot that a bar takes."""
_WIDEST = 8.0


class Piece(NamedTuple):
    series: str
    y: float
    height: float


class Bar(NamedTuple):
    x: float
    pieces: Sequence[Piece]
    title: str


class Chart(NamedTuple):
    unit: str
    total: int
    width: float
    bars: Sequence[Bar]
    levels: Sequence[tuple[float, str]]
    moments: Sequence[tuple[float, str]]
    legend: Sequence[tuple[str, str]]


def draw(days: Mapping[date, Mapping[str, int]], first: date, last: date) -> Chart | None:
    """A long period has a bar for each week, of which the last ends today."""
    first = min(max(first, last - timedelta(_MOST_DAYS)), last)
    length = (last - first).days + 1
    step = 1 if length <= _MOST_DAILY_BARS else 7
    starts = [last - timedelta(back + step - 1) for back in reversed(range(0, length, step))]
    sums = [_summed(days, start, step) for start in starts]
    totals = sum(sums, Counter[str]())
    if not totals:
        return None
    top = round_up(max(each.total() for each in sums))
    slot = 100 / len(starts)
    width = min(slot * _FILL, _WIDEST)
    prefix = "Week from " if step > 1 else ""
    bars = [
        Bar(
            x=round(slot * (index + 0.5) - width / 2, 2),
            pieces=_stacked(tokens, top),
            title=f"{prefix}{_day(start)}: {_listed(tokens)}",
        )
        for index, (start, tokens) in enumerate(zip(starts, sums, strict=True))
        if tokens
    ]
    ticks = sorted({0, len(starts) // 2, len(starts) - 1})
    year = "" if step == 1 else " %Y"
    return Chart(
        unit="day" if step == 1 else "week",
        total=totals.total(),
        width=round(width, 2),
        bars=bars,
        levels=[(100 - 100 * level / top, _short(level)) for level in (0, top // 2, top)],
        moments=[(round(slot * (n + 0.5), 2), _day(starts[n], year)) for n in ticks],
        legend=[(name, _LABELS.get(name, name)) for name in _in_order(totals)],
    )


def _summed(days: Mapping[date, Mapping[str, int]], start: date, length: int) -> Counter[str]:
    found = Counter[str]()
    for offset in range(length):
        for writer, tokens in days.get(start + timedelta(offset), {}).items():
            found[writer if writer in _SERIES else "other"] += tokens
    return +found


def _in_order(tokens: Counter[str]) -> list[str]:
    return [name for name in (*_SERIES, "other") if tokens[name]]


def _stacked(tokens: Counter[str], top: int) -> list[Piece]:
    pieces, y = [], 100.0
    for name in _in_order(tokens):
        height = 100 * tokens[name] / top
        y -= height
        pieces.append(Piece(name, round(y, 2), round(height, 2)))
    return pieces


def _listed(tokens: Counter[str]) -> str:
    return ", ".join(f"{tokens[name]:,} {_LABELS.get(name, name)}" for name in _in_order(tokens))


def _day(day: date, year: str = "") -> str:
    return f"{day.day} {day:%b{year}}"


def _short(number: int) -> str:
    for size, letter in ((10**9, "G"), (10**6, "M"), (10**3, "k")):
        if number >= size:
            return f"{number / size:g}{letter}"
    return str(number)
