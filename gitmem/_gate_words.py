"""What a gate stops and has stopped, in words for the terminal and the page."""

from collections.abc import Iterable
from contextlib import suppress

from gitmem._format import ago, count
from gitmem.records import Firing, Gate, Replay


def stops(gate: Gate) -> str:
    verbs = ("Asks you before", "Denies") if gate.armed else ("Would ask you before", "Would deny")
    parts = [_listed(gate.commands, "or")] if gate.commands else []
    if gate.needs:
        parts[0] += f" until {_listed(gate.needs, 'and')} has succeeded since the last write"
    if gate.writes:
        parts.append(f"changes to {_listed(gate.writes, 'or')}")
    return f"{verbs[not gate.ask]} {', and '.join(parts)}."


def _listed(patterns: Iterable[str], word: str) -> str:
    return f" {word} ".join(f"`{each}`" for each in patterns)


def fired(gate: Gate) -> str:
    if not gate.fired:
        return "It has not fired on this machine."
    where = count(len(gate.conversations), "conversation")
    return f"It has fired {count(gate.fired, 'time')}, in {where}."


def replayed(replay: Replay, gate: Gate) -> str:
    if not replay.conversations:
        return "This machine has no past conversations to replay it on."
    past = f"{count(replay.conversations, 'past conversation')}, with {count(replay.calls, 'call')}"
    verb = "asked about" if gate.ask else "stopped"
    if not replay.stopped:
        return f"In {past}, it would have {verb} nothing."
    where = count(replay.stopped_in, "conversation")
    return f"In {past}, it would have {verb} {count(replay.stopped, 'call')} in {where}:"


def when(firing: Firing) -> str:
    """A transcript may give no time, or anything in its place."""
    with suppress(ValueError, OverflowError, OSError):
        return ago(firing.time or "")
    return ""
