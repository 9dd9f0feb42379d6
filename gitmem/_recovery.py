"""What surrounds every call, whichever front end makes it: upkeep that is due, and repair.

Work that runs into damage has changed nothing. So the damage is repaired, the person is told, and
the work is run again. `doctor --fix` makes the same repairs, and those that need the network.
"""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, TypeVar, cast

from gitmem import _purge, _store, _sync
from gitmem._home import disk, faults, in_use, kinds, scrub_version, settings, state, trace
from gitmem._home.home import NewSalt
from gitmem._home.scope import Damaged, Scope, scopes
from gitmem._home.state import DamagedState, SetAside
from gitmem._projects import projects
from gitmem._store import repair
from gitmem._sync import transport
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError, InvalidInput, StoreError

if TYPE_CHECKING:
    from gitmem._store.repair.rebuild import Rebuilt

Result = TypeVar("Result")
Method = TypeVar("Method", bound=Callable[..., Any])
_MOST_REPAIRS = 100


def call(
    workspace: Workspace, work: Callable[[], Result], *, dry_run: bool = False, quick: bool = False
) -> Result:
    """A `dry_run` does no upkeep. A `quick` caller, such as a hook, leaves a long scrub undone."""
    try:
        return _repairing(workspace, work, dry_run, quick)
    finally:
        # On Windows, a pack that an idle server had open would stop every purge.
        in_use.let_go()


def _repairing(
    workspace: Workspace, work: Callable[[], Result], dry_run: bool, quick: bool
) -> Result:
    repaired = workspace.repaired = set()
    if trace.is_on():
        with trace.tolerating("reading the store's patterns for the trace", GitmemError):
            trace.scrub.set(workspace.scrubber().clean)
    while True:
        try:
            with disk.explained():
                if not dry_run and not workspace.had_upkeep:
                    _upkeep(workspace, quick)
                return work()
        except NewSalt:
            continue
        except (Damaged, DamagedState, SetAside) as error:
            what = error.name if isinstance(error, Damaged) else error.message
            if what in repaired or len(repaired) > _MOST_REPAIRS:
                raise
            repaired.add(what)
            trace.note("repairing, since %s", error.message)
            with disk.explained():
                done = _repair_unasked(workspace, error)
            if done:
                workspace.warn(done)
                faults.record(workspace.home, faults.REPAIR, done)


def recovering(method: Method) -> Method:
    """Run a method of an object that has a `_workspace` through `call`."""

    @wraps(method)
    def recovered(self: Any, /, *args: Any, **options: Any) -> Any:
        work = partial(method, self, *args, **options)
        return call(self._workspace, work, dry_run=bool(options.get("dry_run")))

    return cast(Method, recovered)


def _upkeep(workspace: Workspace, quick: bool) -> None:
    home = workspace.home
    home.migrate()
    with suppress(InvalidInput):
        settings.load(home, keep=True)
    if not quick and home.exists() and scrub_version.is_behind(home):
        _purge.scrub.after_upgrade(workspace)
    if not workspace.is_global:
        follow_checkout(workspace)
    workspace.had_upkeep = True


def follow_checkout(workspace: Workspace) -> None:
    """Keep a checkout with its memory after it moved, or gained or changed its origin."""
    home = workspace.home
    try:
        identity = workspace.project
    except DamagedState:
        raise
    except (GitmemError, OSError):
        return  # Work that needs the project says what is wrong with it.
    try:
        if identity.absorbs:
            _sync.joins.absorb(home, identity)
        elif identity.is_new and Scope.of_project(home, identity.id).exists():
            # Its memory came by sync, and must follow it through a rename as any other does.
            projects.remember(home, identity)
    except (StoreError, OSError) as error:
        if identity.absorbs:
            workspace.warn(f"this project's earlier memory is not joined to it yet: {error}")


def _repair_unasked(workspace: Workspace, error: Damaged | DamagedState | SetAside) -> str | None:
    """What was done. A repair that needs the network, or may lose a guard, waits for `doctor`."""
    home = workspace.home
    if isinstance(error, SetAside):
        return error.message
    if isinstance(error, DamagedState):
        if error.kind not in (state.PROJECTS, state.NOTICES):
            return None
        return f"{error.kind.path(home)} was damaged: {repair_state(workspace, error.kind)}"
    try:
        scope = Scope(home, error.name)
    except InvalidInput:
        return None  # It names a remote's cache, which sync replaces by itself.
    copies, shared = _remote(workspace, scope, fetch=False)
    if shared and not all(map(os.path.isdir, copies)):
        return None
    done = repair_scope(workspace, scope, fetch=False)
    return f"{workspace.name_of(scope)} was repaired: {done}" if done else None


def repair_state(workspace: Workspace, kind: state.State, key: str = "") -> str:
    """Set a damaged file of state aside, and put back what can be had. Says what was done."""
    home, path = workspace.home, kind.path(workspace.home, key)
    with kind.locked(home, workspace.timeout):
        if kind.damage != "refuse":
            return f"moved it to {state.set_aside(home, path)}"
        with trace.tolerating("renewing a state's second copy", DamagedState):
            kind.write(home, kind.read(home))
            return "put its copy in its place"
        # The file is replaced in one step, so that it is never found absent.
        if kind is state.PROJECTS:
            kind.write(home, _projects_from_history(workspace))
            return (
                "it starts again, and while any project is excluded or has its own remote, a "
                "project stays off the personal remote until gitmem has run in its folder"
            )
        if kind is state.PURGES:
            kind.write(home, _purge.run.announced(home))
            return "it now lists the purges that the scopes' histories tell of"
        kind.write(home, {table: {} for table in kind.tables})
        return "it starts again" + ("; add your remotes again" if kind is state.REMOTES else "")


def _projects_from_history(workspace: Workspace) -> dict[str, object]:
    named = {}
    for scope in scopes(workspace.home, kinds.PROJECT):
        name, origin = _store.history.History(
            _store.repository.Repository(scope), scope.head()
        ).project()
        named[scope.id] = {"name": name or scope.id, "origin": origin}
    return {"projects": named, "checkouts": {}, "redirects": {}, "unplaced": sorted(named)}


def trouble(workspace: Workspace, scope: Scope) -> str | None:
    """What is wrong with a scope's repository, if anything."""
    with (
        _store.repository.explained(scope.name),
        workspace.home.lock(scope.name, workspace.timeout),
    ):
        return repair.rebuild.fault(scope) or _store.repository.Repository(scope).interruption()


def repair_scope(workspace: Workspace, scope: Scope, *, fetch: bool) -> str:
    """Says what was done; nothing if another process has done it meanwhile."""
    copies, shared = _remote(workspace, scope, fetch)
    done = []
    workspace.progress(f"Repairing {workspace.name_of(scope)}")
    # Even a hook waits a little, since its own background work may be making this repair.
    lock = workspace.home.lock(scope.name, max(workspace.timeout, 3))
    with _store.repository.explained(scope.name), lock, disk.private(scope.git_dir):
        if repair.rebuild.fault(scope):
            done.append(_told(repair.rebuild.rebuild(scope, copies, shared)))
        if _store.repository.Repository(scope).interruption():
            copy = repair.interruptions.return_to_main(scope)
            done.append(f"it is back on main, and a copy of it as it was is in {copy}")
    workspace.capture(scope)
    return "; ".join(done)


def _remote(workspace: Workspace, scope: Scope, fetch: bool) -> tuple[list[str], str | None]:
    home, values = workspace.home, workspace.settings
    if not (address := _sync.routes.Routes(home, values).address(scope)):
        return [], None
    cache = transport.cache.RemoteCache(home, address, values["sync.timeout"], scopes=[scope])
    if fetch:
        with (
            trace.tolerating("fetching for a repair", GitmemError),
            cache.locked(workspace.timeout),
        ):
            cache.fetch([scope.folder])
    return [cache.git_dir], _sync.sync_log.SyncLog(home, address).rows[scope.name].get("shared")


def _told(rebuilt: Rebuilt) -> str:
    if not rebuilt.kept:
        history = "its history starts again from its files"
    elif rebuilt.complete:
        history = "its whole history is back"
    else:
        history = f"every entry is there, but some revisions are lost ({rebuilt.kept:,} are kept)"
    return history + (f", and the damaged repository is in {rebuilt.old}" if rebuilt.old else "")
