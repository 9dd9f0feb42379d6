"""The command that says what memory cost, and what it did."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from gitmem import _usage_words as words
from gitmem._cli.call import Call
from gitmem._cli.params import Param
from gitmem._cli.text import Line, Span, count, table
from gitmem._short import short_id
from gitmem.records import Entry, Usage

_MOST_GATES = 3
_MOST_UNUSED = 3
_LONGEST_TEXT = 76
_INDENT = "  "


def usage(
    call: Call,
    since: Annotated[
        str | None, Param("--since TIME", "From this time on; by default, the last 30 days.")
    ] = None,
) -> None:
    """Show what memory cost, and what it did.

    Requests to models and the text given to agents are counted for the whole store, on this
    machine. Gates that fired and notes that were never used are those that an agent here reads.

        gitmem usage
        gitmem usage --since "7 days ago"
    """
    found = call.memory.usage(since)
    call.answer(found, _lines(call, found))


def _lines(call: Call, found: Usage) -> Iterator[Line]:
    yield Line(("bold", f"The whole store on this machine, {words.period(found)}"))
    if found.writers or found.given:
        yield from _costs(found)
    else:
        yield _remark(words.NOTHING, style="")
        yield _remark(words.FIRST_STEPS, style="")
    if found.conversations or found.notes:
        yield Line()
        yield Line(("bold", f"What an agent reads in {call.memory.name}"))
        yield from _gates(found)
        yield from _unused(found)
    if found.conversations:
        yield _remark(words.coverage(call.memory.setting("gc.session_days")))


def _costs(found: Usage) -> Iterator[Line]:
    if found.writers:
        yield from _numbers(words.WRITER_HEADS, words.writer_rows(found))
        yield _remark(words.about_requests(found))
    else:
        yield _remark(words.NO_REQUESTS, style="")
    yield Line()
    if found.given:
        yield from _numbers(("given to agents", *words.GIVEN_HEADS[1:]), words.given_rows(found))
        yield _remark(words.ESTIMATE)
        yield _remark(words.recalls(found), style="")
    else:
        yield _remark(words.NO_TEXT, style="")


def _numbers(heads: words.Row, rows: Sequence[words.Row]) -> Iterator[Line]:
    """The last three columns are numbers, which are set to the right."""
    every = [heads, *rows]
    widths = [0] * (len(heads) - 3) + [max(len(row[n]) for row in every) for n in (-3, -2, -1)]

    def spans(row: words.Row) -> list[Span]:
        style = "dim" if row is heads else ""
        return [(style, cell.rjust(width)) for cell, width in zip(row, widths, strict=True)]

    return table(map(spans, every), indent=_INDENT)


def _gates(found: Usage) -> Iterator[Line]:
    if not found.gates:
        yield _remark(words.NO_FIRINGS, style="")
        return
    fired = count(sum(each.fired for each in found.gates), "time")
    which = f" The top {_MOST_GATES} of {len(found.gates)}:" if found.gates[_MOST_GATES:] else ""
    yield _remark(f"Gates fired {fired}.{which}", style="")
    rows: list[list[Span]] = [
        [("yellow", short_id(each.id)), ("", count(each.fired, "time")), _cut(words.rule(each))]
        for each in found.gates[:_MOST_GATES]
    ]
    yield from table(rows, indent=2 * _INDENT, clip=True)


def _unused(found: Usage) -> Iterator[Line]:
    if not (found.unused and found.conversations):
        yield _remark(words.unused(found), style="")
        return
    which = " The oldest (--json has all):" if found.unused[_MOST_UNUSED:] else ""
    yield _remark(words.unused(found) + which, style="")
    yield from table(map(_note, found.oldest_unused[:_MOST_UNUSED]), indent=2 * _INDENT, clip=True)
    yield _remark(words.UNUSED_IS_NOT_USELESS)


def _note(entry: Entry) -> list[Span]:
    text = " ".join(" ".join([*entry.lead_ins, entry.text]).split())
    return [("yellow", short_id(entry.id)), ("cyan", "rule" if entry.is_rule else ""), _cut(text)]


def _cut(text: str) -> Span:
    return "", text[: _LONGEST_TEXT - 3] + "..." if text[_LONGEST_TEXT:] else text


def _remark(text: str, style: str = "dim") -> Line:
    return Line(_INDENT, (style, text), hang=len(_INDENT))
