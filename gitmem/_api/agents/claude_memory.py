"""Claude Code's own memory: searching it as the scope `cc`, and versioning it."""

from __future__ import annotations

import os
import shutil
from contextlib import suppress
from dataclasses import replace

from gitmem._agents import discovery
from gitmem._api.context import Context
from gitmem._store import disk, paths, projects, worktree
from gitmem._store.labels import CLAUDE_FOLDER
from gitmem._store.scope import Scope
from gitmem.errors import InvalidInput, NotFound, StoreError
from gitmem.records import Hit, Outcome


def searched(context: Context, slug: str | None, *, beside_project: bool) -> list[Scope]:
    """A copy in the cache, which is brought up to date. The folder itself is only ever read."""
    if not context.settings["search.claude_code"]:
        context.warn(
            "Claude Code's memory is not searched: `gitmem config set search.claude_code true`"
        )
        return []
    if beside_project and (is_adopted(context) or not context.project.root):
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


def _link(context: Context) -> str:
    if context.scope.kind != "project":
        raise InvalidInput("Claude Code keeps its memory by project", "run this in the project")
    return discovery.claude_projects(discovery.claude_slug(_root(context)), "memory")


def is_adopted(context: Context) -> bool:
    if context.scope.kind != "project" or not context.project.root:
        return False
    link = _link(context)
    return os.path.islink(link) and os.readlink(link).startswith(context.home.memory("projects"))


def adopt(context: Context, dry_run: bool) -> Outcome:
    """Take the files into the project's scope, and leave a link where Claude Code looks."""
    from gitmem._api.importing import take_in
    from gitmem._api.sources import read_source

    link, target = _link(context), context.scope.file(CLAUDE_FOLDER)
    if discovery.claude_memory_override():
        raise InvalidInput(
            "Claude Code's setting autoMemoryDirectory gives all projects one folder",
            "remove that setting, or copy the folder with `gitmem import`",
        )
    if is_adopted(context):
        if not dry_run:
            keep_linked(context)
        return Outcome(rev=None, notes=(f"Claude Code's memory is already kept in {target}.",))
    outcome, notes = Outcome(rev=None), [f"Claude Code reads and writes {target} through a link."]
    with context.explained():
        if any(paths.is_markdown(path) for path, _ in worktree.walk(link)):
            found = read_source(link, context.warn).items()
            documents = {f"{CLAUDE_FOLDER}/{name}": document for name, document in found}
            outcome = take_in(context, context.scope, link, documents, dry_run)
        if dry_run:
            return outcome
        with context.writing():
            disk.make_dirs(target)
        # Made first, so that a system which forbids links leaves the folder where it is.
        draft = _draft_link(target, link)
        if os.path.lexists(link):
            os.rename(link, aside := _free_name(f"{link}.before-gitmem"))
            notes.append(f"The earlier folder is kept as {aside}.")
        os.replace(draft, link)
    return replace(outcome, notes=(*outcome.notes, *notes))


def release(context: Context, dry_run: bool) -> Outcome:
    """Give Claude Code a plain folder again, with the files as they are now."""
    link = _link(context)
    if not is_adopted(context):
        return Outcome(rev=None, notes=("gitmem does not keep Claude Code's memory here.",))
    if not dry_run:
        with context.explained():
            keep_linked(context)
            copy = shutil.copytree(link, _free_name(f"{link}.copy"))
            os.unlink(link)
            os.rename(copy, link)
    return Outcome(rev=None, notes=(f"{link} is a plain folder again; its history stays here.",))


def keep_linked(context: Context) -> None:
    """The folder goes with its last file, and the scope moves when a project changes its id."""
    if is_adopted(context):
        link = _link(context)
        scope = Scope(context.home, f"project:{projects.follow(context.home, context.project.id)}")
        if not os.path.isdir(target := scope.file(CLAUDE_FOLDER)):
            with context.writing(scope):
                disk.make_dirs(target)
        if os.readlink(link) != target:
            os.replace(_draft_link(target, link), link)


def _draft_link(target: str, link: str) -> str:
    draft = f"{link}.gitmem-link"
    os.makedirs(os.path.dirname(link), exist_ok=True)
    with suppress(FileNotFoundError):
        os.unlink(draft)
    try:
        os.symlink(target, draft, target_is_directory=True)
    except OSError as error:
        raise StoreError(
            f"no link can be made at {link}: {error.strerror}",
            "check that folder's permissions; on Windows, turn on Developer Mode",
        ) from error
    return draft


def _free_name(path: str) -> str:
    names = (path if number == 1 else f"{path}-{number}" for number in range(1, 10_000))
    return next(name for name in names if not os.path.lexists(name))
