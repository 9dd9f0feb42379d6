"""Entries: one by one, as a listing, and as rivals in a conflict."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from gitmem._cli.text import Line, Span, split_lines, table
from gitmem._effect_words import lead_in
from gitmem._short import short_id
from gitmem.records import Entry, Reading

MAIN_FILE = "MEMORY.md"


def place(entry: Entry, *, with_file: bool = False) -> str:
    """Where an entry is. The main file goes without saying, unless `with_file`."""
    section = " > ".join(entry.section)
    if section and entry.file == MAIN_FILE and not with_file:
        return section
    return f"{entry.file}: {section}" if section else entry.file


def plain(text: str, style: str = "") -> list[list[Span]]:
    return [[(style, row)] for row in split_lines(text)]


def block(lead: Sequence[Span], rows: Iterable[Sequence[Span]]) -> Iterator[Line]:
    """Rows that start after `lead` and stay aligned under it."""
    hang = sum(len(text) for _, text in lead)
    for row in rows:
        yield Line(*lead, *row, hang=hang)
        lead = [("", " " * hang)]


def below_lead_in(entry: Entry, rows: list[list[Span]]) -> list[list[Span]]:
    """An entry that is shown by itself needs what says how to read it."""
    if not entry.lead_ins:
        return rows
    lead: Span = ("dim", f"{lead_in(entry)} > ")
    return [[lead], *rows] if rows[1:] else [[lead, *rows[0]]]


def with_badges(entry: Entry, style: str = "") -> list[list[Span]]:
    rows = plain(entry.text, style)
    rows[-1] += badges(entry)
    return rows


def in_passage(entry: Entry, style: str = "") -> list[list[Span]]:
    return below_lead_in(entry, with_badges(entry, style))


def entry_block(
    entry: Entry, indent: str = "  ", style: str = "", *, is_in_place: bool = False
) -> Iterator[Line]:
    """One that `is_in_place` has its lead-in on the screen already."""
    rows = (with_badges if is_in_place else in_passage)(entry, style)
    return block([("", indent), ("yellow", short_id(entry.id)), ("", "  ")], rows)


def badges(entry: Entry) -> list[Span]:
    """The metadata that changes how an entry is treated."""
    words = ["pinned"] if entry.pinned else []
    if entry.gate:
        words = [f"gate: {entry.gate}"]
    if entry.expires:
        words.append(f"expires {entry.expires}")
    if entry.paths:
        words.append(f"for {', '.join(entry.paths)}")
    if entry.on_request:
        words.append("only on request")
    if entry.out_of_force:
        words.append(f"not in force: {entry.out_of_force}")
    if entry.unaccepted:
        words.append("waits for you" if entry.unaccepted == "waiting" else "rejected by you")
    if entry.conflict:
        words.append("in conflict")
    if entry.stale:
        words.append(f"stale: {entry.stale}")
    return [("", "  "), ("cyan", f"({', '.join(words)})")] if words else []


def cue_rows(entry: Entry) -> list[list[Span]]:
    return [[("dim", f"when: {entry.when}")]] if entry.when else []


def reading(found: Reading) -> Iterator[Line]:
    yield from map(Line, split_lines(found.passage))
    yield Line()
    yield Line(("dim", found.path))
    rows = ([("yellow", short_id(e.id)), ("dim", e.text.split("\n")[0])] for e in found.entries)
    yield from table(rows, clip=True)


def listing(entries: Sequence[Entry]) -> Iterator[Line]:
    with_file = any(entry.file != MAIN_FILE for entry in entries)
    groups = groupby(entries, lambda entry: place(entry, with_file=with_file))
    for index, (heading, group) in enumerate(groups):
        if index:
            yield Line()
        yield Line(("bold", heading))
        above: tuple[str, ...] = ()
        for entry in group:
            # What a lead-in introduces is indented below it, if it is there.
            is_in_place = entry.lead_ins == above[: len(entry.lead_ins)]
            indent = "  " * (1 + is_in_place * len(entry.lead_ins))
            yield from entry_block(entry, indent, is_in_place=is_in_place)
            above = (*entry.lead_ins, entry.text) if is_in_place else ()


def stored(verb: str, entry: Entry) -> Iterator[Line]:
    yield Line(f"{verb} ", ("bold", place(entry, with_file=True)))
    yield from entry_block(entry)
    yield from block([("", " " * 12)], cue_rows(entry))


def rivals(entries: Sequence[Entry], resolve_command: str) -> Iterator[Line]:
    groups: dict[str, list[Entry]] = {}
    for entry in entries:
        groups.setdefault(entry.conflict_id or entry.id, []).append(entry)
    for original, versions in groups.items():
        yield Line(("bold", place(versions[0])), ("dim", f"  versions of {short_id(original)}"))
        for entry in versions:
            yield from block(
                [("yellow", f"  {short_id(entry.id)}  ")], below_lead_in(entry, plain(entry.text))
            )
        yield Line()
    if entries:
        yield Line(("dim", "Keep one version and drop its rivals: "), resolve_command)
