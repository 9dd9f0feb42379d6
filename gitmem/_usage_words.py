"""Putting what memory cost and did into words, the same way in the terminal and on the page."""

from collections.abc import Sequence
from datetime import datetime

from gitmem._format import count
from gitmem.records import GateUsage, GivenKind, Usage, WriterUsage

_GIVEN: dict[GivenKind, str] = {
    "start": "start of a conversation",
    "subagent": "start of a subagent",
    "reminder": "reminder with a prompt",
    "prompt": "recall for a prompt",
    "file": "recall for a file",
    "command": "recall for a command",
    "again": "rule said again",
    "gate": "reason of a gate",
    "tool": "answer of a tool",
    "other": "late checkpoint or visit",
}
Row = Sequence[str]

WRITER_HEADS = ("writer", "model", "requests", "tokens in", "tokens out")
GIVEN_HEADS = ("text", "times", "bytes", "tokens (estimate)")
NOTHING = "No request to a model and no text for an agent was counted in this period."
FIRST_STEPS = "`gitmem setup` connects your agents, and `gitmem learn` reads past conversations."
NO_REQUESTS = "No request was made to a model."
NO_TEXT = "No agent was given anything. If none is connected yet, run `gitmem setup`."
NO_FIRINGS = "No gate fired."
ESTIMATE = "At 3 bytes a token. A text counts once, though it stays in the agent's context."
UNUSED_IS_NOT_USELESS = (
    "What a client loads by itself, as from CLAUDE.md, is not counted, and a rule that is obeyed "
    "is never looked up. So this is no reason to drop a rule."
)


def period(usage: Usage) -> str:
    start = datetime.fromisoformat(usage.since)
    return f"since {start.day} {start:%b} {start.year}, {start:%H:%M}"


def writer_rows(usage: Usage) -> list[Row]:
    """With a total, if there are several."""
    rows: list[Row] = [(each.writer, _model(each), *_writer_sums([each])) for each in usage.writers]
    return [*rows, ("total", "", *_writer_sums(usage.writers))] if rows[1:] else rows


def _model(row: WriterUsage) -> str:
    return f"{row.model or 'default'} ({row.backend})" if row.backend else row.model or ""


def _writer_sums(rows: Sequence[WriterUsage]) -> list[str]:
    return _sums([(each.requests, each.input_tokens, each.output_tokens) for each in rows])


def about_requests(usage: Usage) -> str:
    dry = sum(each.in_dry_runs for each in usage.writers)
    failed = sum(each.failed for each in usage.writers)
    sentences = ["Cached tokens count as tokens in."]
    if dry:
        sentences.append(f"Dry runs made {count(dry, 'request')}.")
    if failed:
        sentences.append(f"No answer, and so no count of tokens, came for {failed:,}.")
    return " ".join(sentences)


def given_rows(usage: Usage) -> list[Row]:
    """With a total, if there are several."""
    numbers = {each.kind: (each.times, each.bytes, each.estimated_tokens) for each in usage.given}
    rows: list[Row] = [(_GIVEN[kind], *_sums([own])) for kind, own in numbers.items()]
    return [*rows, ("total", *_sums(list(numbers.values())))] if rows[1:] else rows


def _sums(rows: Sequence[Sequence[int]]) -> list[str]:
    return [f"{sum(column):,}" for column in zip(*rows, strict=True)]


def recalls(usage: Usage) -> str:
    if not usage.recalls:
        return "Nothing was recalled."
    times = {each.kind: each.times for each in usage.given}
    causes = ("prompt", "file", "command")
    parts = ", ".join(f"{number:,} by {kind}" for kind, number in times.items() if kind in causes)
    return f"Recalls: {usage.recalls:,} ({parts})."


def rule(gate: GateUsage) -> str:
    return " ".join(gate.text.split()) if gate.text else "(a rule that is no longer in force)"


def unused(usage: Usage) -> str:
    if not usage.notes:
        return "There are no notes yet."
    if not usage.conversations:
        return "No conversation is on record yet, so it is too early to say which notes are used."
    among = f"the {count(usage.conversations, 'conversation')} on record"
    if not usage.unused:
        return f"Every note was given in {among}."
    return f"{len(usage.unused):,} of {count(usage.notes, 'note')} never came up in {among}."


def coverage(session_days: int) -> str:
    """Gates and unused notes rest on other records than the ledger."""
    if not session_days:
        return "The records are of this machine."
    return f"The records are of this machine; `gitmem gc` drops those idle for {session_days} days."
