"""What a start says of other projects' memory nearby, which may be the one that is meant."""

from __future__ import annotations

from gitmem._agents import recall, visits
from gitmem._agents.inert import inert
from gitmem._agents.memory_map import size
from gitmem._clients.client import folders_above
from gitmem._home import kinds
from gitmem._projects import neighbours, projects
from gitmem._projects.checkout import Checkout
from gitmem._projects.registry import Registry
from gitmem._workspace import Workspace

_HEADING = "\n# Other projects here that have memory\n"
_ARRIVES = "A project's notes arrive when you touch one of its files. "
_ADVICE = "Search one with `memory` and its scope_id. `memory_store` writes to none of them.\n"
_AROUND = (
    "\nThis folder has no memory of its own, but {folder} around it has. Search that with `memory` "
    "and the scope_id {id}, or read it with `gitmem context --project {id}`.\n"
)
_SHARE = 0.15
_MOST_ASKED = 40


def text(workspace: Workspace, room: int, *, is_bare: bool) -> str:
    """`room` is the whole start's. `is_bare` says that the project itself has nothing stored."""
    checkout = workspace.project.checkout
    if not checkout or workspace.scope.kind not in (kinds.PROJECT, kinds.SESSION):
        return ""
    around = _around(workspace, checkout) if is_bare else ""
    lines = _lines(workspace, checkout)
    if not lines:
        return around
    advice = (_ARRIVES if workspace.settings["recall.auto"] else "") + _ADVICE
    for shown in range(len(lines), 0, -1):
        rest = len(lines) - shown
        more = f"- and {rest} more; `gitmem project list` names them\n" if rest else ""
        said = _HEADING + "".join(lines[:shown]) + more + advice
        if size(said) <= room * _SHARE:
            return around + said
    # In so small a start it stands only in place of saying that nothing is stored.
    return around or (said if is_bare and size(said) <= room // 2 else "")


def _lines(workspace: Workspace, checkout: Checkout) -> list[str]:
    home, own, top = workspace.home, workspace.project_scope.id, checkout.worktree
    tops = neighbours.holding(home, top, top) if checkout.git_dir else []
    tops += neighbours.inside(home, top)
    lines: dict[str, str] = {}
    for each in tops[:_MOST_ASKED]:
        project = projects.identify(home, each)
        has_memory = any(s.kind is not kinds.GLOBAL for s in recall.scopes(home, project.id))
        if has_memory and project.id != own:
            line = f"- {project.name}, in {each}: scope_id {project.id}\n"
            lines.setdefault(project.id, inert(line))
    return list(lines.values()) if lines and visits.may_visit(home, own) else []


def _around(workspace: Workspace, checkout: Checkout) -> str:
    """Outside git each folder is its own project."""
    if checkout.git_dir:
        return ""
    known = Registry(workspace.home).checkouts
    for folder in folders_above(checkout.root)[1:]:
        scope = projects.scope_of(workspace.home, known[folder]["id"]) if folder in known else None
        if scope and scope.head():
            return inert(_AROUND.format(folder=folder, id=scope.id))
    return ""
