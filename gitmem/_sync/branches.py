"""Which of a remote's branches hold which scope."""

import time
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from gitmem._home import kinds
from gitmem._home.kinds import ScopeKind
from gitmem._home.scope import Scope, is_id
from gitmem._projects import projects
from gitmem._store import long_name
from gitmem._store.history import History
from gitmem._store.repository import Repository
from gitmem._sync import namesakes
from gitmem._sync.routes import Routes
from gitmem._sync.sync_log import SyncLog
from gitmem._sync.transport.address import Address
from gitmem.errors import GitmemError


class ScopeBranches(NamedTuple):
    scope: Scope
    branch: str
    """Where it is pushed."""
    tips: dict[str, str]
    """All that it is merged with: that branch, and those of the project's other ids."""
    refusal: GitmemError | None = None
    """Why it cannot be synced until a person has decided something."""


def prefixes(routes: Routes, only: Sequence[Scope]) -> list[str]:
    """What to fetch from the personal remote."""
    if only:
        wanted = (scope for scope in only if not routes.goes_elsewhere(scope))
        return ["store", *(name for scope in wanted for name in _own_branches(routes, scope))]
    asked = [kind for kind in kinds.STORED if routes.is_asked(kind)]
    return ["store", *(f"{kind.folder}/" if kind.has_id else kind.folder for kind in asked)]


def label_newcomers(routes: Routes, cache: Repository, tips: Mapping[str, str]) -> None:
    """Name the projects that only the remote knows, so that exclusions can apply to them."""
    for id, tip in _ids(tips, kinds.PROJECT).items():
        if id not in routes.registry.projects:
            projects.label(routes.home, id, *History(cache, tip).project())


def personal(
    routes: Routes, cache: Repository, tips: Mapping[str, str], days: int
) -> list[ScopeBranches]:
    """`days` is the age at which `gc` prunes a session. A sync does not undo that."""
    found = [*routes.local(), *map(routes.project, _ids(tips, kinds.PROJECT))]
    found += [Scope.of_kind(routes.home, kinds.ACCEPTED, id) for id in _ids(tips, kinds.ACCEPTED)]
    for id, tip in _ids(tips, kinds.SESSION).items():
        scope = Scope.of_session(routes.home, id)
        if scope.exists() or not days or time.time() - _time(cache, tip) < days * 86400:
            found.append(scope)
    results = []
    for scope in {scope.name: scope for scope in found}.values():
        if routes.remotes.personal and routes.goes_to(scope, routes.remotes.personal):
            names = _own_branches(routes, scope)
            results.append(
                ScopeBranches(scope, scope.folder, {n: tips[n] for n in names if n in tips})
            )
    return results


def team(
    routes: Routes,
    cache: Repository,
    tips: Mapping[str, str],
    scopes: list[Scope],
    log: SyncLog,
    address: Address,
) -> list[ScopeBranches]:
    """For scopes of one kind. Teammates may know one project by different ids, as with a fork."""
    kind = scopes[0].kind
    there = {f"{kind.folder}/{id}": tip for id, tip in _ids(tips, kind).items()}
    held = {
        scope: there.keys() & {*_own_branches(routes, scope), *log.rows[scope.name].get("tips", ())}
        for scope in scopes
    }
    results = []
    for scope, names in held.items():
        label, refusal = routes.label(scope.id), None
        free = sorted(set(there).difference(*held.values()))
        is_sole = len(there) == len(scopes) == 1
        alike = [each for each in free if _is_alike(label, History(cache, there[each]), is_sole)]
        if kind is kinds.TEAM:
            refusal = namesakes.split_off(scope, address, cache, {n: there[n] for n in names})
        if kind is kinds.TEAM and alike:
            ours = [namesakes.read(cache, each, there[each]) for each in names]
            theirs = [namesakes.read(cache, each, there[each]) for each in alike]
            alike = [each.name for each in namesakes.same(scope, label[1], ours, theirs)]
            if not (names or alike or namesakes.is_apart(scope)):
                refusal = namesakes.Undecided(scope, address, theirs)
        names.update(alike)
        found = {name: there[name] for name in sorted(names)}
        results.append(ScopeBranches(scope, min(names, default=scope.folder), found, refusal))
    return results


def _is_alike(label: tuple[str, str | None], theirs: History, is_sole: bool) -> bool:
    """It has the project's name, or is the only one there and no origin speaks against it."""
    (name, origin), (their_name, their_origin) = label, theirs.project()
    if is_sole and not (origin and their_origin):
        return True
    return name.casefold() == long_name.shortened(their_name or "").casefold()


def _own_branches(routes: Routes, scope: Scope) -> list[str]:
    if scope.kind is not kinds.PROJECT:
        return [scope.folder]
    return [f"{scope.kind.folder}/{id}" for id in routes.registry.aliases(scope.id)]


def _ids(tips: Mapping[str, str], kind: ScopeKind) -> dict[str, str]:
    parts = ((*branch.partition("/"), tip) for branch, tip in sorted(tips.items()))
    return {id: tip for first, _, id, tip in parts if first == kind.folder and is_id(id)}


def _time(cache: Repository, tip: str) -> int:
    return History(cache, tip).commit(tip).time
