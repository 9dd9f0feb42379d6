"""Gates: what each stops, what it would have stopped, and how often it has."""

import shlex
from collections.abc import Callable, Iterator, Sequence

from gitmem import _gate_words as words
from gitmem._cli.text import Line, table
from gitmem._cli.views.entries import below_lead_in, block, plain
from gitmem._home import kinds
from gitmem._short import short_id, short_rev
from gitmem.records import Enforcement, Firing, Gate

_MARGIN = " " * 12
_MOST_LISTED_FIRINGS = 3


def listing(
    found: Sequence[Gate], scope_name: Callable[[str], str], command: Callable[..., str]
) -> Iterator[Line]:
    above = None
    for gate in found:
        title = "Gates" if gate.armed else "Proposed gates"
        heading = f"{title} of {scope_name(gate.entry.scope)}"
        if heading != above:
            yield from [Line()] if above else []
            yield Line(("bold", heading))
        above = heading
        yield from rule(gate)
        yield from evidence(gate, _MARGIN, _MOST_LISTED_FIRINGS) if gate.armed else ()
    if any(not gate.armed for gate in found):
        flags = {kinds.flag_of(g.entry.scope) for g in found if not g.armed} & {"--global"}
        yield Line()
        yield Line(("dim", "Replay and arm one: "), command("enforce", "ID"))
        yield Line(("dim", "Decline one:        "), command("enforce", "ID", "--off"))
        if flags and "--global" not in shlex.split(command()):
            yield Line(("dim", "Add --global for a rule of global memory."))


def rule(gate: Gate) -> Iterator[Line]:
    entry = gate.entry
    yield from block(
        [("yellow", f"  {short_id(entry.id)}  ")], below_lead_in(entry, plain(entry.text))
    )
    if gate.problem:
        yield Line(_MARGIN, ("red", f"It stops nothing: {gate.problem}"), hang=14)
    else:
        yield Line(_MARGIN, ("cyan", words.stops(gate)), hang=14)


def of_entry(gate: Gate) -> Iterator[Line]:
    """For `blame`, which names conversations in full."""
    state = "Its gate was lifted." if not gate.armed else gate.problem or words.stops(gate)
    yield Line(f"{state} {words.fired(gate)}", hang=2)
    rows = ([("", f.session), ("dim", words.when(f)), ("", f.what)] for f in gate.firings)
    yield from table(rows, indent="  ", clip=True)


def evidence(gate: Gate, indent: str, most: int | None = None) -> Iterator[Line]:
    yield Line(indent, ("dim", words.fired(gate)))
    yield from _firings(gate.firings[:most], indent + "  ")


def _firings(firings: Sequence[Firing], indent: str) -> Iterator[Line]:
    rows = (
        [("dim", each.session[:8]), ("dim", words.when(each)), ("", each.what)] for each in firings
    )
    return table(rows, indent=indent, clip=True)


def preview(result: Enforcement) -> Iterator[Line]:
    yield from rule(result.gate)
    if result.replay:
        yield Line()
        yield Line(words.replayed(result.replay, result.gate), hang=2)
        yield from _firings(result.replay.examples, "  ")
        yield from (Line(note, hang=2) for note in result.replay.notes)
    yield from (Line(("yellow", note), hang=2) for note in result.notes)


def outcome(result: Enforcement, command: Callable[..., str]) -> Iterator[Line]:
    id, status = short_id(result.gate.entry.id), result.status
    if status == "unchanged":
        yield Line(f"{id} has this gate already." if result.gate.armed else f"{id} has no gate.")
    elif result.dry_run:
        yield Line(f"This was a dry run, and nothing was {status}.")
    elif status == "armed":
        yield Line(
            f"Armed the gate of {id}, and pinned its rule. It holds from the next tool call."
        )
        yield Line(("dim", "Lift it: "), command("enforce", id, "--off"))
    else:
        yield Line(f"{status.capitalize()} the gate of {id}. It is not proposed again.")
        yield Line(("dim", "Undo it: "), command("rollback", short_rev(result.rev or "")))
    if not result.replay:
        yield from (Line(note, hang=2) for note in result.notes)
