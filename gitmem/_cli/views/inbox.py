"""The inbox: each group with all that a decision on it covers, and the command that makes it."""

from collections.abc import Callable, Iterator, Sequence

from gitmem import _effect_words as words
from gitmem._cli.text import Line, count
from gitmem._cli.views import gates
from gitmem._cli.views.changes import by_scope, change_block, changes
from gitmem._cli.views.entries import block, in_passage, place
from gitmem._format import ago, makers, subject, tally, who
from gitmem._short import short_id, short_rev
from gitmem.records import Change, Incoming, Review

ScopeName = Callable[[str], str]
_MOST_FOLDED_LINES = 6


def report(groups: Sequence[Review], scope_name: ScopeName) -> Iterator[Line]:
    for number, each in enumerate(groups):
        if number:
            yield Line()
        yield from group(each, scope_name)
    if len(groups) > 1:
        new = [each for each in groups if each.state == "new"]
        total = sum(len(each.changes) for each in new)
        parts = [f"{count(total, 'new change')} in {count(len(new), 'group')}"] if new else []
        if waiting := len(groups) - len(new):
            parts.append(f"{count(waiting, 'group')} to decide on")
        yield Line()
        yield Line(f"{', and '.join(parts)}.")


def group(found: Review, scope_name: ScopeName) -> Iterator[Line]:
    yield Line(("bold", found.title), hang=2)
    if found.state == "new":
        yield from _new(found, scope_name)
    elif found.state == "held":
        yield from _notes(found)
        yield from _ranked(found, found.changes, None)
        if not found.changes:
            yield Line(("dim", "  It would no longer change anything."))
        yield from _commands(("Apply it: ", "Drop it:  "), found.commands)
    elif found.state == "conflict":
        yield from _conflict(found)
    elif found.state == "proposed":
        yield from _proposed(found)
    else:
        yield from _notes(found)
        yield from incoming(found.incoming, "  ")
        yield from _commands(("Accept: ", "Reject: "), found.commands)


def _notes(found: Review) -> Iterator[Line]:
    return (Line("  ", ("yellow", note), hang=4) for note in found.notes)


def _commands(labels: Sequence[str], commands: Sequence[str]) -> Iterator[Line]:
    for label, command in zip(labels, commands, strict=False):
        yield Line(("dim", f"  {label}"), command)


def _new(found: Review, scope_name: ScopeName) -> Iterator[Line]:
    scopes = list(dict.fromkeys(revision.scope for revision in found.revisions))
    branches = dict.fromkeys(f"branch {each.branch}" for each in found.revisions if each.branch)
    facts = [makers(found), ago(found.revisions[0].time), *map(scope_name, scopes), *branches]
    yield Line("  ", ("dim", ", ".join(facts)), hang=4)
    yield from _ranked(found, words.rows(found), scope_name if scopes[1:] else None)
    yield from _folded(found)
    if traceless := words.traceless(found):
        yield Line(("dim", f"  Agents get nothing of: {traceless}"))
    elif not found.changes and not found.gone and not found.notes:
        yield Line(("dim", "  No entry differs in the end."))
    yield from _notes(found)
    if found.changes:
        yield from _commands(["Undo: "] * len(found.commands), found.commands)


def _ranked(found: Review, rows: Sequence[Change], scope_name: ScopeName | None) -> Iterator[Line]:
    """What weakens a rule comes first."""

    def show(items: Sequence[Change], indent: str) -> Iterator[Line]:
        return changes(items, indent, with_rules=True, among=rows)

    for some in (rows[: len(found.rules)], rows[len(found.rules) :]):
        in_order = sorted(some, key=lambda change: subject(change).scope)
        yield from by_scope(in_order, scope_name, show, "  ")


def _folded(found: Review) -> Iterator[Line]:
    ids, places = set(found.folded), dict[str, list[Change]]()
    for change in (each for each in found.changes if each.id in ids):
        places.setdefault(place(subject(change)), []).append(change)
    if not places:
        return
    yield Line(("dim", f"  Folded, and still new: {count(len(ids), 'plain change')}"))
    for heading, some in list(places.items())[:_MOST_FOLDED_LINES]:
        yield Line(("dim", f"    {heading}: {tally(some)}"), clip=True)
    if more := len(list(places)[_MOST_FOLDED_LINES:]):
        yield Line(("dim", f"    and in {count(more, 'more section')}"))
    yield Line(("dim", "  Read them: "), "gitmem review --full")


def _conflict(found: Review) -> Iterator[Line]:
    heading = place(found.rivals[0].entry)
    yield Line("  ", ("dim", f"{heading}. Agents get every version until you keep one."), hang=4)
    for version, command in zip(found.rivals, found.commands, strict=True):
        entry, made = version.entry, version.revision
        rows = [*in_passage(entry), [("dim", f"{who(made)}, {ago(made.time)}")]]
        yield from block([("yellow", f"  {short_id(entry.id)}  ")], rows)
        yield Line(("dim", f"{'':12}Keep it: "), command)


def _proposed(found: Review) -> Iterator[Line]:
    for gate, command in zip(found.gates, found.commands, strict=True):
        yield from gates.rule(gate)
        yield Line(("dim", f"{'':12}Replay and arm it: "), command)
    yield Line(("dim", "  Nothing is stopped until you arm one. With --off, you decline it."))
    yield from _notes(found)


def incoming(items: Sequence[Incoming], indent: str = "") -> Iterator[Line]:
    """Nothing is folded or cut short, since this is what a person agrees to."""
    above = None
    for together in words.decisions(items):
        entry = subject(together[0].change)
        where = " > ".join([entry.file, *entry.section])
        by = "a conflict, which is one decision" if together[1:] else _maker(together[0])
        if (where, by) != above or together[1:]:
            yield Line(indent, ("bold", where), ("dim", f"  {by}"), hang=len(indent) + 4)
        above, margin = (where, by), indent + " " * 14
        for each in together:
            yield from change_block(each.change, indent + "  ")
            if together[1:] and each.revision.kind != "sync":
                yield Line(margin, ("dim", _maker(each)))
            if each.flags:
                yield Line(margin, ("yellow", f"look again: {', '.join(each.flags)}"))


def _maker(each: Incoming) -> str:
    made = each.revision
    return f"{made.author} on {made.machine}, {ago(made.time)}, in {short_rev(made.rev)}"
