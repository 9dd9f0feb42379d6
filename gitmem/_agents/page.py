"""The passages that were chosen for a start: the room that they take, and how they are printed."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from gitmem._agents.memory_map import size
from gitmem._entries.passages import END_OF_LIST, LEAD_IN, Part, Passage, Rank
from gitmem._view.roles import rules_in

if TYPE_CHECKING:
    from gitmem._agents.stock import Source

_MISSES = 50
"""After this many passages in a row that do not fit, the room counts as full."""
_MISSED_RULES = 3
_SHORT_PROCEDURE, _LEAST_CUT = 500, 150
_END_OF_LIST = f"\n{END_OF_LIST}\n"
_MORE = "[{:,} more here]\n"

Place = tuple[int, bool, bool, int, int, str]
"""A file's place in reading order."""


class Item:
    """A passage as it is printed. Most never are, so its text is made only when it is asked for."""

    def __init__(self, source: Source, passage: Passage, most: int | None = None) -> None:
        self.source, self.passage, self._most = source, passage, most
        file_place, self.section = source.place_of(passage.file, tuple(passage.headings))
        """The lines above it, which its neighbours share: those of its scope, file and section."""
        self.place = file_place, passage.line
        self.importance = max([part.values.get("importance", 0.5) for part in passage.parts])

    @cached_property
    def lead(self) -> str:
        lead = "\n".join(part.source() for part in self.passage.lead)
        return self.source.printed(self.passage.file, lead)

    @property
    def headings(self) -> tuple[str, ...]:
        return *self.section, self.lead

    @cached_property
    def text(self) -> str:
        passage = self.passage
        text = passage._replace(lead=()).cut(self.source.marker, self._most)
        if passage.paths:
            text = f"[For {', '.join(passage.paths)}]\n{text}"
        text = self.source.printed(passage.file, text)
        # Without a blank line, a paragraph would read as part of its neighbour.
        is_item = passage.parts[0].is_item
        before = "" if is_item or passage.lead else "\n"
        after = "" if is_item and len(passage.parts) == 1 else "\n"
        return before + text + after

    @property
    def ids(self) -> list[str]:
        """Of the entries that it shows whole."""
        is_whole = self._most is None
        return [p.id for p in self.passage.entries() if is_whole or p.source() in self.text]

    @property
    def rules(self) -> list[Part]:
        """Those that it shows whole."""
        shown = set(self.ids)
        return [part for part in rules_in(self.passage) if part.id in shown]

    @property
    def may_capture(self) -> bool:
        """Whether an item below it could be read as part of its list."""
        last = self.passage.parts[-1]
        return bool(last.lead_ins) and (last.is_item or len(last.lead_ins) > 1)


class Page:
    def __init__(self) -> None:
        self.items: dict[tuple[Place, int], Item] = {}
        self.used = 0
        """In bytes of the text as JSON."""
        self._headings: set[tuple[str, ...]] = set()
        self._missing: dict[tuple[Source, str], Counter[tuple[str, ...]]] = {}

    def fill(self, items: Iterable[Item], limit: int) -> None:
        """A rule that does not fit is cut short, and no later one of its section jumps the gap."""
        misses, stopped = 0, set()
        for item in items:
            if item.place in self.items:
                continue
            passage = item.passage
            section = passage.file, *item.headings
            if section not in stopped:
                if self._add(item, limit):
                    misses = 0
                    continue
                self._add_start_of(item, limit)
            is_unpinned_rule = passage.is_rule and passage.rank != Rank.PINNED
            if passage.steps or (is_unpinned_rule and misses > _MISSED_RULES):
                stopped.add(section)
            misses += 1
            if misses > _MISSES:
                return

    def _add_start_of(self, item: Item, limit: int) -> None:
        """For a declared rule, or a list of rules. A short procedure is never cut."""
        passage = item.passage
        is_list = bool(passage.steps) or passage.parts[-1].is_item
        if not passage.is_rule or (passage.rank == Rank.IMPLIED_RULE and not is_list):
            return
        most = limit - self.used - self._cost(item) + size(item.text) - _LEAST_CUT
        if most < _LEAST_CUT or (passage.steps and len(item.text) <= _SHORT_PROCEDURE):
            return
        cut = Item(item.source, passage, most)
        lead_ins = 1 if passage.parts[0].bullet == LEAD_IN else 0
        if len(cut.ids) > lead_ins:
            self._add(cut, limit)

    def _add(self, item: Item, limit: int) -> bool:
        cost = self._cost(item)
        if self.used + cost > limit:
            return False
        self.items[item.place] = item
        self.used += cost
        self._headings |= self._new_headings(item)
        self._missing_in(item.source, item.passage.file)[tuple(item.passage.headings)] -= 1
        return True

    def _cost(self, item: Item) -> int:
        """A section pays for the note that it is incomplete, and is repaid once it is not."""
        new = self._new_headings(item)
        text = item.text + "".join(each[-1] for each in new)
        if item.lead and item.headings in new:
            text += "\n" + _END_OF_LIST
        elif not item.lead and (item.may_capture or item.passage.parts[-1].announces):
            text += _END_OF_LIST
        note = size(_MORE.format(9999))
        will_lack = self._missing_beside(item) > 1
        has_paid = item.section not in new
        return size(text) + (note if will_lack else 0) - (note if has_paid else 0)

    def _new_headings(self, item: Item) -> set[tuple[str, ...]]:
        return {item.headings[: n + 1] for n in range(len(item.headings))} - self._headings

    def _missing_in(self, source: Source, path: str) -> Counter[tuple[str, ...]]:
        """For each section of a file, by its headings, how many passages are not given."""
        if (source, path) not in self._missing:
            sections = [tuple(item.passage.headings) for item in source.items(path)]
            self._missing[source, path] = Counter(sections)
        return self._missing[source, path]

    def _missing_beside(self, item: Item) -> int:
        return self._missing_in(item.source, item.passage.file)[tuple(item.passage.headings)]

    def unfinished(self, source: Source, path: str) -> Iterable[tuple[str, ...]]:
        return +self._missing_in(source, path)

    def given(self) -> Counter[tuple[str, str]]:
        """How many entries it has of each scope's files."""
        counts: Counter[tuple[str, str]] = Counter()
        for item in self.items.values():
            counts[item.source.scope.name, item.passage.file] += len(item.ids)
        return counts

    def text(self, *, counts_missing: bool = True) -> str:
        """In reading order. A heading that recurs is written once, as it was paid for once."""
        sections: dict[tuple[str, ...], list[Item]] = {}
        for item in sorted(self.items.values(), key=lambda item: item.place):
            sections.setdefault(item.section, []).append(item)
        parts: list[str] = []
        written = set()
        for section, items in sections.items():
            for depth, line in enumerate(section, 1):
                if section[:depth] not in written:
                    written.add(section[:depth])
                    parts.append(line)
            parts.append(_body(items))
            if counts_missing and (missing := self._missing_beside(items[0])):
                parts.append(_MORE.format(missing))
        return re.sub(r"\n\n(?=\n# |\Z)", "\n", "".join(parts))


def _body(items: list[Item]) -> str:
    """One section. No item may be read under the lead-in of the passage above it."""
    text, above = "", None
    for item in items:
        first = [*item.passage.lead, *item.passage.parts][0]
        is_same_list = above and item.lead and item.lead == above.lead
        if above and not is_same_list and above.passage.parts[-1].would_capture(first):
            text = text.removesuffix("\n") if text.endswith("\n\n") else text
            text += _END_OF_LIST
        if item.lead and not is_same_list:
            text += f"\n{item.lead}"
        text += item.text.removeprefix("\n") if text.endswith("\n\n") else item.text
        above = item
    return text.removeprefix("\n")
