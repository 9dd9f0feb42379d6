"""Claude Code's own memory: searching it as the scope `cc`, and versioning it."""

from __future__ import annotations

import os
from dataclasses import replace

from gitmem._agents import discovery
from gitmem._api.context import Context
from gitmem._store import disk, mirror, paths, worktree
from gitmem._store.scope import Scope
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Hit, Outcome


def searched(context: Context, slug: str | None, *, beside_project: bool) -> list[Scope]:
    """A copy in the cache, which is brought up to date. The folder itself is only ever read."""
    if not context.settings["search.claude_code"]:
        context.warn(
            "Claude Code's memory is not searched: `gitmem config set search.claude_code true`"
        )
        return []
    if beside_project and (mirror.of(context.scope) or not context.project.root):
        return []
    slug = slug and slug.removeprefix("cc:")
    scope = Scope(context.home, f"cc:{slug or discovery.claude_slug(_root(context))}")
    folder = _folder(scope.id)
    if slug and not os.path.isdir(folder):
        raise NotFound(
            f'Claude Code has no memory for "{slug}"',
            f"give the name of a folder in {discovery.claude_projects()}",
        )
    files = {path: item for path, item in worktree.walk(folder) if paths.is_markdown(path)}
    now = {p: worktree.signature(item.stat()) for p, item in files.items() if item.is_file()}
    record = f"{scope.path}.json"
    if now and (disk.read_json(record) != now or not scope.head()):
        from gitmem._api.sources import read_source
        from gitmem._store.message import Note
        from gitmem._store.transaction import transaction

        documents = read_source(folder, context.warn)
        with transaction(scope) as work:
            state = work.head.changed({**dict.fromkeys(work.head.files), **documents})
            work.commit(state, Note("import"))
            disk.write_json(record, now, durable=False)
    return [scope] if now else []


def at_source(hit: Hit) -> Hit:
    kind, _, slug = hit.scope.partition(":")
    return (
        replace(hit, path=os.path.join(_folder(slug), *hit.file.split("/")))
        if kind == "cc"
        else hit
    )


def _folder(slug: str) -> str:
    return discovery.claude_memory_override() or discovery.claude_projects(slug, "memory")


def _root(context: Context) -> str:
    if not context.project.root:
        raise NotFound(f"{context.name} has no checkout on this machine", "run this in one")
    return context.project.root


def adopt(context: Context, dry_run: bool) -> Outcome:
    scope = _project(context)
    folder = discovery.claude_projects(discovery.claude_slug(_root(context)), "memory")
    if discovery.claude_memory_override():
        raise InvalidInput(
            "Claude Code's setting autoMemoryDirectory gives all projects one folder",
            "remove that setting, or copy the folder with `gitmem import`",
        )
    notes = (f"{folder} is kept the same as {paths.CLAUDE_FOLDER}/ in {context.name}.",)
    if dry_run:
        from gitmem._store.redaction import scrubbing

        with context.reading() as history:
            head = history.state()
            files = scrubbing.Files(scope)
            outside = mirror.Mirror(scope, "", {"folder": folder})
            taken = outside.take_in(head, lambda path, data: files.data(path, data)[0])
            changes = tuple(delta.record(scope.name) for delta in head.diff(taken))
            return Outcome(rev=None, changes=changes)
    with context.writing():
        if (earlier := mirror.of(scope)) and earlier.folder != folder:
            earlier.stop()
        if not mirror.of(scope):
            mirror.start(scope, folder)
    with context.writing() as work:
        return replace(work.captured.outcome(scope), notes=notes)


def release(context: Context, dry_run: bool) -> Outcome:
    scope = _project(context)
    if not (found := mirror.of(scope)):
        return Outcome(rev=None, notes=("gitmem does not keep Claude Code's memory here.",))
    if not dry_run:
        with context.writing():
            pass  # Whatever either side has changed reaches the other first.
        with context.explained(), context.home.lock(scope.name):
            found.stop()
    verb = "would no longer be" if dry_run else "is no longer"
    return Outcome(rev=None, notes=(f"{found.folder} {verb} versioned. Its history stays.",))


def _project(context: Context) -> Scope:
    if context.scope.kind != "project":
        raise InvalidInput("Claude Code keeps its memory by project", "run this in the project")
    return context.scope
