"""The text that an agent is given of what recall has found."""

from __future__ import annotations

from gitmem import _agents
from gitmem._agents.inert import inert
from gitmem._agents.recall import Found, Match, Reader
from gitmem._entries.passages import Passage
from gitmem._home import given, kinds, trace
from gitmem._home.scope import Scope
from gitmem._search.reading import Marks
from gitmem._view.audience import Audience
from gitmem._view.view import Occasion, Reason, View
from gitmem._workspace import Workspace
from gitmem.records import Injection

MOST_PASSAGES = 3
MOST_BYTES = 2000
_OPENING = (
    "<gitmem-recall>\nNotes from earlier work that may bear on this. "
    "Where the code disagrees with a note, trust the code.\n"
)
_CLOSING = "</gitmem-recall>"
_MORE = "\n[{} on this, which a search of memory finds.]\n"
_MANY = 20
_MORE_BYTES = 80


class Recalled:
    """The text for the first few passages that were found, and what became of the others."""

    def __init__(self, workspace: Workspace, reader: Reader, record: given.Given) -> None:
        self._home, self._agent, self._record = workspace.home, reader.agent, record
        self._marks = Marks(workspace)
        audience = Audience(reader.client, reader.situation, workspace.project.checkout)
        self._view = View(workspace, Occasion.RECALL, audience)
        self._texts: list[str] = []
        self._room = MOST_BYTES - len(_OPENING + _CLOSING) - _MORE_BYTES
        self._more = 0
        self.shown: list[given.EntryKey] = []
        self.left_out: set[given.EntryKey] = set()
        """Those for which there was no room."""
        self.withheld: dict[given.EntryKey, Reason] = {}

    def offer(self, match: Match) -> None:
        name, record, agent = match.scope, self._record, self._agent
        scope, keys = Scope(self._home, name), [(name, part.id) for part in match.passage.parts]
        place = match.passage.file, match.passage.line
        trace.note("recall found %s line %d, for a %s", *place, match.how)
        has = record.has(agent)
        if has.issuperset(keys) or self.left_out.issuperset(keys):
            return
        passage = self._view.given(scope, match.passage)
        if isinstance(passage, Reason):
            self.withheld |= dict.fromkeys(keys, passage)
            if passage is not Reason.CLIENT_HAS_IT or self._view.audience.is_sure:
                record.see(agent, keys)
            return
        seen = {part.id for part in passage.parts if (name, part.id) in has}
        if len(seen) == len(passage.parts):
            record.see(agent, keys)
            return
        if passage.paths and not passage.steps:
            items = {part.id for part in passage.parts if part.bullet == "-"}
            passage = passage.without(seen & items) or passage
        first = next((part.id for part in passage.parts if part.id not in seen), "")
        if not (text := self._fitted(scope, passage, first)):
            self.left_out.update(keys)
            self._more += match.mark is not None
            return
        shown = [p.id for p in passage.parts if p.id == first or inert(p.source()) in text]
        self._texts.append(text)
        self._room -= len(text.encode())
        self.shown += [(name, id) for id in shown]
        record.add(agent, match.how, [(name, id) for id in shown])
        record.hold(agent, _agents.delivery.versions(scope, passage, shown))
        # The rest of a file's rules come with the next call. Another passage comes once.
        record.see(agent, () if passage.paths else keys)
        record.see(agent, [match.mark] if match.mark else ())

    def _fitted(self, scope: Scope, passage: Passage, first: str) -> str | None:
        if len(self._texts) == MOST_PASSAGES:
            return None
        label = "" if scope.kind is kinds.PROJECT else f"{scope.kind.heading.lower()}, "
        # Only the best passage is worth giving in part.
        for most in [None] if self._texts else [None, *range(self._room, 0, -100)]:
            body = passage.text(self._marks.of(scope), most, first)
            text = inert(f"\nFrom {label}{passage.file}:\n{body}\n")
            if len(text.encode()) <= self._room:
                return text
        return None

    def injection(self) -> Injection:
        text = ""
        if self._texts:
            more = _MORE.format(_counted(self._more)) if self._more else ""
            text = _OPENING + "".join(self._texts) + more + _CLOSING
        return Injection(text=text, included=len(self.shown), left_out=len(self.left_out))


def _counted(count: int) -> str:
    """Recall does not look at all of very many."""
    if count == 1:
        return "There is 1 more note"
    return f"There are {count if count <= _MANY else f'over {_MANY}'} more notes"


def compose(workspace: Workspace, found: Found, reader: Reader) -> Recalled:
    """What is given is recorded as given, if the reader has a session."""
    # Tools run in parallel, and so do their hooks: only one may find a passage new.
    with given.changing(workspace.home, reader.session, reader.timeout) as record:
        recalled = Recalled(workspace, reader, record)
        for match in found:
            recalled.offer(match)
    return recalled


def give(workspace: Workspace, found: Found, reader: Reader) -> Injection:
    return compose(workspace, found, reader).injection()
