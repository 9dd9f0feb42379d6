"""Remotes, sync, and the projects that a store holds."""

from __future__ import annotations

from contextlib import suppress
from typing import TYPE_CHECKING

from gitmem._api.base import Base
from gitmem._api.context import Context
from gitmem._store.project import projects
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem.records import Outcome, Project, Remote, SyncResult


class Syncing(Base):
    def add_remote(self, url: str, *, all: bool = False, own: bool = False) -> Remote:
        """Set the personal remote or, with `own`, this project's. Nothing is sent before `sync`.

        The personal remote receives global memory, and with `all` every project too.
        """
        from gitmem._sync import choosing

        context = self._context
        settings, project = context.settings, self._project_id() if own else None
        if own:
            projects.remember(context.home, context.project)
        choosing.add(context.home, url, project, all, context.warn)
        return choosing.describe(context.home, settings, project)

    def remotes(self) -> list[Remote]:
        """The personal remote first, each with the scopes that it receives."""
        from gitmem._sync.routes import Routes

        return Routes(self._context.home, self._context.settings).records()

    def remove_remote(self, *, own: bool = False) -> Remote:
        """Stop syncing with the personal remote or, with `own`, this project's."""
        from gitmem._sync import choosing

        context = self._context
        project = self._project_id() if own else None
        remote = choosing.describe(context.home, context.settings, project)
        choosing.remove(context.home, project)
        return remote

    def sync(self, *, dry_run: bool = False, only: bool = False) -> list[SyncResult]:
        """Fetch, merge and push every synced scope or, with `only`, this one.

        A scope that fails is reported in its result, and does not stop the others.
        """
        return sync(self._context, dry_run=dry_run, only=only)

    def projects(self) -> list[Project]:
        """The projects that have memory in this store, by name."""
        from dataclasses import replace

        current = self._project_id()
        known = projects.known(self._context.home)
        return [replace(project, current=project.id == current) for project in known]

    def link(self, id: str) -> Outcome:
        """Join this project's memory into another's, and use that one from now on."""
        from gitmem._sync import joining

        context = self._context
        if context.agent:
            context.require_writes()
        target = projects.identify(context.home, id)
        return joining.link(context.home, context.project, target)

    def _project_id(self) -> str:
        return projects.follow(self._context.home, self._context.project.id)


def sync(context: Context, *, dry_run: bool = False, only: bool = False) -> list[SyncResult]:
    from gitmem._sync import exchange

    # A checkout whose origin has just changed is joined to its new id before anything moves.
    with suppress(GitmemError):
        projects.follow(context.home, context.project.id)
    scope = context.scope if only else None
    with context.explained():
        request = exchange.Request(
            context.home, context.settings, scope, dry_run, context.progress, context.warn
        )
        results = exchange.sync(request)
        # A purge that was just heard of may reach scopes that this sync had no reason to open.
        if not dry_run and _finish_purges(context):
            later = {each.scope: each for each in exchange.sync(request)}
            results = [_both(each, later.get(each.scope, each)) for each in results]
    # Memory that has just arrived for this checkout must follow it through a rename.
    with suppress(GitmemError, OSError):
        if (
            context.project.is_new
            and f"project:{projects.follow(context.home, context.project.id)}"
            in (result.scope for result in results if result.rev)
        ):
            projects.remember(context.home, context.project)
    return results


def _finish_purges(context: Context) -> bool:
    from gitmem._store.redaction.purges import Known

    if not Known(context.home).unfinished:
        return False
    from gitmem._api import purging

    try:
        return purging.finish(context)
    except GitmemError as error:
        context.warn(f"{error.message}; {error.hint}")
        return False


def _both(first: SyncResult, second: SyncResult) -> SyncResult:
    from dataclasses import replace

    if second is first or second.status == "unchanged":
        return first
    return replace(
        second,
        arrived=(*first.arrived, *second.arrived),
        left=(*first.left, *second.left),
        conflicts=first.conflicts + second.conflicts,
        notes=tuple(dict.fromkeys((*first.notes, *second.notes))),
    )
