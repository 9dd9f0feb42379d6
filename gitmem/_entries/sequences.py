"""Comparing and merging sequences: of entries, of lines and of words."""

import re
from bisect import bisect_left
from collections.abc import Hashable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from gitmem._entries.similarity import words

Item = TypeVar("Item", bound=Hashable)
_WORD = r"\s*+(?:[^\s.,;:!?\u3000-\u9fff]++(?:[.,;:!?]++[^\s.,;:!?]++)*+|\S)"
"""With the space before it. A version or a path is one word, and closing punctuation another."""
_OWNER = re.compile(r"#|.*:[*_ ]*$")
_NO_LINE = 1 << 30
"""The indentation of no text at all."""


def shared_ends(old: Sequence[object], new: Sequence[object]) -> tuple[int, int]:
    """How many items both begin with, and how many of the rest both end with."""
    head = tail = 0
    most = min(len(old), len(new))
    # Slices compare in C, so halving beats a loop over the items.
    step = 1 << most.bit_length()
    while step := step >> 1:
        if head + step <= most and old[head : head + step] == new[head : head + step]:
            head += step
    step = 1 << most.bit_length()
    while step := step >> 1:
        reach, end = -tail - step, -tail or None
        if head - reach <= most and old[reach:end] == new[reach:end]:
            tail += step
    return head, tail


def unmoved(base: Sequence[Item], side: Sequence[Item]) -> dict[Item, int]:
    """The most items that kept their order, each with its index in `base`."""
    index = {item: position for position, item in enumerate(base)}
    ends: list[int] = []
    previous: dict[int, int] = {}
    for position in (index[item] for item in side if item in index):
        length = bisect_left(ends, position)
        previous[position] = ends[length - 1] if length else -1
        ends[length : length + 1] = [position]
    kept, position = {}, ends[-1] if ends else -1
    while position >= 0:
        kept[base[position]] = position
        position = previous[position]
    return kept


class Hunk(NamedTuple):
    """What takes the place of `old[start:end]`."""

    start: int
    end: int
    new: Sequence[str]


def _differences(
    old: Sequence[Hashable], new: Sequence[Hashable], *, patience: bool = False
) -> Iterator[tuple[int, int, int, int]]:
    """The ranges of both that differ, by git's own algorithm."""
    from pygit2 import Patch  # noqa: PLC0415
    from pygit2.enums import DiffOption  # noqa: PLC0415

    numbers: dict[Hashable, int] = {}
    before, after = (
        b"".join([b"%d\n" % numbers.setdefault(item, len(numbers)) for item in side])
        for side in (old, new)
    )
    flag = DiffOption.PATIENCE if patience else DiffOption.NORMAL
    for hunk in Patch.create_from(before, after, flag=flag, context_lines=0).hunks:
        start, low = hunk.old_start - bool(hunk.old_lines), hunk.new_start - bool(hunk.new_lines)
        yield start, start + hunk.old_lines, low, low + hunk.new_lines


def aligned(old: Sequence[Hashable], new: Sequence[Hashable]) -> Iterator[tuple[int, int]]:
    """The indexes of equal items, in order. An item that repeats goes by its neighbours."""
    i = j = 0
    for start, end, _, high in [*_differences(old, new, patience=True), (len(old), 0, 0, 0)]:
        yield from ((i + n, j + n) for n in range(start - i))
        i, j = end, high


def _hunks(old: Sequence[str], new: Sequence[str]) -> list[Hunk]:
    return [Hunk(start, end, new[low:high]) for start, end, low, high in _differences(old, new)]


def _applied(old: Sequence[str], hunks: Sequence[Hunk]) -> list[str]:
    result: list[str] = []
    position = 0
    for start, end, new in hunks:
        result += [*old[position:start], *new]
        position = end
    return [*result, *old[position:]]


def _in_order(first: list[Hunk], second: list[Hunk]) -> Iterator[tuple[Hunk, bool]]:
    """Each hunk once, and whether the other side made the one before it."""
    last, last_side = None, None
    for hunk, side in sorted([(hunk, 0) for hunk in first] + [(hunk, 1) for hunk in second]):
        if hunk != last:
            yield hunk, last_side not in (side, None)
        last, last_side = hunk, None if hunk == last else side


def merge_like_git(base: str, first: str, second: str) -> str | None:
    """Git's merge by lines; None if changes of the two sides touch."""
    lines = base.split("\n")
    taken: list[Hunk] = []
    for hunk, meets in _in_order(*(_hunks(lines, side.split("\n")) for side in (first, second))):
        if taken and taken[-1].end >= hunk.start:
            return None
        if meets and _changes_owner(lines, _last_change(lines, taken), hunk):
            return None
        taken.append(hunk)
    return "\n".join(_applied(lines, taken))


def _last_change(lines: Sequence[str], hunks: Sequence[Hunk]) -> Hunk:
    """The last hunks as one. Git cuts a change in pieces at each blank line that it can keep."""
    start, end, new = hunks[-1]
    for above in reversed(hunks[:-1]):
        between = lines[above.end : start]
        if "".join(between).strip():
            break
        start, new = above.start, [*above.new, *between, *new]
    return Hunk(start, end, new)


def _changes_owner(lines: Sequence[str], above: Hunk, below: Hunk) -> bool:
    """Whether only blank lines part new text from a change to the heading or lead-in over it."""
    if below.start < below.end or "".join(lines[above.end : below.start]).strip():
        return False
    if "".join(below.new).startswith("#"):
        return False
    old, new = lines[above.start : above.end], above.new
    if not below.new[-1].strip():
        # The text could as well stand above the blank lines, and git's choice is chance.
        return any(map(_OWNER.match, (*old, *new)))
    last = "\n".join(old).strip().rpartition("\n")[2]
    return bool(_OWNER.match(last)) and words(last).isdisjoint(words(" ".join(new)))


def merge_lines(base: str, first: str, second: str) -> str | None:
    """Combine changes to different lines of one entry. None if they clash."""
    lines = base.split("\n")
    sides = (
        [each for hunk in _hunks(lines, side.split("\n")) for each in _line_by_line(hunk)]
        for side in (first, second)
    )
    taken: list[Hunk] = []
    for hunk, meets in _in_order(*sides):
        last = taken[-1] if taken else Hunk(-1, -1, ())
        if hunk.start < last.end:
            return None
        if last[:2] == hunk[:2]:
            taken[-1] = hunk._replace(new=_both_added(last.new, hunk.new))
            continue
        if meets and hunk.start == last.end and _loses_parent(lines, last, hunk):
            return None
        taken.append(hunk)
    return "\n".join(_applied(lines, taken)).strip() or None


def _line_by_line(hunk: Hunk) -> list[Hunk]:
    if hunk.end - hunk.start != len(hunk.new):
        return [hunk]
    return [Hunk(n, n + 1, [line]) for n, line in enumerate(hunk.new, hunk.start)]


def _both_added(one: Sequence[str], other: Sequence[str]) -> Sequence[str]:
    """A line that the two merely share, such as `}`, is needed twice."""
    if is_within(one, other) or is_within(other, one):
        return max(one, other, key=len)
    # A child stays next to the item above.
    return [*other, *one] if _indent(other[:1]) > _indent(one[:1]) else [*one, *other]


def _loses_parent(lines: Sequence[str], above: Hunk, below: Hunk) -> bool:
    """Whether lines were added beneath an item that the other side took away."""
    parent = _indent(lines[above.start : above.end])
    return parent < _indent(below.new[:1]) < _NO_LINE and parent < _indent(above.new)


def _indent(lines: Sequence[str]) -> int:
    widths = (len(line) - len(line.lstrip()) for line in lines if line.strip())
    return min(widths, default=_NO_LINE)


def merge_words(base: str, first: str, second: str) -> str | None:
    """Combine changes to different words. None if they clash, or run into each other."""
    parts, *sides = (re.findall(_WORD, f" {text}") for text in (base, first, second))
    taken: list[Hunk] = []
    for hunk, meets in _in_order(*(_hunks(parts, side) for side in sides)):
        if taken and (taken[-1].end > hunk.start or taken[-1][:2] == hunk[:2]):
            return None
        if meets and taken[-1].end == hunk.start and taken[-1].new and hunk.new:
            is_prefix = taken[-1].end == 0
            if not is_prefix and hunk.start < len(parts):
                return None
        taken.append(hunk)
    return "".join(_applied(parts, taken)).strip() or None


def is_within(few: Sequence[object], many: Sequence[object]) -> bool:
    rest = iter(many)
    return all(item in rest for item in few)
