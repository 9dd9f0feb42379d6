"""The chart of memory's size. Positions are percentages, so that it fits any width."""

from collections.abc import Sequence
from datetime import datetime
from typing import NamedTuple

from gitmem._browse.records import Point, Timeline

_HOUR = 3600
_LATEST = 32_503_680_000
"""A remote's clock can say anything. This is the year 3000."""


class Dot(NamedTuple):
    x: float
    y: float
    point: Point


class Chart(NamedTuple):
    line: str
    dreams: Sequence[Dot]
    levels: Sequence[tuple[float, int]]
    moments: Sequence[tuple[float, str]]
    first: int


def draw(timeline: Timeline) -> Chart | None:
    by_rev = {point.revision.rev: point for point in (*timeline.sizes, *timeline.dreams)}
    points = sorted(by_rev.values(), key=lambda point: point.clock)
    if len(points) < 2:
        return None
    start, span = points[0].clock, points[-1].clock - points[0].clock
    top = round_up(max(max(point.entries, point.entries - point.step) for point in points))

    def height(entries: int) -> float:
        return round(100 - 100 * entries / top, 2)

    # Within one hour, revisions would crowd into a few columns, so they are spaced evenly.
    shares = [
        (point.clock - start) / span if span >= _HOUR else index / (len(points) - 1)
        for index, point in enumerate(points)
    ]
    dots = [
        Dot(round(97 * share, 2), height(point.entries), point)
        for share, point in zip(shares, points, strict=True)
    ]
    steps = (f"L{d.x} {height(d.point.entries - d.point.step)}V{d.y}" for d in dots[1:])
    marked = {point.revision.rev for point in timeline.dreams}
    ticks = (0, 0.5, 1) if span >= _HOUR else (0, 1)
    return Chart(
        line=f"M0 {dots[0].y}{''.join(steps)}H100",
        dreams=[dot for dot in dots if dot.point.revision.rev in marked],
        levels=[(height(level), level) for level in (0, top // 2, top)],
        moments=[(97 * share, _moment(start + span * share, span)) for share in ticks],
        first=points[0].entries,
    )


def round_up(most: int) -> int:
    """A round number above it, whose half is round too."""
    step: int = max(10 ** (len(str(most)) - 1), 2)
    step = step // 5 if step >= 100 and most < 3 * step else step
    return (most // step + 1) * step


def _moment(seconds: float, span: float) -> str:
    then = datetime.fromtimestamp(min(seconds, _LATEST))
    if span < 72 * _HOUR:
        return f"{then:%a %H:%M}"
    return f"{then.day} {then:%b %Y}" if span > 300 * 24 * _HOUR else f"{then.day} {then:%b}"
