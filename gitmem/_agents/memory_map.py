"""The map of a scope: a line for each file that an agent was not given, folded to fit its room."""

from __future__ import annotations

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

_WIDTHS = [(each, max(each, 75)) for each in (900, 400, 240, 160, 120, 90, 75, 60, 45, 30, 0)]
_WIDTHS += [(0, 55), (0, 40), (0, 25)]
"""How much may be said of a file, down to nothing but its name, and how much of a folder."""
_DATE = re.compile(r"(?<!\d)(20\d\d)-?(0[1-9]|1[0-2])(?:-?([0-3]\d))?(?!\d)")
_PLAIN_WORDS = {"and", "are", "for", "from", "not", "the", "with"}


class Row(NamedTuple):
    path: str
    about: str
    files: int = 1
    """More than one for a folded folder, whose path ends in a slash."""


def size(text: str) -> int:
    """In bytes, as a hook's JSON holds it."""
    return len(json.dumps(text, ensure_ascii=False).encode("utf-8", "replace")) - 2


def is_dated(name: str) -> bool:
    return bool(_DATE.search(name))


def newest_first(name: str) -> int:
    """A sort key: what has no date, and then what has one."""
    found = _DATE.search(name)
    return -int("".join(each or "00" for each in found.groups())) if found else -(10**9)


def draw(rows: Sequence[Row], room: int) -> str:
    """Descriptions are shortened first, then folders are folded, and last the list is cut."""
    rows = list(rows)
    least = _least_size(rows)
    for folder in _largest_first(rows):
        if least <= room:
            break
        inside = [row for row in rows if row.path.startswith(folder)]
        folded = Row(folder, _topics(inside, folder), sum(row.files for row in inside))
        rows = [*(row for row in rows if not row.path.startswith(folder)), folded]
        least += _least_size([folded]) - _least_size(inside)
    rows.sort(key=lambda row: (row.files == 1, _place(row.path)))
    for width in _WIDTHS:
        if size(text := "".join(_line(row, width) for row in rows)) <= room:
            return text
    text, left = "", sum(row.files for row in rows)
    room -= size(_more(left))
    for row in rows:
        if (room := room - size(line := _line(row, _WIDTHS[-1]))) < 0:
            break
        text, left = text + line, left - row.files
    return text + _more(left) if text else ""


def _least_size(rows: Sequence[Row]) -> int:
    return size("".join([_line(row, (0, 40)) for row in rows]))


def _more(count: int) -> str:
    return f"- and {count:,} more files\n"


def _place(path: str) -> tuple[str, int, str]:
    folder, _, name = path.rstrip("/").rpartition("/")
    return folder, newest_first(name), name


def _largest_first(rows: Sequence[Row]) -> Iterator[str]:
    """The folders that hold several files: the inner ones, and then those at the top."""
    for depth in (2, 1):
        parts = (row.path.split("/") for row in rows)
        counts = Counter("/".join(each[:depth]) + "/" for each in parts if len(each) > depth)
        # Thousands of small folders are not worth a pass each; their parents fold them.
        yield from (folder for folder, count in counts.most_common(200) if count > 1)


def _topics(rows: Sequence[Row], folder: str) -> str:
    """The newest of dated files, or else the words that most of the names share."""
    names = [row.path.removeprefix(folder) for row in rows]
    if 2 * sum(bool(_DATE.search(name)) for name in names) > len(names):
        return f"newest: {min(filter(_DATE.search, names), key=newest_first)}"
    own = {*re.findall(r"[^\W\d_]+", folder.lower()), *_PLAIN_WORDS}
    words = (dict.fromkeys(re.findall(r"[^\W\d_]{3,}", name.lower())) for name in names)
    counts = Counter(word for each in words for word in each if word not in own)
    return ", ".join(word for word, _ in counts.most_common(12))


def _line(row: Row, widths: tuple[int, int]) -> str:
    if row.files > 1:
        about = row.about if row.about.startswith("newest: ") else clip(row.about, widths[1])
        return f"- {row.path} ({row.files:,} files){': ' if about else ''}{about}\n"
    about = clip(" ".join(row.about.split()), widths[0])
    return f"- {row.path}{': ' if about else ''}{about}\n"


def clip(text: str, width: int) -> str:
    if len(text) <= width:
        return text
    return text[:width].rsplit(" ", 1)[0].rstrip(",;:—- ") + "…" if width else ""
