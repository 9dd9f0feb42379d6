"""The next steps that fit a person: to set up, to learn, to add, or to dream. None is urgent."""

import os
from collections.abc import Iterator, Sequence
from itertools import filterfalse

from gitmem import _clients, _edit, _writers
from gitmem._home import kinds
from gitmem._projects import shared
from gitmem._projects.checkout import Checkout
from gitmem._projects.ignored import Ignored
from gitmem._workspace import Workspace
from gitmem._writers import run_log
from gitmem.errors import GitmemError
from gitmem.records import Suggestion

LEARN = "gitmem learn"
_MANY_UNREAD = 10


def first_steps(workspace: Workspace, is_empty: bool) -> list[Suggestion]:
    """At most two. They are found without reading the scope's entries or its history."""
    steps = list(_in_a_project(workspace)) if workspace.scope.kind is kinds.PROJECT else []
    if is_empty and len(steps) < 2 and not workspace.scope.kind.is_of_team:
        command = f"gitmem add TEXT{workspace.flag(workspace.scope)}"
        steps.append(Suggestion(command=command, reason="Store a first note"))
    return steps


def _in_a_project(workspace: Workspace) -> Iterator[Suggestion]:
    flag = workspace.flag(workspace.scope)
    checkout = project_folder(workspace)
    lacks = [] if connected() else ["no agent is connected"]
    if checkout and (names := _not_imported(workspace, checkout)):
        more = f" and {len(names) - 1} more are" if names[1:] else " is"
        lacks.append(f"{names[0]}{more} not imported")
    if lacks:
        reason = ", and ".join(lacks).replace("no agent", "No agent", 1)
        yield Suggestion(command=f"gitmem setup{flag}", reason=reason)
    runs = dreams(workspace)
    if checkout and not is_under_way(runs):
        unread = _writers.backlog.unread(workspace)
        # Every new conversation is unread, which is no news to someone who has learned before.
        if unread >= (_MANY_UNREAD if runs else 1):
            what = "1 past conversation is" if unread == 1 else f"{unread:,} past conversations are"
            yield Suggestion(command=f"{LEARN}{flag}", reason=f"{what} unread")


def project_folder(workspace: Workspace) -> Checkout | None:
    """Any folder can have memory. One outside git needs some sign of being a project."""
    checkout = workspace.project.checkout
    if not checkout:
        return None
    top = os.path.join(os.path.normcase(checkout.worktree), "")
    user_home = os.path.normcase(os.path.realpath(os.path.expanduser("~")))
    if os.path.join(user_home, "").startswith(top):
        return None
    if checkout.git_dir or workspace.scope.head() or _edit.conventions.at_top(checkout.worktree):
        return checkout
    return checkout if _writers.backlog.unread(workspace) else None


def connected() -> list[str]:
    return list(filter(_is_connected, _clients.NAMES))


def _is_connected(name: str) -> bool:
    try:
        return _clients.named(name).is_connected()
    except (GitmemError, OSError):
        return False


def _not_imported(workspace: Workspace, checkout: Checkout) -> list[str]:
    """Only what is at the project's top, and what `setup` would surely take."""
    conventions, sources = _edit.conventions, _edit.sources
    root = checkout.worktree
    found = conventions.at_top(root)
    if found and shared.goes_to_others(workspace.scope):
        found = list(filterfalse(Ignored(checkout).has, found))
    record = _edit.imported.Imported(workspace.scope, root)
    taken = [path for path in found if record.has(path) or _came_by_sync(workspace, root, path)]
    names = []
    for path in found:
        is_ours = sources.is_in(os.path.realpath(path), root) and not conventions.is_private(path)
        if is_ours and path not in taken and not conventions.twin_of(path, taken, root):
            taken.append(path)
            names.append(os.path.relpath(path, root).replace(os.sep, "/"))
    return names


def _came_by_sync(workspace: Workspace, root: str, path: str) -> bool:
    """Another machine's import leaves its files here, but no record."""
    names = _edit.sources.walk(path, []) if os.path.isdir(path) else [os.path.relpath(path, root)]
    copies = (f"{os.path.splitext(name)[0]}.md" for name in names)
    return any(os.path.isfile(os.path.join(workspace.scope.path, name)) for name in copies)


def dreams(workspace: Workspace) -> list[run_log.RunRecord]:
    """This machine's dreams over the scope, newest first."""
    return [
        record
        for record in run_log.records(workspace.home)
        if record.kind == "dream" and record.scope_now(workspace.home).name == workspace.scope.name
    ]


def is_under_way(runs: Sequence[run_log.RunRecord]) -> bool:
    return any(record.status in ("held", "running") for record in runs)
