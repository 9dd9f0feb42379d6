"""Session history: which conversations are a project's, searching them, and their digests."""

import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from gitmem import _clients
from gitmem._clients.client import Client
from gitmem._home import conversations, kinds, state, trace
from gitmem._home.scope import Scope, is_id
from gitmem._projects import checkout, projects, sessions
from gitmem._projects.registry import Registry
from gitmem._search import messages
from gitmem._search.hits import QUERY_BYTES
from gitmem._store.scrubbing import scrubber
from gitmem._transcripts import lines
from gitmem._transcripts.excerpt import clip
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Message

_MOST_AROUND = 20
_DIGESTED_REQUESTS = 8


def history(workspace: Workspace, query: str, limit: int, around: int) -> list[Message]:
    if len(query.encode("utf-8", "replace")) > QUERY_BYTES:
        raise InvalidInput("the query is longer than the limit of 4 KB", "search for a few words")
    if limit < 0 or not 0 <= around <= _MOST_AROUND:
        raise InvalidInput(
            "a count is out of range", f"ask for 1 hit or more, and 0 to {_MOST_AROUND} neighbours"
        )
    scope, home = workspace.scope, workspace.home
    if scope.kind is kinds.GLOBAL:
        raise InvalidInput("conversations belong to projects", "run this in a project")
    session = scope.id if scope.kind is kinds.SESSION else None
    project = _project_of(workspace, session) if session else scope.id
    found = []
    home.create()
    for id in Registry(home).aliases(project):
        if id == project or os.path.exists(state.MESSAGES.path(home, id)):
            with messages.opened(home, id) as past:
                if id == project:
                    _read_new(workspace, project, past)
                found += past.search(query, session, limit, around)
    # A project that changed its id may have read one transcript under both.
    distinct = {(each.session, each.time, each.text): each for each in found}
    return sorted(distinct.values(), key=lambda each: -each.score)[:limit]


def _project_of(workspace: Workspace, session: str) -> str:
    home = workspace.home
    known = conversations.read(home, session).get("project") or sessions.project_of(home, session)
    return projects.follow(home, str(known or workspace.project.id))


def _scrub(workspace: Workspace, project: str) -> Callable[[str], str]:
    scope = Scope.of_project(workspace.home, project)
    return scrubber(workspace.home, scope, widely=True).for_model().clean


def transcripts_of(workspace: Workspace, project: str, *, keep: bool = True) -> dict[str, str]:
    """By session, the transcripts of a project that are still on this machine.

    Without `keep`, it does not start a record of where each of them began, and does
    without one that cannot be written to.
    """
    if not (keep or os.access(state.MESSAGES.path(workspace.home, project), os.W_OK)):
        return _transcripts(workspace, project, None)
    with messages.opened(workspace.home, project) as past:
        return _transcripts(workspace, project, past)


def _transcripts(
    workspace: Workspace, project: str, past: messages.Messages | None
) -> dict[str, str]:
    """One that a hook saw may have moved since, as when its client archived it."""
    known = sessions.conversations_of(workspace.home, project)
    files = {each["session"]: file for each in known if (file := conversations.transcript(each))}
    return {**dict(_unregistered(workspace, project, past)), **files}


def _read_new(workspace: Workspace, project: str, past: messages.Messages) -> None:
    # With every purge, since a conversation quotes global memory as well as the project's.
    scrub = _scrub(workspace, project)
    for session, file in _transcripts(workspace, project, past).items():
        workspace.progress(f"Reading session {session}")
        with suppress(FileNotFoundError, PermissionError):
            past.read(session, file, scrub)


def _unregistered(
    workspace: Workspace, project: str, past: messages.Messages | None
) -> Iterator[tuple[str, str]]:
    """Conversations that no hook saw, such as those from before gitmem was installed."""
    roots = set(projects.describe(workspace.home, project).paths)
    if workspace.project.root and projects.follow(workspace.home, workspace.project.id) == project:
        roots.add(workspace.project.root)
    trees = roots.union(*(checkout.find(root).worktrees() for root in roots))
    earlier = past and past.mark("found")
    seen = dict(earlier) if isinstance(earlier, dict) else {}
    for client, file in ((c, file) for c in _clients.every() for file in c.transcripts(trees)):
        if file not in seen and (origin := _origin(client, file)):
            session, folder = origin
            seen[file] = session if checkout.find(folder).root in roots else None
        if seen.get(file):
            yield seen[file], file
    if past and seen != earlier:
        past.set_mark("found", seen)


def _origin(client: Client, transcript: str) -> tuple[str, str] | None:
    """A transcript's session, and the folder in which it began."""
    with trace.tolerating("reading a transcript's start", OSError):
        for record, _ in islice(lines.records(transcript), 50):
            if not (origin := client.origin(record)):
                break
            session, folder = origin
            if is_id(session) and (folder := folder or client.transcript_folder(transcript)):
                return session, folder
    return None


def digest(workspace: Workspace, session: str) -> str | None:
    """Keep a session's messages before its client deletes them, and sum up what was asked."""
    transcript = conversations.transcript(conversations.read(workspace.home, session))
    if not transcript:
        return None
    project = _project_of(workspace, session)
    with messages.opened(workspace.home, project) as past:
        past.read(session, transcript, _scrub(workspace, project))
        asked = [each.text for each in past.of_session(session, "user")]
        if not asked or past.mark(f"digested {session}") == len(asked):
            return None
        past.set_mark(f"digested {session}", len(asked))
    chosen = [asked[0], *asked[1:][1 - _DIGESTED_REQUESTS :]]
    text = " / ".join(clip(" ".join(each.split()), 200) for each in chosen)
    return f"In {workspace.name}, the user asked: {text}"
