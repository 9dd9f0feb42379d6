"""Putting records into words, the same way in the terminal and on the page."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from itertools import pairwise
from typing import get_args

from gitmem import _entries
from gitmem.records import OPS, Change, Entry, Hit, Review, Revision, SideEffect

# Controls, line separators, direction marks and overrides, lone surrogates and invisible tags.
UNSAFE = (
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u061c\u200e\u200f\u2028-\u202e\u2066-\u2069"
    "\ud800-\udfff\U000e0000-\U000e007f]"
)

Span = tuple[str, str]
"""A style and its text."""
# Thai, kana and Han put no spaces between words, so each of their characters stands alone.
_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_TOKEN = (
    rf"\d+(?:[.,]\d+)+|(?:[^\W{_UNSPACED}]|[\u0300-\u036f\u0900-\u0dff]|(?<=\w)['’](?=\w))+|\s+|."
)
"""Its wide ranges are slow to compile, so that waits until it is used."""
_MOST_COMPARISONS = 1_000_000
_CONTEXT_CHARACTERS = 80
_CUED = "given cues"


def safe(text: str) -> str:
    """Spell out the characters that could move the cursor, reorder text or hide it."""
    return text if text.isprintable() else re.sub(UNSAFE, _spell, text)


def _spell(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x100 else f"<U+{code:04X}>"


def split_lines(text: str) -> list[str]:
    return text.replace("\r\n", "\n").split("\n")


def count(number: int, noun: str) -> str:
    plural = noun[:-1] + "ies" if noun.endswith("ry") else noun + "s"
    return f"{number} {noun if number == 1 else plural}"


def ago(time: str, now: datetime | None = None) -> str:
    then = datetime.fromisoformat(time).astimezone()
    minutes = int(((now or datetime.now(UTC)) - then).total_seconds() / 60)
    if minutes == 0:
        return "just now"
    if 0 < minutes < 60:
        return f"{minutes} min ago"
    if 0 < minutes < 24 * 60:
        return f"{count(minutes // 60, 'hour')} ago"
    if 0 < minutes < 30 * 24 * 60:
        return f"{count(minutes // (24 * 60), 'day')} ago"
    return then.date().isoformat()


def subject(change: Change) -> Entry:
    """The entry as the change left it or, for a removal, as it last was."""
    return change.after or change.before or change.sources[0]


def tally(items: Sequence[Change]) -> str:
    """Such as `2 added, 1 superseded`. An entry that was split into rivals counts once."""
    ops = Counter(op for op, _ in _counted(items))
    ops.update(str(each.effect) for change in items for each in change.side_effects)
    names = (*OPS, "in conflict", *get_args(SideEffect), _CUED)
    return ", ".join(f"{ops[name]} {name}" for name in names if ops[name])


def total(items: Sequence[Change]) -> int:
    return len(_counted(items))


def _counted(items: Sequence[Change]) -> set[tuple[str, object]]:
    split = {c.after.conflict_id for c in items if c.op == "added" and c.after and c.after.conflict}
    return {
        ("in conflict", id)
        if (id := subject(each).conflict_id or each.id) in split
        else (_name(each), n)
        for n, each in enumerate(items)
    }


def _name(change: Change) -> str:
    is_cued = change.after and change.after.when and _entries.weighing.only_adds_cues(change)
    return _CUED if is_cued else change.effect or change.op


def who(revision: Revision) -> str:
    """Such as `claude-code on laptop`, `dream on desktop` or a person's name and machine."""
    return f"{_maker(revision)} on {revision.machine}"


def _maker(revision: Revision) -> str:
    names = {"agent": revision.agent or "an agent", "manual": revision.author or "by hand"}
    return names.get(revision.kind, revision.kind)


def makers(group: Review) -> str:
    names = " and ".join(dict.fromkeys(map(_maker, group.revisions)))
    return f"{names} on {' and '.join(dict.fromkeys(each.machine for each in group.revisions))}"


def compare(old: str, new: str) -> list[list[Span]]:
    """Rows of spans, in which the styles `old` and `new` mark what went and what came."""
    before, after = split_lines(old), split_lines(new)
    rows: list[list[Span]] = []
    for same, gone, come in _stretches(before, after):
        if same:
            rows += ([("", line)] for line in gone)
        else:
            rows += _replaced(gone, come)
    return list(_near_changes(rows))


def distinct(text: str, other: str) -> list[tuple[bool, str]]:
    """All of a text, in pieces, each with whether the other text lacks it."""
    own, others = (re.findall(_TOKEN, each) for each in (text, other))
    return [(not same, "".join(words)) for same, words, _ in _stretches(own, others) if words]


def _stretches(old: list[str], new: list[str]) -> Iterator[tuple[bool, list[str], list[str]]]:
    """Runs that are the same or differ. Past a size, all between the common ends differs."""
    from difflib import SequenceMatcher  # noqa: PLC0415

    shortest = min(len(old), len(new))
    head = next((i for i in range(shortest) if old[i] != new[i]), shortest)
    tail = next((i for i in range(shortest - head) if old[~i] != new[~i]), shortest - head)
    if head:
        yield True, old[:head], new[:head]
    gone, come = old[head : len(old) - tail], new[head : len(new) - tail]
    if len(gone) * len(come) > _MOST_COMPARISONS:
        yield False, gone, come
    else:
        for tag, a, b, c, d in SequenceMatcher(None, gone, come, autojunk=False).get_opcodes():
            yield tag == "equal", gone[a:b], come[c:d]
    if tail:
        yield True, old[-tail:], new[-tail:]


def _replaced(gone: list[str], come: list[str]) -> list[list[Span]]:
    """Pair each old line with the next new one that resembles it; the rest go or come whole."""
    rows: list[list[Span]] = []
    done = 0
    for line in gone:
        for index in range(done, min(done + 4, len(come))):
            if spans := _reworded(line, come[index]):
                rows += ([("new", skipped or " ")] for skipped in come[done:index])
                rows.append(spans)
                done = index + 1
                break
        else:
            rows.append([("old", line or " ")])
    return rows + [[("new", line or " ")] for line in come[done:]]


def _reworded(old: str, new: str) -> list[Span] | None:
    """One line with its changed words marked, or None if too little of it stayed."""
    runs: list[tuple[bool, str, str]] = []
    for same, gone, come in _stretches(re.findall(_TOKEN, old), re.findall(_TOKEN, new)):
        went, came = "".join(gone), "".join(come)
        # Changes with only a space between them read as one phrase.
        if not same and len(runs) > 1 and runs[-1][1].isspace():
            (_, space, _), (_, earlier_went, earlier_came) = runs.pop(), runs.pop()
            went, came = earlier_went + space + went, earlier_came + space + came
        runs.append((same, went, came))
    kept = sum(len(went.strip()) for same, went, _ in runs if same)
    if kept < 0.4 * min(len(old.strip()), len(new.strip())) or not kept:
        return None
    spans: list[Span] = []
    for index, (same, went, came) in enumerate(runs):
        if same:
            spans += _unchanged(went, opens=index == 0, closes=index == len(runs) - 1)
        else:
            spans += [span for span in (("old", went), ("new", came)) if span[1]]
    return spans


def _unchanged(text: str, *, opens: bool, closes: bool) -> list[Span]:
    size = _CONTEXT_CHARACTERS
    if len(text) <= 3 * size:
        return [("", text)]
    start = "" if opens else text[:size].rsplit(" ", 1)[0] + " "
    end = "" if closes else " " + text[-size:].split(" ", 1)[-1]
    return [("", start), ("dim", "..."), ("", end)]


def _near_changes(rows: list[list[Span]]) -> Iterator[list[Span]]:
    """The first row, which says what the entry is, and each changed row with its neighbours."""
    changed = [i for i, row in enumerate(rows) if any(style for style, _ in row)]
    shown = sorted({0, len(rows)}.union(*({max(i - 1, 0), i, i + 1} for i in changed)))
    for index, following in pairwise(shown):
        yield rows[index]
        hidden = rows[index + 1 : following]
        if len(hidden) > 1:
            yield [("dim", f"... {count(len(hidden), 'unchanged line')}")]
        else:
            yield from hidden


def hit_body(hit: Hit) -> str:
    """A hit's passage without the lines for its headings and globs, which views show apart."""
    text = hit.passage.partition("\n")[2] if hit.passage.startswith("## ") else hit.passage
    return text.partition("\n")[2] if hit.paths and text.startswith("Applies to: ") else text


def split_at_matches(hit: Hit, text: str) -> list[str]:
    """Pieces of a text, of which every second is a word that the search matched."""
    words = sorted({hit.snippet[start:end] for start, end in hit.highlights}, key=len)
    pattern = "|".join(map(re.escape, reversed(words)))
    return re.split(f"(?<![a-z])({pattern})(?![a-z])", text) if words else [text]


def by_place(items: Sequence[Change]) -> list[dict[str, str | int]]:
    """For each file, how many of its entries each kind of change touched."""
    files: dict[tuple[str, str], Counter[str]] = {}
    for change in _entries.weighing.with_side_effects(items):
        files.setdefault((subject(change).scope, subject(change).file), Counter())[change.op] += 1
    return [
        {"scope": scope, "file": file, **{op: ops[op] for op in OPS}}
        for (scope, file), ops in files.items()
    ]
