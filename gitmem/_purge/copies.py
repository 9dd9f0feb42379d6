"""The copies of an entry that sharing, withdrawing and accepting left in a project's other scopes.

A copy may have another id, since a stamp does not go with it. So copies are found by their words.
"""

from collections.abc import Collection, Iterator

from gitmem._entries.diff import Delta
from gitmem._home import kinds
from gitmem._home.scope import Scope, scopes
from gitmem._projects.agent_scopes import team_of
from gitmem._projects.shared import is_shared
from gitmem._store.message import SHARED, UNSENT, WITHDRAWN
from gitmem._workspace import Workspace


def with_accepted(scope: Scope) -> list[Scope]:
    return [scope] if scope.kind.agents_read else [scope, scope.accepted]


def are_kin(workspace: Workspace, first: Scope, second: Scope) -> bool:
    """Whether both belong to one project, so that entries move between them."""
    if not (first.kind.is_by_project and second.kind.is_by_project):
        return False
    return workspace.project_of(first).name == workspace.project_of(second).name


def of_teams_left(workspace: Workspace) -> list[Scope]:
    """What was accepted from teams that this machine has left. No `--team` reaches its history."""
    accepted = scopes(workspace.home, kinds.ACCEPTED)
    return [scope for scope in accepted if not team_of(workspace.home, scope.id)]


def ids_in(workspace: Workspace, scope: Scope, wordings: Collection[str]) -> list[str]:
    """The entries of a scope's history that have had one of these wordings."""
    deltas = (delta for delta, _ in _changes(workspace, scope, wordings))
    nodes = (node for delta in deltas for node in delta.nodes)
    return list(dict.fromkeys(node.id for node in nodes if node.block.text in wordings))


def private(workspace: Workspace, wordings: Collection[str]) -> Iterator[tuple[Scope, list[str]]]:
    """The copies that go too, each scope with their ids there. No one else is told of those."""
    own = workspace.scope
    places = [scope for scope in of_teams_left(workspace) if are_kin(workspace, own, scope)]
    if own.kind is kinds.TEAM:
        project = workspace.project_of(own)
        if not is_shared(project) and _has_moved(workspace, project, own, wordings):
            places.append(project)
    for scope in places:
        if ids := ids_in(workspace, scope, wordings):
            yield scope, ids


def _has_moved(
    workspace: Workspace, project: Scope, team: Scope, wordings: Collection[str]
) -> bool:
    """A note that only has the same words as a teammate's is no copy of theirs."""
    reasons = (delta.reason for delta, _ in _changes(workspace, project, wordings))
    if any(reason in (SHARED, WITHDRAWN, UNSENT) for reason in reasons):
        return True
    # An entry that stayed in the project too, such as a pinned one, left no trace there.
    accepted = _changes(workspace, team.accepted, wordings)
    return any(is_own and delta.op == "added" for delta, is_own in accepted)


def _changes(
    workspace: Workspace, scope: Scope, wordings: Collection[str]
) -> Iterator[tuple[Delta, bool]]:
    """Each change that has one of the wordings, and whether this person gave that to a team."""
    if not wordings:
        return
    with workspace.reading(scope) as history:
        for commit in history.changes():
            for delta in commit.deltas():
                if any(node.block.text in wordings for node in delta.nodes):
                    yield delta, "Own" in commit.trailers
