"""The text that an agent is given of what recall has found."""

from __future__ import annotations

from contextlib import nullcontext

from gitmem import _agents, _clients
from gitmem._agents.inert import inert
from gitmem._agents.recall import Found, Moment, Reader, find
from gitmem._clients.client import Client, Situation
from gitmem._clients.notices import Notices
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


def give(workspace: Workspace, found: Found, reader: Reader) -> Injection:
    """The text for the first few of these passages, which are then recorded as given."""
    home, marks = workspace.home, Marks(workspace)
    audience = Audience(reader.client, reader.situation, workspace.project.checkout)
    view = View(workspace, Occasion.RECALL, audience)
    texts: list[str] = []
    room, included, left_out = MOST_BYTES - len(_OPENING + _CLOSING) - 1, 0, 0
    # Tools run in parallel, and so do their hooks: only one may find a passage new.
    held = given.changing(home, reader.session, reader.timeout) if reader.session else None
    with held or nullcontext(given.Given(home, None)) as record:
        for name, passage, how in found:
            scope, ids = Scope(home, name), [part.id for part in passage.parts]
            seen = {id for its_scope, id in record.has(reader.agent) if its_scope == name}
            keys = [(name, id) for id in ids]
            trace.note("recall found %s line %d, for a %s", passage.file, passage.line, how)
            if seen.issuperset(ids):
                continue
            news = view.given(scope, passage)
            if news is Reason.CLIENT_HAS_IT and not audience.is_sure:
                continue
            if isinstance(news, Reason) or seen.issuperset(part.id for part in news.parts):
                record.see(reader.agent, keys)
                continue
            passage = news
            if passage.paths and not passage.steps:
                items = {part.id for part in passage.parts if part.bullet == "-"}
                passage = passage.without(seen & items) or passage
            first = next((part.id for part in passage.parts if part.id not in seen), "")
            label = "" if scope.kind is kinds.PROJECT else f"{scope.kind.heading.lower()}, "
            place = label + passage.file
            # Only the best passage is worth giving in part.
            for most in [None] if texts else [None, *range(room, 0, -100)]:
                text = inert(f"\nFrom {place}:\n{passage.text(marks.of(scope), most, first)}\n")
                if len(text.encode()) <= room:
                    break
            if len(texts) == MOST_PASSAGES or len(text.encode()) > room:
                left_out += len(ids)
                continue
            shown = [p.id for p in passage.parts if p.id == first or inert(p.source()) in text]
            texts.append(text)
            room, included = room - len(text.encode()), included + len(shown)
            record.add(reader.agent, how, [(name, id) for id in shown])
            record.hold(reader.agent, _agents.delivery.versions(scope, passage, shown))
            # The rest of a file's rules come with the next call. Another passage comes once.
            record.see(reader.agent, () if passage.paths else keys)
    text = _OPENING + "".join(texts) + _CLOSING if texts else ""
    return Injection(text=text, included=included, left_out=left_out)


def preview(
    workspace: Workspace, client: Client, prompt: str | None, file: str | None, command: str | None
) -> Injection:
    """What a conversation that has seen nothing yet would be given at that moment."""
    if not (workspace.settings["enabled"] and workspace.settings["recall.auto"]):
        return Injection(text="")
    among = [scope for scope in workspace.agent_scopes() if scope.kind.is_lasting]
    for scope in among:
        workspace.try_capture(scope)
    project, folder = workspace.project, _agents.injection.folder_of(workspace)
    root = project.checkout.worktree if project.checkout else project.root or folder
    moment = Moment(folder, prompt=Notices(_clients.every()).strip_prompt(prompt or ""))
    moment.add_tool([file] if file else [], command or "")
    reader = Reader(client, Situation(folder, reading=moment.files if file else ()))
    among = [scope for scope in among if scope.head()]
    found = find(workspace.home, among, moment, root, reader, wait=True)
    return give(workspace, found or [], reader)
