"""Search: picks the scopes, captures their hand edits, and asks the index."""

from __future__ import annotations

import os
from typing import TYPE_CHECKING

from gitmem import _search
from gitmem._home import kinds, state
from gitmem._home.scope import Scope, is_id
from gitmem._projects import sessions
from gitmem._projects.agent_scopes import agent_scopes
from gitmem._search import semantic
from gitmem._search.hits import Search
from gitmem._search.reading import Marks
from gitmem.errors import InvalidInput
from gitmem.records import Hit

if TYPE_CHECKING:
    from gitmem._workspace import Workspace

_SCOPES = ("projects", "sessions", "cc", "global", "all")
_WATCHED_SESSIONS = 20
"""How many of a project's latest sessions are checked for hand edits."""


def search(
    workspace: Workspace,
    query: str,
    scope: str | None,
    scope_id: str | None,
    type: str | None,
    limit: int,
    at: str | None,
    removed: bool,
    *,
    among: list[Scope] | None = None,
    is_unfinished: bool = False,
    with_sessions: bool = True,
) -> list[Hit]:
    """`among` names the scopes outright. `is_unfinished` says that the query is being typed."""
    home, settings = workspace.home, workspace.settings
    if removed and at is not None:
        raise InvalidInput(
            "removed entries are searched across all of history, not at one revision",
            "give --at or --removed, not both",
        )
    floor = settings["search.score_floor"]
    wanted = Search(
        home, query, type=type, limit=limit, score_floor=floor, is_unfinished=is_unfinished
    )
    lasting, recent = (among, []) if among else _choose(workspace, scope, scope_id)
    if not with_sessions:
        recent = []
    if settings["search.reconcile"]:
        for each in (*lasting, *recent[-_WATCHED_SESSIONS:]):
            workspace.try_capture(each)
    scopes = [*lasting, *recent]
    if scope == "cc" or (scope == "all" and settings["search.claude_code"] and not scope_id):
        scopes += _search.claude_memory.searched(workspace, scope_id, beside_project=scope == "all")
    if removed or at is not None:
        scopes = list({each.name: each for each in scopes}.values())
        if at is None:
            return _search.past.removed(workspace, scopes, wanted)
        return _search.past.at(workspace, scopes, at, wanted)
    fusion = None
    if settings["search.semantic"] != "off" and os.path.isdir(state.MODELS.place(home)):
        fusion = semantic.setup.fusion(workspace, rerank=settings["search.semantic"] == "rerank")
    hits = wanted.of_scopes(scopes, fusion, workspace.progress, Marks(workspace))
    if any(each.kind is kinds.CLAUDE_CODE for each in scopes):
        hits = list(map(_search.claude_memory.at_source, hits))
    return hits


def _choose(
    workspace: Workspace, kind: str | None, id: str | None
) -> tuple[list[Scope], list[Scope]]:
    """The global and project scopes to search, and the sessions, most recently active last."""
    home, own = workspace.home, workspace.scope
    if kind is not None and kind not in _SCOPES:
        raise InvalidInput(f'"{kind}" is not a scope to search', f"use {', '.join(_SCOPES)}")
    if kind == "cc":
        return [], []
    if kind == "global":
        return [Scope.of_global(home)], []
    if id:
        session = id.removeprefix("session:")
        if kind == "sessions" or session != id or _is_session(workspace, kind, id):
            return [], [Scope.of_session(home, session)]
        project = workspace.identify(id).id
    elif own.kind is kinds.SESSION and kind in (None, "sessions"):
        return [], [own]
    elif (own.kind is kinds.GLOBAL or own.kind.is_of_team) and kind is None:
        return [own], []
    else:
        project = workspace.project_id_of(own)

    recent = [Scope.of_session(home, each) for each in sessions.sessions_of(home, project)]
    if own.kind is kinds.SESSION and not id:
        recent.append(own)
    if kind == "sessions":
        return [], recent
    lasting = agent_scopes(home, project)
    if kind != "all":
        lasting = [scope for scope in lasting if scope.kind.is_by_project]
    return lasting, recent


def _is_session(workspace: Workspace, kind: str | None, id: str) -> bool:
    """Without `--scope`, or with `all`, an id may be a session's as well as a project's."""
    return kind != "projects" and is_id(id) and Scope.of_session(workspace.home, id).exists()
