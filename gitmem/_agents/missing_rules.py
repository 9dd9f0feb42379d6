"""The rules that found no room, and how an agent is told of them. None is dropped in silence."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from gitmem._agents.inert import inert
from gitmem._agents.memory_map import size
from gitmem._agents.page import Item
from gitmem._agents.stock import Source
from gitmem._entries.passages import Part
from gitmem._home import kinds

_NOTICE = (
    "\nRules left out for room: {:,}, in {}. "
    "They still hold: `memory_read` those that bear on your work.\n"
)
_LEAST_ROOM, _MOST_ROOM = 125, 300
_MOST_NAMED = 10

Missing = Counter[tuple[Source, str]]
"""How many rules each file has that are not given."""


class Unmet(NamedTuple):
    """A rule that is not given."""

    source: Source
    file: str
    part: Part


def among(rules: Iterable[Item], given: Iterable[Item]) -> list[Unmet]:
    """Of these passages alone."""
    shown = {(item.source, part.id) for item in given for part in item.rules}
    return [
        Unmet(item.source, item.passage.file, part)
        for item in rules
        for part in item.rules
        if (item.source, part.id) not in shown
    ]


def of_all(sources: Sequence[Source], given: Iterable[Item]) -> Missing:
    """The files whose rules are about the whole project come first."""
    files = [(source, path) for source in sources for path in source.files]
    files.sort(key=lambda each: not each[0].is_guide(each[1]))
    stored = Counter({(source, path): source.count_rules(path) for source, path in files})
    return stored - Counter((item.source, item.passage.file) for item in given for _ in item.rules)


def room_for_notice(room: int) -> int:
    return min(max(room // 15, _LEAST_ROOM), _MOST_ROOM)


def notice(missing: Missing, room: int) -> str:
    """It names as many files as fit."""
    if not missing:
        return ""
    for named in range(min(len(missing), _MOST_NAMED), -1, -1):
        text = inert(_NOTICE.format(missing.total(), places(missing, named)))
        if size(text) <= room:
            break
    return text


def places(missing: Missing, most: int) -> str:
    """Such as `MEMORY.md, ops.md of global memory and 2 more files`."""
    names = [_name(source, path) for source, path in list(missing)[:most]]
    rest = len(missing) - len(names)
    files = "file" if rest == 1 else "files"
    if not names:
        return f"{rest:,} {files}"
    return ", ".join(names) + (f" and {rest:,} more {files}" if rest else "")


def _name(source: Source, path: str) -> str:
    return path if source.scope.kind is kinds.PROJECT else f"{path} of {source.name}"
