"""The conversations that no dream has read, cut down to the user's words, the latest first.

What lasts is nearly all in what the user said. Of the agent's part there is only the end of what a
short message answers. `learn` and the dream share one mark, so neither reads what the other has.
"""

import json
import os
from collections.abc import Callable, Iterator
from hashlib import sha256
from typing import Any, NamedTuple

from gitmem._clients.turns import Reader
from gitmem._home import conversations, kinds, trace
from gitmem._projects import sessions
from gitmem._search.conversations import transcripts_of
from gitmem._transcripts import lines
from gitmem._transcripts.excerpt import Turn, clip, fit, size
from gitmem._workspace import Workspace

MARK = "dream"
_HEARD = "heard"
"""In a conversation's record, the keys of the messages that `learn` has sent."""
_LONGEST_WHOLE = 2000
_OF_A_LONG_ONE = 1200
"""Characters. A longer message is mostly a pasted log or plan, and keeps its start and its end."""
_NEEDS_CONTEXT = 300
_CONTEXT = 160
_AROUND_TURNS = 80
"""Bytes for a conversation's id and day."""


class Unread(NamedTuple):
    session: str
    transcript: str
    start: int
    ended: float


class Piece(NamedTuple):
    """As much of one conversation as goes into one request."""

    session: str
    day: str
    turns: list[dict[str, str]]
    mark: lines.Mark | None
    """How far the transcript has been read with this piece."""
    keys: list[str]
    """Of the user's messages in it."""

    def shown(self) -> dict[str, Any]:
        return {"day": self.day, "turns": self.turns}


class _Exchange(NamedTuple):
    turns: list[dict[str, str]]
    day: str
    end: int
    key: str


def size_as_sent(value: object) -> int:
    """A request holds it as JSON, with each `<` escaped."""
    return size(json.dumps(value, ensure_ascii=False).replace("<", "\\u003c"))


def unread(workspace: Workspace) -> int:
    """How many past conversations nothing has learned from. It writes nothing."""
    if workspace.scope.kind is not kinds.PROJECT:
        return 0
    records = (conversations.read(workspace.home, id) for id in _transcripts(workspace))
    return sum(not (each.get(MARK) or each.get("checkpoint")) for each in records)


def _transcripts(workspace: Workspace) -> dict[str, str]:
    return transcripts_of(workspace, workspace.scope.id, keep=False)


def latest_first(workspace: Workspace, since: float) -> list[Unread]:
    found = []
    for session, file in _transcripts(workspace).items():
        with trace.tolerating("looking at a transcript", OSError):
            start = lines.resume(file, conversations.read(workspace.home, session).get(MARK))
            has_more = start < os.path.getsize(file) and any(lines.records(file, start))
            if has_more and (ended := lines.last_written(file)) >= since:
                found.append(Unread(session, file, start, ended))
    return sorted(found, key=lambda each: -each.ended)


class Backlog:
    """`pages` each fit one request, and there are no more than `most_pages`."""

    def __init__(self, workspace: Workspace, since: float, room: int, most_pages: int) -> None:
        self._workspace, self._room = workspace, room
        self._scrub: Callable[[str], str] = workspace.scrubber().for_model().clean
        records = sessions.conversations_of(workspace.home, workspace.scope.id)
        self._heard = {key for each in records for key in str(each.get(_HEARD, "")).split()}
        self.pages: list[list[Piece]] = []
        self.silent: list[Piece] = []
        """Conversations in which the user says nothing new."""
        self.left = 0
        self._free = 0
        every = latest_first(workspace, since)
        for number, each in enumerate(every):
            workspace.progress(f"Reading conversation {number + 1} of {len(every)}")
            with trace.tolerating("reading a transcript", OSError):
                if not self._take(each, most_pages):
                    self.left = len(every) - number
                    break

    def _take(self, unread: Unread, most_pages: int) -> bool:
        """False if not all of it fits."""
        reader = Reader(unread.transcript, unread.start)
        piece, last_end = None, None
        for exchange in self._exchanges(reader):
            cost = size_as_sent(exchange.turns)
            if cost + _AROUND_TURNS > self._free:
                # One record may hold several messages, and a mark cannot stand within it.
                if piece and last_end and last_end < exchange.end:
                    self.pages[-1][-1] = piece._replace(
                        mark=lines.mark(unread.transcript, last_end)
                    )
                if len(self.pages) == most_pages:
                    return False
                self.pages.append([])
                piece, self._free = None, self._room
            if not piece:
                piece = Piece(unread.session, exchange.day, [], None, [])
                self.pages[-1].append(piece)
                self._free -= _AROUND_TURNS
            piece.turns.extend(exchange.turns)
            piece.keys.append(exchange.key)
            self._free, last_end = self._free - cost, exchange.end
        mark = lines.mark(unread.transcript, reader.end)
        if piece:
            self.pages[-1][-1] = piece._replace(mark=mark)
        else:
            self.silent.append(Piece(unread.session, "", [], mark, []))
        return True

    def _exchanges(self, reader: Reader) -> Iterator[_Exchange]:
        before = None
        for turn in reader:
            if turn.role != "user":
                before = before if turn.role == "task" else turn
                continue
            key = _key(turn)
            if not key or key not in self._heard:
                self._heard.add(key)
                context = (
                    [self._context(before)] if before and len(turn.text) < _NEEDS_CONTEXT else []
                )
                turns = [*context, {"user": self._words(turn)}]
                yield _Exchange(turns, (turn.time or "")[:10], turn.end, key)
            before = None

    def _words(self, turn: Turn) -> str:
        text = self._scrub(turn.text)
        text = clip(text, _OF_A_LONG_ONE) if len(text) > _LONGEST_WHOLE else text
        return fit(text, self._room // 2 * size(text) // size_as_sent(text))

    def _context(self, turn: Turn) -> dict[str, str]:
        """An agent's question is at the end of its reply, and a command's point at its start."""
        text = " ".join(self._scrub(turn.text).split())
        if len(text) > _CONTEXT and turn.role == "assistant":
            return {turn.role: f"… {text[-_CONTEXT:].split(' ', 1)[-1]}"}
        return {turn.role: clip(text, _CONTEXT)}


def _key(turn: Turn) -> str:
    """A fork begins with a copy of the earlier conversation. With no time, a message has no key."""
    return sha256(f"{turn.time} {turn.text}".encode()).hexdigest()[:12] if turn.time else ""


def mark_read(workspace: Workspace, pieces: list[Piece]) -> None:
    for piece in pieces:
        with conversations.changing(workspace.home, piece.session) as record:
            heard = " ".join([str(record.get(_HEARD, "")), *piece.keys]).strip()
            record |= {_HEARD: heard, "project": workspace.scope.id}
            if piece.mark:
                record[MARK] = piece.mark
