"""What a gate would have stopped in the past conversations on this machine."""

import os
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

from gitmem._arguments import launched_by
from gitmem._clients.turns import Reader
from gitmem._entries.gates import Gate
from gitmem._gates import patterns
from gitmem._gates.calls import Call
from gitmem._home import conversations, trace
from gitmem._projects import projects
from gitmem._search.conversations import transcripts_of
from gitmem._store.message import one_line
from gitmem._workspace import Workspace
from gitmem.records import Firing, Replay

_MOST_CONVERSATIONS = 300
_MOST_EXAMPLES = 8
_LONGEST_EXAMPLE = 200


class _Past(NamedTuple):
    session: str
    transcript: str
    root: str


def replay(workspace: Workspace, gate: Gate) -> Replay:
    every = sorted(set(_pasts(workspace)), key=_last_written, reverse=True)
    tally = _Tally(gate)
    for number, past in enumerate(every[:_MOST_CONVERSATIONS], 1):
        workspace.progress(f"Replaying conversation {number} of {len(every[:_MOST_CONVERSATIONS])}")
        with trace.tolerating("replaying a conversation", OSError):
            tally.follow(past)
    notes = list(tally.notes())
    if every[_MOST_CONVERSATIONS:]:
        notes.append(f"Only the latest {_MOST_CONVERSATIONS} of {len(every):,} were replayed.")
    clean = workspace.scrubber().for_model().clean
    examples = (
        Firing(
            session=each.session,
            time=each.time,
            what=one_line(clean(each.what), _LONGEST_EXAMPLE),
            outcome=each.outcome,
        )
        for each in _varied(tally.stopped)
    )
    return Replay(
        conversations=tally.conversations,
        calls=tally.calls,
        stopped=len(tally.stopped),
        stopped_in=len({each.session for each in tally.stopped}),
        examples=tuple(examples),
        notes=tuple(notes),
    )


def _pasts(workspace: Workspace) -> Iterator[_Past]:
    """A global gate holds in every project."""
    home, own = workspace.home, workspace.project
    roots = {workspace.project_id_of(workspace.scope): own.root or ""}
    if workspace.is_global:
        known = projects.known(home, own.id)
        roots = {each.id: next(iter(each.paths), "") for each in known} | roots
    for project, root in roots.items():
        for session, file in transcripts_of(workspace, project, keep=False).items():
            yield _Past(session, file, str(conversations.read(home, session).get("root", root)))


def _last_written(past: _Past) -> float:
    return os.path.getmtime(past.transcript) if os.path.exists(past.transcript) else 0


class _Tally:
    def __init__(self, gate: Gate) -> None:
        self._gate = gate
        self.conversations = self.calls = 0
        self.stopped: list[Firing] = []
        self._launched = Counter[str]()
        self._unproven = 0

    def follow(self, past: _Past) -> None:
        gate, passed, tried = self._gate, set[str](), set[str]()
        for turn in Reader(past.transcript):
            if turn.role not in ("command", "file"):
                continue
            script, files = (turn.text, []) if turn.role == "command" else ("", [turn.text])
            call = Call(script, files, past.root, past.root)
            self.calls += 1
            if breach := call.breach(gate, passed):
                self._stop(past.session, turn.time, breach.what)
                self._unproven += bool(breach.missing) and tried.issuperset(breach.missing)
            else:
                self._note_launched(call)
            if call.writes:
                passed, tried = set(), set()
            passed.update(filter(call.proves, gate.needs))
            tried.update(filter(call.runs, gate.needs))
        self.conversations += 1

    def _stop(self, session: str, time: str | None, what: str) -> None:
        firing = Firing(
            session=session, time=time, what=what, outcome="asked" if self._gate.asks else "denied"
        )
        self.stopped.append(firing)

    def _note_launched(self, call: Call) -> None:
        for pattern in self._gate.commands:
            for command in call.commands:
                launched = launched_by(command)
                if (
                    launched
                    and patterns.fits(pattern, launched)
                    and not patterns.fits(pattern, command)
                ):
                    launcher = command.words[: -len(launched.words)]
                    self._launched[" ".join([*launcher, pattern])] += 1

    def notes(self) -> Iterator[str]:
        for pattern, count in self._launched.most_common(3):
            yield f"`{pattern}` does not fit, and is in {count} of the calls. Add it to stop those."
        if self._unproven:
            yield (
                f"For {self._unproven} of them the check had run, but in a way that hides whether "
                "it succeeded, such as into a pipe. The agent is told to run it again by itself."
            )


def _varied(stopped: list[Firing]) -> list[Firing]:
    """The same command twenty times would hide the one that should not have been stopped."""
    first = {tuple(each.what.split()[:4]): each for each in reversed(stopped)}
    times = Counter(tuple(each.what.split()[:4]) for each in stopped)
    order = [words for words, _ in times.most_common()]
    half = _MOST_EXAMPLES // 2
    return [first[words] for words in dict.fromkeys([*order[:half], *order[-half:]])]
