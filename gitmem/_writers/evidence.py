"""A project's past conversations, as evidence for a dream or for distill."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any, NamedTuple

from gitmem._clients.turns import Reader
from gitmem._home import conversations, kinds
from gitmem._home.scope import Scope
from gitmem._projects import sessions
from gitmem._search.conversations import transcripts_of
from gitmem._transcripts import lines
from gitmem._transcripts.excerpt import Excerpt, fit, size
from gitmem._writers.run import ActiveRun


class Source(NamedTuple):
    session: str
    transcript: str | None
    record: conversations.Conversation | None
    """None for a transcript that was named for this run alone."""


def sources(run: ActiveRun, given: Sequence[str]) -> list[Source]:
    """The transcripts given, and then the project's sessions, the latest first."""
    home, files = run.workspace.home, list(dict.fromkeys(map(os.path.realpath, given)))
    stems = [os.path.splitext(os.path.basename(file))[0] for file in files]
    found = [
        Source(stem if stems.count(stem) == 1 else f"{stem}-{number}", file, None)
        for number, (stem, file) in enumerate(zip(stems, files, strict=True), 1)
    ]
    if run.scope.kind is kinds.PROJECT:
        known = {each["session"]: each for each in sessions.conversations_of(home, run.scope.id)}
        transcripts = transcripts_of(run.workspace, run.scope.id, keep=not run.dry_run)
        ids = dict.fromkeys([*sessions.sessions_of(home, run.scope.id), *known, *transcripts])
        every = [Source(id, transcripts.get(id), known.get(id, {"session": id})) for id in ids]
        for source in sorted(every, key=_last_active)[::-1]:
            if not source.transcript or os.path.realpath(source.transcript) not in files:
                found.append(source)
    return found


def _last_active(source: Source) -> float:
    return conversations.last_active({**(source.record or {}), "transcript": source.transcript})


def _moment(seconds: float) -> str:
    return datetime.fromtimestamp(seconds, UTC).isoformat(timespec="seconds")


def _paged(sized: Sequence[tuple[dict[str, Any], int]], room: int) -> list[list[dict[str, Any]]]:
    pages: list[list[dict[str, Any]]] = [[]]
    used = 0
    for shown, cost in sized:
        if used + cost > room and pages[-1]:
            pages.append([])
            used = 0
        used += cost
        pages[-1].append(shown)
    return pages


class Unreviewed:
    """What no dream on this machine has read yet, in pages that each fit a request.

    The latest conversations are chosen, and then given oldest first.
    """

    def __init__(self, run: ActiveRun, given: Sequence[str], room: int, most_pages: int) -> None:
        self._run = run
        self._marks: dict[str, dict[str, Any]] = {}
        chosen: list[tuple[dict[str, Any], int]] = []
        self.pages: list[list[dict[str, Any]]] = [[]]
        for source in sources(run, given):
            for quoted, marks in self._read(source, room // 2):
                shown = {"session": source.session, **quoted}
                chosen.append((shown, size(str(shown))))
                pages = _paged(sorted(chosen, key=lambda each: str(each[0]["ended"])), room)
                if len(pages) > most_pages:
                    run.notes.append("Older conversations are left for the next dream.")
                    return
                self.pages = pages
                if source.record:
                    self._marks[source.session] = marks

    def _read(self, source: Source, room: int) -> Iterator[tuple[dict[str, Any], dict[str, Any]]]:
        record = source.record or {}
        if source.transcript:
            excerpt, began, time = Excerpt(room), None, None
            with suppress(FileNotFoundError):
                start = lines.resume(source.transcript, record.get("dream"))
                scrubber = self._run.workspace.scrubber().for_model()
                reader = Reader(source.transcript, start, scrubber.clean)
                for turn in reader:
                    excerpt.add(turn)
                    began, time = began or turn.time, turn.time or time
                if excerpt:
                    mark = lines.mark(source.transcript, reader.end)
                    ended = time or _moment(_last_active(source))
                    yield (
                        {"began": began, "ended": ended, "turns": excerpt.turns()},
                        {"dream": mark},
                    )
            return
        # The client deleted the transcript, or it is on another machine: its checkpoint remains.
        scope = Scope.of_session(self._run.workspace.home, source.session)
        if scope.head() not in (None, record.get("dreamed_at")) and not record.get("dream"):
            with self._run.workspace.reading(scope) as history:
                notes = "\n".join(entry.text for entry in history.state().entries())
                ended = _moment(history.commit(str(history.head)).time)
                yield {"ended": ended, "checkpoint": fit(notes, room)}, {"dreamed_at": history.head}

    def mark_reviewed(self) -> None:
        for session, marks in self._marks.items():
            with conversations.changing(self._run.workspace.home, session) as record:
                record |= {**marks, "project": self._run.scope.id}
