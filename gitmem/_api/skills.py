"""Listing distilled skills, and installing one into an agent, which only a person asks for."""

from __future__ import annotations

import os

from gitmem._api.context import Context, Path
from gitmem._store import clients, disk
from gitmem._store.labels import ARTIFACT_FILES
from gitmem._store.worktree import blob_id
from gitmem._writers import artifacts
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Skill


def listing(context: Context) -> list[Skill]:
    with context.reading() as history:
        return [
            Skill(
                name=each.name,
                kind=each.kind,
                description=each.description,
                file=each.file,
                sessions=tuple(each.sessions),
            )
            for each in artifacts.held(history.state())
        ]


def install(context: Context, name: str, client: str, to: Path | None, force: bool) -> str:
    skill = next((each for each in listing(context) if each.name == name), None)
    if not skill:
        raise NotFound(f'no skill "{name[:80]}" in {context.name}', "`gitmem skills` lists them")
    folder = clients.folder(client) if to is None else os.path.abspath(os.path.expanduser(to))
    # Codex has skills alone, and a persona's or a command's file is a valid one.
    file = ARTIFACT_FILES["skill"].format(name) if client == "codex" else skill.file
    target = os.path.join(folder, *file.split("/"))
    with context.reading() as history:
        state = history.state()
        present = disk.read(target)
        if present is not None and not force and not history.repository.has(blob_id(present)):
            raise InvalidInput(
                f"{target} exists, and is no version of this {skill.kind}",
                "move it away, or replace it with --force",
            )
        disk.write(target, state.data(state.files[skill.file]))
    return target
