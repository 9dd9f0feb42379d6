"""Passages, the unit of reading: an entry together with what it needs in order to make sense.

That is its headings, its lead-in, the block that it introduces, and for a step its procedure.
`grouping.py` makes them. They are plain data, so a search reads them without the parser.
"""

from __future__ import annotations

from collections.abc import Container, Iterable, Sequence
from enum import IntEnum
from functools import reduce
from itertools import accumulate
from typing import Any, NamedTuple

from gitmem import _entries
from gitmem._entries import lead_ins
from gitmem._short import short_id
from gitmem.records import RULES, Entry

LEAD_IN, FRONT = ":", "---"
"""In place of a bullet, for a paragraph that announces what follows and for front matter."""
END_OF_LIST = "---"
"""On a line of its own, this keeps an entry from being read under the lead-in above it."""
_OF_PLACE = ("id", "text", "section", "file", "line", "scope")
_UNSAID = (None, (), "none")


class Rank(IntEnum):
    """How much a passage matters: as much as the strongest entry in it."""

    PINNED = 0
    DECLARED_RULE = 1
    IMPLIED_RULE = 2
    NOTE = 3
    FILLER = 4
    """It says nothing by itself: links to other notes, or a lead-in with nothing below it."""

    @classmethod
    def given(cls) -> list[Rank]:
        return [rank for rank in cls if rank != cls.FILLER]


class Marker:
    """What is written beside the entries of one scope. This one writes nothing."""

    def flag(self) -> str:
        """What a suggested command needs, after a space, in order to find that scope."""
        return ""

    def after(self, part: Part) -> str:
        """Such as that the entry is stale."""
        return ""


_NO_MARKS = Marker()


class Part(NamedTuple):
    """One entry of a passage."""

    id: str
    text: str
    bullet: str
    """Its bullet or number, `LEAD_IN`, `FRONT`, or "" for another block."""
    section: Sequence[str]
    offset: int
    """Lines from the passage's first."""
    values: dict[str, Any]
    """Its metadata and its meaning, by the attributes of `Entry`."""
    note: str = ""
    """It shares this with the entries that are the same note."""

    def readable(self) -> str:
        """Its text. Front matter stands for its description."""
        if self.bullet == FRONT:
            return _entries.front_matter.value(self.text, "description")
        return self.text

    def source(self) -> str:
        if not self.is_item:
            return self.readable()
        return f"{self.bullet} " + self.text.replace("\n", "\n" + " " * (len(self.bullet) + 1))

    @property
    def is_item(self) -> bool:
        return self.bullet not in ("", LEAD_IN, FRONT)

    @property
    def is_rule(self) -> bool:
        return self.values.get("strength") in RULES

    @property
    def lead_ins(self) -> Sequence[str]:
        found: Sequence[str] = self.values.get("lead_ins", ())
        return found

    @property
    def announces(self) -> bool:
        """Whether it would be the lead-in of a list below it."""
        return self.bullet in ("", LEAD_IN) and lead_ins.announces(self.text, of_list=True)

    def would_capture(self, below: Part) -> bool:
        """Whether an entry that was written directly below this one would gain a lead-in."""
        if self.text in below.lead_ins or self.bullet == FRONT:
            return False
        if self.announces and lead_ins.announces(self.text, of_list=below.is_item):
            return True
        if not below.is_item or below.lead_ins or not self.lead_ins:
            return False
        # Below an item's code, its list goes on.
        return self.is_item or len(self.lead_ins) > 1


class Passage(NamedTuple):
    file: str
    line: int
    headings: Sequence[str]
    parts: Sequence[Part]
    lead: Sequence[Part] = ()
    """The lead-ins that are not among its parts, as that of a long list is not in each item's."""
    rank: int = Rank.NOTE
    paths: Sequence[str] = ()
    """Globs for the project's files that it applies to. With none, it applies everywhere."""
    steps: int = 0
    """The length of the procedure that it is, or is a step of."""

    @classmethod
    def from_json(cls, values: Sequence[Any]) -> Passage:
        file, line, headings, parts, lead, *rest = values
        parts, lead = list(map(Part._make, parts)), list(map(Part._make, lead))
        return cls(file, line, tuple(headings), parts, lead, *rest)

    @classmethod
    def of_entry(cls, entry: Entry) -> Passage:
        """For an entry whose file is not at hand, such as one that was removed."""
        part = Part(entry.id, entry.text, "-", entry.section, 0, values_of(entry))
        return cls(entry.file, entry.line, entry.section, [part])

    def entry(self, part: Part, scope: str) -> Entry:
        values: dict[str, Any] = {
            k: tuple(v) if isinstance(v, list) else v for k, v in part.values.items()
        }
        place: dict[str, Any] = {"section": tuple(part.section), "file": self.file, "scope": scope}
        return Entry(id=part.id, text=part.text, line=self.line + part.offset, **place, **values)

    def entries(self) -> list[Part]:
        """Its parts but for front matter, which only describes the others."""
        return [part for part in self.parts if part.bullet != FRONT]

    @property
    def is_rule(self) -> bool:
        return self.rank < Rank.NOTE

    @property
    def is_on_request(self) -> bool:
        """A pin says that a person wants it given."""
        return self.rank != Rank.PINNED and all("on_request" in p.values for p in self.parts)

    def in_force(self) -> Passage | None:
        """Without what belongs to a retired record or a rejected option."""
        retired = {part.id for part in self.parts if "out_of_force" in part.values}
        return self.without(retired) if retired else self

    def joined(self, *later: Passage) -> Passage:
        """With later passages of its file, under the headings that all of them share."""
        every = (self, *later)
        parts = {
            part.id: part._replace(offset=each.line + part.offset - self.line)
            for each in every
            for part in (*each.lead, *each.parts)
        }
        parts |= {part.id: part for part in self.parts}
        return self._replace(
            headings=reduce(shared_start, [each.headings for each in every]),
            parts=list(parts.values())[len(self.lead) :],
            rank=min(each.rank for each in every),
        )

    def without(self, ids: Container[str]) -> Passage | None:
        """A lead-in stays for as long as it has anything below it. None if nothing else would."""
        if not any(part.id in ids for part in self.parts):
            return self
        left = [part for part in self.parts if part.id not in ids and part.bullet != LEAD_IN]
        if all(part.bullet == FRONT for part in left):
            return None
        needed = {text for part in left for text in part.lead_ins}
        parts = [part for part in self.parts if part in left or part.text in needed]
        is_rule = any(part.is_rule for part in (*self.lead, *parts))
        return self._replace(parts=parts, rank=self.rank if is_rule else Rank.NOTE)

    def body(self, marker: Marker = _NO_MARKS) -> str:
        """Its markdown, without comments and without the headings above it."""
        text, section, above = "", tuple(self.headings), None
        for part in (*self.lead, *self.parts):
            source = part.source()
            if not source or (above and above.bullet == part.bullet == FRONT):
                continue
            if part.section and tuple(part.section) != section:
                text += ("\n\n" if text else "") + self._headings_between(section, part.section)
                section = tuple(part.section)
            elif above:
                text += _between(above, part)
            text += source
            if mark := marker.after(part):
                text += ("\n" if "\n" in source else " ") + mark
            above = part
        return text

    def _headings_between(self, above: Sequence[str], below: Sequence[str]) -> str:
        known = max(len(self.headings), len(shared_start(above, below[:-1])))
        top = 3 if self.headings else 1
        titles = enumerate(below[known:], known + top)
        return "".join(f"{'#' * min(level, 6)} {title}\n" for level, title in titles)

    def text(self, marker: Marker = _NO_MARKS, most: int | None = None, about: str = "") -> str:
        """With its headings. If its body is over `most` characters, it is cut around an entry."""
        lines = []
        if self.headings:
            lines.append(f"## {' > '.join(self.headings)}")
        if self.paths:
            lines.append(f"Applies to: {', '.join(self.paths)}")
        if self.is_on_request:
            lines.append("Applies only when it is asked for.")
        return "\n".join([*lines, self.cut(marker, most, about)])

    def cut(self, marker: Marker, most: int | None, about: str = "") -> str:
        """Its body or, with a note that says how to read the rest, as much as fits."""
        body = self.body(marker)
        if most is None or len(body) <= most:
            is_alone = self.steps > 1 and sum(part.is_item for part in self.parts) == 1
            return f"{body}\n[One of {self.steps} steps in {self.file}.]" if is_alone else body
        at = next((n for n, part in enumerate(self.parts) if part.id == about), 0)
        shown = self._around(at, marker, most).body(marker)
        if len(shown) > most:
            # The marks come last, and matter most where the text is incomplete.
            shown = f"{shown[:most].rsplit(None, 1)[0]} … {marker.after(self.parts[at])}".rstrip()
        if shown.count("```") % 2:
            shown += "\n```"
        command = f"gitmem show {short_id(self.parts[at].id)}{marker.flag()}"
        return f"{shown}\n[Cut short. `memory_read` or `{command}` gives all.]"

    def _around(self, at: int, marker: Marker, most: int) -> Passage:
        """The parts that fit: from the first if that reaches the one at `at`, or else from it."""
        sizes = (len(part.source()) + len(marker.after(part)) + 2 for part in self.parts)
        ends = list(accumulate(sizes, initial=0))
        above = [part for part in self.parts[:at] if part.text in self.parts[at].lead_ins]
        room = most - sum(len(part.text) + 1 for part in (*self.lead, *above))
        first = 0 if ends[at + 1] <= room else at
        fitting = (n for n in range(at + 1, len(ends)) if ends[n] - ends[first] <= room)
        parts = self.parts[first : max(fitting, default=at + 1)]
        return self._replace(parts=parts, lead=[*self.lead, *above] if first else self.lead)


def _between(above: Part, below: Part) -> str:
    if above.would_capture(below):
        return f"\n\n{END_OF_LIST}\n"
    is_tight = above.bullet == LEAD_IN or (above.is_item and below.is_item)
    return "\n" if is_tight else "\n\n"


def lifetimes(found: Iterable[Passage]) -> list[tuple[str, str | None, str | None]]:
    """The id, `expires` and `supersedes` of each entry that has either."""
    parts = (part for each in found for part in (*each.lead, *each.parts))
    said = ((p.id, p.values.get("expires"), p.values.get("supersedes")) for p in parts)
    return list(dict.fromkeys(each for each in said if each[1] or each[2]))


def shared_start(these: Sequence[str], those: Sequence[str]) -> tuple[str, ...]:
    """The headings that two sections are both under."""
    count = 0
    while count < min(len(these), len(those)) and these[count] == those[count]:
        count += 1
    return tuple(these[:count])


def values_of(entry: Entry) -> dict[str, Any]:
    """What a part keeps of an entry's record."""
    said = ((name, value) for name, value in vars(entry).items() if name not in _OF_PLACE)
    return {k: v for k, v in said if k == "type" or (v is not False and v not in _UNSAID)}
