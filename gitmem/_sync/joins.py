"""Making two projects' memories one, with both histories."""

import time
from contextlib import AbstractContextManager
from dataclasses import replace

from gitmem._home import disk, kinds, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope, scopes
from gitmem._projects import projects
from gitmem._projects.projects import Identity
from gitmem._projects.registry import Registry
from gitmem._projects.shared import is_shared
from gitmem._purge import repository
from gitmem._purge.withholding import withhold
from gitmem._store.message import CommitSpec
from gitmem._store.repository import explained
from gitmem._store.transaction import Transaction, transaction
from gitmem._sync import purge_alignment
from gitmem._sync.incoming import receive
from gitmem._sync.routes import Remotes
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Outcome


def join(home: Home, old: str, new: str) -> Outcome:
    """Merge `old` into `new`, and redirect it there. If cut short, it is safe to run again."""
    source, target = Scope.of_project(home, old), Scope.of_project(home, new)
    outcome = Outcome(rev=None)
    home.create()
    # Only a join holds two scopes' locks, and only one runs at a time, so none can deadlock.
    with explained(source.name), home.lock("join"):
        if not source.exists():
            projects.redirect(home, old, new)
            return outcome
        with transaction(source) as leaving, _receiving(leaving, target) as work:
            summary = f"Join the memory of project {old}"
            head = leaving.head.commit
            own, other, tips = work.repository, leaving.repository, {old: head} if head else {}
            alignment = purge_alignment.plan(own, work.head.commit, other, tips, team=True)
            alignment = purge_alignment.adopt(work, other, alignment, team=False)
            if head and (got := receive(work, other, alignment.tips[old], summary)):
                outcome = Outcome(
                    rev=work.head.commit, changes=tuple(got.changes), notes=tuple(got.notes)
                )
                if work.head.commit == head:
                    # Other machines read a project's name from its latest commit.
                    work.commit(work.head, CommitSpec("sync", summary), empty=True)
            purge_alignment.conclude(work, alignment)
            if alignment.tips != tips:
                repository.rewrite_refs(leaving, alignment.purges)
                repository.prune(leaving)
                head = leaving.head.commit
            projects.redirect(home, old, new)
        with home.lock(source.name):
            if source.head() == head:
                # Set aside, not deleted: the folder may hold files that gitmem does not track.
                disk.make_dirs(state.JOINED.place(home))
                disk.replace(source.path, state.JOINED.path(home, f"{old}-{time.time_ns()}"))
    return outcome


def _receiving(leaving: Transaction, target: Scope) -> AbstractContextManager[Transaction]:
    """If either project is shared, both are from here on. So that is settled before the merge."""
    source = leaving.scope
    if is_shared(target) and not is_shared(source):
        withhold(leaving, target)
    elif is_shared(source) and not is_shared(target):
        with transaction(target) as work:
            withhold(work, target)
        # As a private scope it would redact the others' words. `strays` finishes a cut join.
        projects.redirect(target.home, source.id, target.id)
    return transaction(target)


def strays(home: Home) -> list[tuple[str, str]]:
    """Projects that were redirected and still have a folder, each with where it belongs."""
    registry = Registry(home)
    ids = [scope.id for scope in scopes(home, kinds.PROJECT)] if registry.redirects else []
    return [(id, registry.follow(id)) for id in ids if registry.follow(id) != id]


def absorb(home: Home, identity: Identity) -> None:
    """Bring along the memory of a checkout that gained or changed its origin."""
    projects.remember(home, identity)
    for old in identity.absorbs:
        join(home, old, identity.id)


def link(workspace: Workspace, id: str) -> Outcome:
    """Join two projects because a person says that they are one."""
    if workspace.agent:
        workspace.require_writes()
    home, source, target = workspace.home, workspace.project, workspace.identify(id)
    registry, own = Registry(home), Remotes(home).own
    old, new = registry.follow(source.id), registry.follow(target.id)
    if old == new:
        return Outcome(rev=None, notes=(f"This already is project {target.name}.",))
    ids = registry.aliases(old) + registry.aliases(new)
    teams = sorted({address.shown for address in map(own.get, ids) if address})
    if len(teams) > 1:
        raise InvalidInput(
            f"each project has a remote of its own: {' and '.join(teams)}",
            "drop one with `gitmem remote remove --project ID`, and link them again",
        )
    for identity in (source, target):
        projects.remember(home, identity)
    outcome = join(home, old, new)
    shared = [f"The next sync sends all of it to the project's own remote, {url}." for url in teams]
    return replace(outcome, notes=(*outcome.notes, *shared))
