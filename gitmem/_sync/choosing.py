"""Adding and removing the personal remote, or a project's own."""

import os
from collections.abc import Mapping
from typing import Any

from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects import projects
from gitmem._projects.registry import Registry
from gitmem._projects.shared import checkout_config, is_shared
from gitmem._purge.run import finish
from gitmem._purge.withholding import withhold
from gitmem._store.message import one_line
from gitmem._sync.routes import Remotes, Routes, editing, published, require_apart
from gitmem._sync.run import sync
from gitmem._sync.transport.address import Address
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Remote


def add(workspace: Workspace, url: str, own: bool, every: bool) -> Remote:
    """Set a project's own remote or else the personal one."""
    home, warn, settings = workspace.home, workspace.warn, workspace.settings
    project = workspace.project_scope.id if own else None
    address = Address.typed(url)
    if project and every:
        raise InvalidInput("a project's own remote receives that project alone", "leave out --all")
    if own:
        projects.remember(home, workspace.project)
        require_apart(address, [Remotes(home).personal], "your personal remote")
        _prepare_for_sharing(workspace)
    with editing(home) as chosen:
        if project:
            require_apart(address, [chosen.personal], "your personal remote")
        else:
            require_apart(address, chosen.own.values(), "a project's own remote")
            require_apart(address, chosen.teams.values(), "a team's remote")
        if project:
            earlier = [chosen.own.pop(id, None) for id in Registry(home).aliases(project)]
            chosen.own[project] = address
        else:
            earlier = [chosen.personal]
            if chosen.all and not every:
                warn("projects are no longer synced; add --all to keep them in")
            chosen.personal, chosen.all = address, every
            if every:
                chosen.own = {id: each for id, each in chosen.own.items() if each}
    for old in filter(None, earlier):
        if old.key != address.key:
            warn(f"this replaces {old.shown}; what it holds stays there")
    if address.path and not any(os.path.exists(address.path + end) for end in ("", ".git")):
        warn(f"there is nothing at {address.path} yet; create it with `git init --bare`")
    if own:
        _warn_of_publishing(workspace, address)
    return _describe(home, settings, project)


def _prepare_for_sharing(workspace: Workspace) -> None:
    """The project leaves the personal remote, so this is its last chance to hear of a purge."""
    scope = workspace.project_scope
    if is_shared(scope) or not scope.head():
        return
    if Routes(workspace.home, workspace.settings).address(scope):
        results = sync(workspace, [Scope.of_global(workspace.home), scope], pull=True)
        if error := next((each.error for each in results if each.error), None):
            workspace.warn(f"what your other machines purged may still be in this project: {error}")
    finish(workspace)
    with workspace.maintaining(scope) as work:
        withhold(work, scope)


def _warn_of_publishing(workspace: Workspace, address: Address) -> None:
    with workspace.reading(workspace.project_scope) as history:
        workspace.warn(
            f"whoever can read {address.shown} will read all of this project's memory"
            f"{published(history)}, and their agents' notes will reach yours unreviewed; "
            "to share only chosen entries, use `gitmem team join URL` instead"
        )
        at_work = checkout_config(workspace.project_scope).get("user.email")
        authors = {commit.author_and_address for commit in history.walk()}
        if at_work and (others := sorted(a for a in authors if not a.endswith(f"<{at_work}>"))):
            workspace.warn(
                f"its earlier revisions name {one_line(', '.join(others), 200)}, and not this "
                "checkout's address; to keep that private, remove the remote before the next sync"
            )


def _describe(home: Home, settings: Mapping[str, Any], project: str | None) -> Remote:
    for remote in Routes(home, settings).records():
        if remote.project == project and not remote.team:
            return remote
    raise NotFound(
        "this project has no remote of its own" if project else "there is no personal remote",
        "`gitmem remote list` shows the remotes",
    )


def remove(workspace: Workspace, own: bool) -> Remote:
    home, project = workspace.home, workspace.project_scope.id if own else None
    removed = _describe(home, workspace.settings, project)
    with editing(home) as chosen:
        if project:
            ids = Registry(home).aliases(project)
            chosen.own |= {id: None for id in ids if id in chosen.own}
        else:
            chosen.personal, chosen.all = None, False
    return removed
