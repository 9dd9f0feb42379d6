"""Which entries were learned on a code branch whose work the caller's checkout does not have."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from gitmem._home import state, trace
from gitmem._home.scope import Scope
from gitmem._projects import checkout
from gitmem._search import stale
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._workspace import Workspace

Learned = dict[str, list[str]]
"""By entry id: the branch and the code's commit when an agent or a checkpoint last worded it."""


def elsewhere(workspace: Workspace, scope: Scope) -> dict[str, str]:
    """The branch of each such entry, by id. It loads no git while neither head has moved."""
    place, head = workspace.project.checkout, scope.head()
    if scope.name != workspace.project_scope.name or not place or not head:
        return {}
    branch, code = checkout.branch(place.worktree), checkout.head(place.worktree)

    def make(kept: dict[str, Any]) -> dict[str, Any]:
        learned = _learned(workspace, scope, kept)
        return {"learned": learned, "away": _away(place.worktree, branch, code, learned)}

    with trace.tolerating("finding the code branch of each entry", GitmemError, OSError):
        source = {"head": head, "branch": branch, "code": code}
        return dict(state.BRANCHES.current(scope.home, source, make, scope.folder)["away"])
    return {}


def _learned(workspace: Workspace, scope: Scope, kept: dict[str, Any]) -> Learned:
    """Only the commits that are new since `kept` are read."""
    with workspace.reading(scope, capture=False) as history:
        learned: Learned = {}
        since = None
        if kept and history.repository.contains(history.head, kept["head"]):
            learned, since = kept["learned"], kept["head"]
        for commit in reversed(list(history.walk(since))):
            if commit.is_merge or "Kind" not in commit.trailers:
                continue
            branch, code = commit.trailers.get("Branch"), commit.trailers.get("Code")
            for op in commit.operations:
                if branch and code and op.op in ("added", "changed") and not op.is_annotation:
                    learned[op.id] = [branch, code]
                elif op.sources and op.sources[0] in learned:
                    learned[op.id] = learned[op.sources[0]]
        return learned


def _away(folder: str, branch: str | None, head: str | None, learned: Learned) -> dict[str, str]:
    others = {(name, commit) for name, commit in learned.values() if name != branch}
    if not others or not head:
        return {}
    code = stale.program_code.open_code(folder, head)
    missing = {each for each in others if not code.holds_work_of(*each)}
    return {id: name for id, (name, commit) in learned.items() if (name, commit) in missing}
