"""The part that a passage plays in its file, where that changes when it is given."""

from collections.abc import Sequence

from gitmem._entries import decision_records, index_lines, notes
from gitmem._entries.index_lines import IndexLine
from gitmem._entries.passages import LEAD_IN, Part, Passage

_LEAST_INDEX = 3


def is_decision(passage: Passage) -> bool:
    """Whether it is what a record decided, and not the context or the options."""
    sections = {part.section[-1] for part in passage.parts if part.section}
    return any(map(decision_records.names_outcome, sections))


def rules_in(passage: Passage) -> list[Part]:
    """Those of its entries that count as rules: not a lead-in, nor the remarks beside a rule."""
    if not passage.is_rule:
        return []
    entries = [part for part in passage.entries() if part.bullet != LEAD_IN]
    return [part for part in entries if part.is_rule] or entries


def is_index(passages: Sequence[Passage]) -> bool:
    """Whether a file is mostly lines on other files."""
    lines = sum(bool(_opening_link(each)) for each in passages)
    return lines >= _LEAST_INDEX and 2 * lines >= len(passages)


def index_line(passage: Passage, in_index: bool) -> IndexLine | None:
    """What a passage does for the map. Any other link is a passing one, and part of its note."""
    if len(passage.parts) > 1:
        return None
    if file := index_lines.pointed_to(passage.parts[0].text, passage.file):
        return IndexLine(file, "", is_set_off=True)
    line = _opening_link(passage)
    if line and (in_index or (line.is_set_off and not notes.topic(passage.file))):
        return line
    return None


def _opening_link(passage: Passage) -> IndexLine | None:
    if len(passage.parts) > 1 or not passage.parts[0].is_item:
        return None
    return index_lines.read(passage.parts[0].text, passage.file)
