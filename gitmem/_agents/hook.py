"""One call of a hook: who calls, the conversation's record, and the work that it leaves behind."""

from __future__ import annotations

import os
import sys
from typing import TYPE_CHECKING, Any

import gitmem
from gitmem import _projects
from gitmem._clients.client import Client, HookCall
from gitmem._home import conversations, disk, faults, settings, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import is_id
from gitmem.errors import GitmemError

if TYPE_CHECKING:
    from gitmem._workspace import Workspace

LOCK_TIMEOUT = 0.5
"""Seconds that a hook waits for a lock."""


class Hook:
    """`warnings` are for the person, and `tasks` for a detached process."""

    def __init__(self, home: str | None, name: str, client: Client, in_background: bool) -> None:
        self.home = Home(home)
        self.name = name
        self.client = client
        self.in_background = in_background
        self.warnings: list[str] = []
        self.tasks: list[str] = []

    def open(self, call: HookCall) -> None:
        self.call, self.name = call, call.event
        self.is_heard = call.is_heard and not self.in_background
        self.session = call.session if is_id(call.session) else None
        self.folder = call.folder if os.path.isdir(call.folder) else os.getcwd()
        self.settings = settings.load(self.home, keep=True)
        self.record = conversations.read(self.home, self.session) if self.session else {}

    def fault(self, error: BaseException) -> GitmemError:
        """Keep the cause for `doctor`."""
        cause = disk.cause(error)
        faults.record(self.home, self.name, cause.message, cause.hint)
        return cause

    def let_through(self, error: BaseException) -> None:
        """Keep for `doctor` why gates could not judge this call."""
        cause = disk.cause(error)
        what = f"a call was let through, since gates could not be read: {cause.message}"
        faults.record(self.home, self.name, what, cause.hint)

    def workspace(self, scope: str = "project", timeout: float = LOCK_TIMEOUT) -> Workspace:
        home, warn = self.home.path, self._warn
        folder = _projects.projects.folder_for(self.home, self.record, self.folder)
        workspace = gitmem._workspace.Workspace(
            scope=scope, project=folder, home=home, warn=warn, timeout=timeout
        )
        return gitmem._recovery.call(workspace, lambda: workspace, quick=True)

    def session_workspace(self) -> Workspace:
        return self.workspace(f"session:{self.session}" if self.session else "project")

    def _warn(self, text: str) -> None:
        faults.record(self.home, self.name, text)
        if self.in_background and self.session:
            with trace.tolerating("keeping a warning", disk.Busy, OSError):
                self.change(untold=True)
        else:
            self.warnings.append(text)

    def project_facts(self, workspace: Workspace | None) -> dict[str, Any]:
        project = (workspace or self.workspace()).project
        root = project.checkout.worktree if project.checkout else self.folder
        return {"project": project.id, "root": root}

    def place(self) -> tuple[str, str]:
        """The conversation's project, and the top of its working tree."""
        known = self.record if "root" in self.record else self.project_facts(None)
        return str(known["project"]), str(known["root"])

    def change(self, **values: Any) -> None:
        assert self.session
        with conversations.changing(self.home, self.session, LOCK_TIMEOUT) as self.record:
            self.record |= values

    def start_tasks(self) -> None:
        if not self.tasks:
            return
        import subprocess  # noqa: PLC0415

        tasks, self.tasks = self.tasks, []
        work = {"tasks": tasks, "session": self.session, "folder": self.folder}
        # The ticket exists from the moment that work is asked for until its process is done.
        ticket = os.urandom(8).hex()
        state.TASKS.write(self.home, work, ticket)
        # No stream is shared, or the client would wait for the worker to close it.
        subprocess.Popen(
            [sys.executable, "-P", "-m", "gitmem._agents.background", ticket],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd=self.home.path,
            env={**os.environ, "GITMEM_HOME": self.home.path},
            start_new_session=True,
            # With no console at all, Windows would open one for each `git` that the worker starts.
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
