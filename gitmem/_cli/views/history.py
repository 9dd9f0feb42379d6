"""Revisions: the log, one revision in full, a comparison, blame and a raw patch."""

import re
import shlex
from collections.abc import Callable, Iterator, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from gitmem._cli.text import Line, Span, count, split_lines, table
from gitmem._cli.views import gates
from gitmem._cli.views.changes import by_scope, change_block, changes
from gitmem._cli.views.entries import MAIN_FILE, badges, place
from gitmem._format import ago
from gitmem._short import short_id, short_rev
from gitmem.records import Blame, Diff, Entry, Revision

Command = Callable[..., str]
"""Spells a command for the scope being shown: `Call.command`."""

_KIND_STYLES = {"dream": "magenta", "rollback": "cyan", "agent": "blue", "sync": "red"}


def log(
    revisions: Sequence[Revision],
    scope_name: Callable[[str], str] | None = None,
    *,
    with_changes: bool = False,
    authors: bool = False,
) -> Iterator[Line]:
    """One aligned line a revision. `scope_name` adds a column for the scope."""
    scopes = {revision.scope for revision in revisions}
    names = {scope: scope_name(scope) for scope in scopes} if scope_name else {}
    rows = (
        [*_who(revision, authors), ("bold", names.get(revision.scope, "")), ("", "")]
        for revision in revisions
    )
    counts = [_counts(revision) for revision in revisions]
    widths = [max(len(text) for _, text in column) for column in zip(*counts, strict=True)]
    for index, (revision, line) in enumerate(zip(revisions, table(rows), strict=True)):
        columns = zip(counts[index], widths, strict=True)
        numbers = [(style, text.ljust(width + 1)) for (style, text), width in columns if width]
        if with_changes and index:
            yield Line()
        start = Line(*line.spans, *numbers, " " if numbers else "")
        yield Line(*start.spans, revision.summary, hang=sum(len(text) for _, text in start.spans))
        if with_changes:
            yield from changes(revision.changes or (), "  ")


def show(revision: Revision, command: Command) -> Iterator[Line]:
    when = datetime.fromisoformat(revision.time).astimezone().strftime("%Y-%m-%d %H:%M:%S %z")
    facts = {
        "revision": revision.rev,
        "kind": revision.kind,
        "time": f"{when} ({ago(revision.time)})",
        "machine": revision.machine,
        "author": revision.author,
        "session": revision.session,
        "branch": revision.branch,
        "run": revision.run,
        "model": revision.model,
        "summary": revision.summary,
    }
    yield from table([("dim", key), ("", value)] for key, value in facts.items() if value)
    yield Line()
    if revision.changes:
        yield from changes(revision.changes)
        yield from _undo(revision, Diff(changes=revision.changes, old=None, new=None), command)
    else:
        yield Line("No entry changed.")


def diff(
    compared: Diff, command: Command, scope_name: Callable[[str], str] | None = None
) -> Iterator[Line]:
    if revision := compared.revision:
        yield from log([revision])
        yield Line()
    yield from by_scope(compared.changes, scope_name, changes)
    touched = {
        entry.file
        for change in compared.changes
        for entry in (change.before, change.after, *change.sources)
        if entry
    }
    for file in compared.files:
        if file not in touched:
            yield Line(("bold", file), ": changed outside its entries; --raw shows how", hang=2)
    if revision and (compared.changes or compared.files):
        yield from _undo(revision, compared, command)
    elif revision:
        yield Line("No entry changed.")


def stat(
    files: Sequence[dict[str, Any]], scope_name: Callable[[str], str] | None
) -> Iterator[Line]:
    yield from table(
        [
            ("dim", scope_name(row["scope"]) if scope_name else ""),
            ("bold", row["file"]),
            ("", ", ".join(f"{n} {op}" for op, n in row.items() if n and isinstance(n, int))),
        ]
        for row in files
    )


def blame(items: Sequence[Blame], *, authors: bool) -> Iterator[Line]:
    with_file = any(item.entry.file != MAIN_FILE for item in items)
    who = cache(lambda revision: _who(revision, authors))
    rows = (
        [
            ("", short_id(item.entry.id)),
            *who(item.revision),
            ("", _standing(item.entry) + _first_line(item.entry.text)),
        ]
        for item in items
    )
    previous = None
    for item, line in zip(items, table(rows, indent="  ", clip=True), strict=True):
        heading = place(item.entry, with_file=with_file)
        if heading != previous:
            yield Line(("bold", heading))
        previous = heading
        yield line


def life(items: Sequence[Blame], *, authors: bool) -> Iterator[Line]:
    rows = ([*_who(item.revision, authors), ("", item.revision.summary)] for item in items)
    if items and items[0].change and items[0].change.after and (now := _standing(items[0].entry)):
        yield Line("Now: ", ("cyan", now.strip()[1:-1]))
    for item, line in zip(items, table(rows, clip=True), strict=True):
        yield line
        if item.change:
            yield from change_block(item.change)
        if session := item.revision.session:
            yield from _conversation(session, item)
    if gate := items[0].gate if items else None:
        yield Line()
        yield from gates.of_entry(gate)
    if uses := items[0].uses if items else ():
        yield Line()
        yield Line(
            f"Last used {ago(uses[0].time)}, and given to {count(len(uses), 'conversation')}:"
        )
        for use in uses[:10]:
            yield Line("  ", use.session, ("dim", f"  {ago(use.time)}  {', '.join(use.how)}"))


def patch(data: bytes) -> Iterator[Line]:
    styles = {"+": "green", "-": "red", "@": "cyan", "d": "bold"}
    for row in split_lines(data.decode("utf-8", "replace"))[:-1]:
        yield Line((styles.get(row[:1], ""), row))


def _conversation(session: str, item: Blame) -> Iterator[Line]:
    yield Line(("dim", "  from conversation "), session, ("dim", f"  {item.transcript or ''}"))
    words = sorted(dict.fromkeys(re.findall(r"\w+", item.entry.text)), key=len, reverse=True)
    command = ["gitmem", "history", " ".join(words[:2]), "--session", session]
    # Conversations do not sync, so only the machine that had one can show it.
    where = "" if item.transcript else f" on {item.revision.machine}"
    yield Line(("dim", f"  Read it{where}: "), shlex.join(command))


def _who(revision: Revision, author: bool) -> list[Span]:
    return [
        ("yellow", short_rev(revision.rev)),
        ("dim", ago(revision.time)),
        (_KIND_STYLES.get(revision.kind, ""), revision.kind),
        ("dim", f"{revision.author} on {revision.machine}" if author else revision.machine),
    ]


def _counts(revision: Revision) -> list[Span]:
    numbers = (
        ("green", "+", revision.added),
        ("yellow", "~", revision.changed),
        ("red", "-", revision.removed),
    )
    return [(style, f"{sign}{number}" if number else "") for style, sign, number in numbers]


def _standing(entry: Entry) -> str:
    """It comes before the text, which may be cut short."""
    marks = "".join(text for _, text in badges(entry)).strip()
    return f"{marks} " if entry.out_of_force or entry.unaccepted or entry.conflict else ""


def _first_line(text: str) -> str:
    first, *rest = split_lines(text)
    return f"{first} (+{count(len(rest), 'line')})" if rest else first


def _undo(revision: Revision, compared: Diff, command: Command) -> Iterator[Line]:
    yield Line()
    rollback = command("rollback", short_rev(revision.rev))
    if revision.kind == "sync":
        yield Line(("dim", "Settle what it flagged: "), command("conflicts"))
    elif len(own := [change for change in compared.changes if not change.effect]) > 1:
        example = min(own, key=lambda change: change.op != "removed")
        one = f"--entry {short_id(example.id)}"
        yield Line(("dim", "Undo all of it: "), rollback, ("dim", "    One entry: add "), one)
    else:
        yield Line(("dim", "Undo it: "), rollback)
