"""Telling from a tool call that an agent edited memory files itself, and committing that."""

from __future__ import annotations

import os

from gitmem._store.home import Home

TYPE_CHECKING = False  # A hook cannot afford to import `typing`.
if TYPE_CHECKING:
    from gitmem._api.context import Context

_USUAL = "usual"
"""Stands for the project, global memory and the session."""
_HINTS = (".gitmem", "GITMEM_HOME", "gitmem path", "/memory")


def touched(home: Home, given: object, folder: str) -> str | None:
    """The scope that a tool call may have changed. A command's target is only a guess."""
    arguments = given if isinstance(given, dict) else {"command": given}
    file = arguments.get("file_path") or arguments.get("path")
    if isinstance(file, str) and "\0" not in file:
        # A folder called memory may be Claude Code's own, which a project may have adopted.
        in_memory = "/memory/" in file.replace("\\", "/")
        return _scope_of(home, os.path.join(folder, file)) or (_USUAL if in_memory else None)
    command = str(arguments.get("command") or arguments.get("cmd") or arguments.get("input") or "")
    mentioned = any(hint in command for hint in (home.path, *_HINTS))
    return _scope_of(home, folder) or (_USUAL if mentioned else None)


def _scope_of(home: Home, path: str) -> str | None:
    inside, real = os.path.join(os.path.realpath(home.memory()), ""), os.path.realpath(path)
    kind, id, *_ = [*real.removeprefix(inside).split(os.sep), ""]
    if not real.startswith(inside):
        return None
    return {"global": "global", "projects": f"project:{id}", "sessions": f"session:{id}"}.get(kind)


def commit(context: Context, name: str) -> None:
    from gitmem._store.scope import Scope

    names = [name]
    if name == _USUAL:
        session = [f"session:{context.conversation}"] if context.conversation else []
        names = [context.scope.name, "global", *session]
    for each in names:
        context.capture(Scope(context.home, each), as_agent=True)
