"""Giving a note once, though several files or scopes hold it."""

from gitmem._entries.passages import LEAD_IN, Part, Passage


class Repeats:
    """The notes that a reader has been given so far. Within one file, a note may be meant twice."""

    def __init__(self, *, by_weight: bool = True) -> None:
        """`by_weight`, a weaker copy does not stand for a rule or a pin, as it may find no room."""
        self._by_weight = by_weight
        self._first: dict[str, tuple[str, str, Part]] = {}
        """For each note, the scope and the file from which it was given, and as which entry."""
        self.copies: dict[tuple[str, str], list[tuple[str, str]]] = {}
        """By the scope and id of an entry that was given, those of the ones that it stands for."""

    def news(self, scope: str, passage: Passage) -> Passage | None:
        """What the passage adds, which from now on counts as given."""
        parts = [part for part in passage.entries() if part.bullet != LEAD_IN] or passage.parts
        known = [part for part in parts if self._is_repeat(scope, passage.file, part)]
        if len(known) < len(parts):
            # A step, or an entry with its code, makes sense only in its passage.
            is_list = all(part.bullet == "-" for part in parts)
            known = known if is_list else []
        for part in known:
            first_scope, _, first = self._first[_note(part)]
            self.copies.setdefault((first_scope, first.id), []).append((scope, part.id))
        for part in parts:
            self._first.setdefault(_note(part), (scope, passage.file, part))
        if len(known) == len(parts):
            return None
        return passage.without({part.id for part in known}) if known else passage

    def _is_repeat(self, scope: str, file: str, part: Part) -> bool:
        if _note(part) not in self._first:
            return False
        first_scope, first_file, first = self._first[_note(part)]
        is_weaker = self._by_weight and _weight(first) < _weight(part)
        return (first_scope, first_file) != (scope, file) and not is_weaker


def _note(part: Part) -> str:
    """Of an entry that was removed, only the text is known."""
    return part.note or part.text


def _weight(part: Part) -> tuple[bool, bool]:
    return bool(part.values.get("pinned")), part.is_rule
