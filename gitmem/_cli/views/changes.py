"""Changes to entries, grouped by file and section, each with its reason."""

from collections.abc import Callable, Iterator, Sequence
from itertools import groupby

from gitmem import _effect_words as words
from gitmem._cli.text import Line, Span, count
from gitmem._cli.views.entries import (
    MAIN_FILE,
    below_lead_in,
    block,
    cue_rows,
    in_passage,
    place,
    plain,
)
from gitmem._entries.weighing import only_adds_cues, weakens_a_rule
from gitmem._format import compare, subject, tally
from gitmem._short import short_id
from gitmem.records import Change, Entry

_SIGNS = {
    "added": ("green", "+"),
    "removed": ("red", "-"),
    "changed": ("yellow", "~"),
    "moved": ("blue", ">"),
    "merged": ("magenta", "&"),
}


def changes(
    items: Sequence[Change],
    indent: str = "",
    *,
    with_rules: bool = False,
    among: Sequence[Change] = (),
) -> Iterator[Line]:
    """`among` are others that are shown with these. The main file is named only beside another.

    Entries that only got cues come last, since a dream makes many such changes.
    """
    files = {subject(change).file for change in (*items, *among)}
    groups: dict[tuple[bool, str], list[Change]] = {}
    for change in sorted(items, key=lambda each: (only_adds_cues(each), _position(each))):
        heading = place(subject(change), with_file=files != {MAIN_FILE})
        groups.setdefault((only_adds_cues(change), heading), []).append(change)
    for (_, heading), group in groups.items():
        yield Line(indent, ("bold", heading))
        for _, alike in groupby(group, key=_journey):
            yield from _together(list(alike), indent + "  ", with_rules)


def by_scope(
    items: Sequence[Change],
    scope_name: Callable[[str], str] | None,
    show: Callable[[Sequence[Change], str], Iterator[Line]],
    indent: str = "",
) -> Iterator[Line]:
    """With `scope_name`, the changes may be of several scopes, and stand under their names."""
    if not scope_name:
        yield from show(items, indent)
        return
    for scope, own in groupby(items, key=lambda change: subject(change).scope):
        yield Line(indent, ("cyan", f"In {scope_name(scope)}"))
        yield from show(list(own), indent + "  ")


def _journey(change: Change) -> object:
    """Equal for entries that only moved, from one place and for one reason."""
    before, after = change.before, change.after
    if change.op != "moved" or not before or not after or change.side_effects:
        return object()
    if any(words.facts(before, after)) or words.fate(change):
        return object()
    return before.file, before.section, change.reason


def _together(alike: Sequence[Change], indent: str, with_rules: bool) -> Iterator[Line]:
    """Where a whole section moved, the last entry's origin and reason stand for all."""
    *others, last = alike
    for change in others:
        lead = [("", indent), (_SIGNS["moved"][0], f"> {short_id(change.id)}"), ("", "  ")]
        yield from block(lead, below_lead_in(subject(change), plain(subject(change).text)))
    yield from change_block(last, indent, f"these {len(alike)} " if others else "", with_rules)


def change_block(
    change: Change, indent: str = "  ", these: str = "", with_rules: bool = False
) -> Iterator[Line]:
    """`with_rules`, one that is or was a rule says so."""
    style, sign = _SIGNS[change.op]
    lead = [("", indent), (style, f"{sign} {short_id(change.id)}"), ("", "  ")]
    margin = " " * sum(len(text) for _, text in lead)
    label = _label(change) if with_rules else []
    if change.op == "merged":
        yield Line(*lead, *label, ("dim", f"these {count(len(change.sources), 'entry')}"))
        yield from _merged(change, margin)
    else:
        first, *rest = _rows(change, style, these)
        yield from block(lead, [[*label, *first], *rest])
    for heading, alike in words.side_effects(change):
        yield Line(margin, ("cyan", f"{heading}:"), hang=len(margin))
        yield from _affected(alike, margin)
    if words.reason(change):
        yield from block([("", margin), ("dim", "why: ")], plain(words.reason(change)))
    if fate := words.fate(change):
        yield Line(margin, ("magenta", fate))
    for heading, entry in words.instead(change):
        yield from block([("", margin), ("magenta", f"{heading}: ")], in_passage(entry))


def _affected(changes: Sequence[Change], margin: str) -> Iterator[Line]:
    for lead_in, below in groupby(changes, lambda each: words.lead_in(subject(each))):
        if lead_in:
            yield Line(margin, ("dim", f"  {lead_in}"), hang=len(margin) + 2)
        for each in below:
            first, *rest = plain(subject(each).text)
            id = ("yellow", f"{'    ' if lead_in else '  '}{short_id(each.id)}  ")
            yield from block([("", margin), id], [[*_label(each), *first], *rest])


def _label(change: Change) -> list[Span]:
    if not any(entry.is_rule for entry in (change.before, change.after, *change.sources) if entry):
        return []
    return [("red" if change.before and weakens_a_rule(change) else "bold", "rule: ")]


def _rows(change: Change, style: str, these: str) -> list[list[Span]]:
    if not change.before or not change.after:
        return [*in_passage(subject(change), style), *cue_rows(subject(change))]
    return _edit(change.before, change.after, these, moved=change.op == "moved")


def _merged(change: Change, margin: str) -> Iterator[Line]:
    entry = subject(change)
    for source in change.sources:
        rows = in_passage(source, "red")
        if place(source) != place(entry):
            rows[-1].append(("dim", f"  (from {place(source)})"))
        yield from block([("", margin), ("dim", f"  {short_id(source.id)}  ")], rows)
    yield Line(margin, ("dim", "became this"))
    yield from block([("", margin + "  ")], [*in_passage(entry, "green"), *cue_rows(entry)])


def by_file(items: Sequence[Change], indent: str = "") -> Iterator[Line]:
    """One line a file, for changes that are too many to read one by one."""
    files: dict[str, list[Change]] = {}
    for change in sorted(items, key=_position):
        files.setdefault(subject(change).file, []).append(change)
    for file, group in files.items():
        yield Line(indent, ("bold", file), f": {tally(group)}")


def _position(change: Change) -> tuple[bool, str, int]:
    entry = subject(change)
    return entry.file != MAIN_FILE, entry.file, entry.line


def _edit(before: Entry, after: Entry, these: str, *, moved: bool) -> list[list[Span]]:
    rows = below_lead_in(after, compare(before.text, after.text))
    facts = list(words.facts(before, after))
    if (before.file, before.section) != (after.file, after.section):
        facts.insert(
            0, f"{these}moved here from {place(before, with_file=before.file != after.file)}"
        )
    elif moved:
        facts.insert(0, f"{these}moved within the section" if these else "moved within its section")
    elif not facts and before.text == after.text:
        facts.append("only its comment or formatting changed")
    return [*rows, [("cyan", "; ".join(facts))]] if facts else rows
