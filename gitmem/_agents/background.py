"""The slow work that hooks ask for. It runs in a detached process, which ends when it is done."""

import gc
import os
import sys
import time

from gitmem import _recovery, _search, _sync, _team, _writers
from gitmem._agents import recall, unfinished
from gitmem._clients.client import table
from gitmem._gates import rules
from gitmem._home import conversations, disk, faults, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects import projects, sessions
from gitmem._search import index
from gitmem._search.stale import marks
from gitmem._view.contents import Contents
from gitmem._workspace import Workspace
from gitmem.errors import Disabled

_SYNC_TURN_SECONDS = 60
_DAY = 86400


class Tasks:
    """A ticket names tasks by their methods."""

    def __init__(self, home: Home, folder: str, session: str | None) -> None:
        self._home = home
        self._folder = folder
        self._session = session

    def workspace(self, scope: str = "project") -> Workspace:
        """It has no listener: whatever deserves a warning here also shows in `status`."""
        folder = projects.folder_for(self._home, self._record(), self._folder)
        return Workspace(scope=scope, project=folder, home=self._home.path)

    def _record(self) -> conversations.Conversation:
        return conversations.read(self._home, self._session) if self._session else {}

    def trail(self) -> None:
        """The checkpoint that needs no model, which is ready when a compaction ends."""
        try:
            self.checkpoint(offline=True)
        finally:
            with conversations.changing(self._home, str(self._session)) as record:
                record.pop("compacting", None)

    def checkpoint(self, offline: bool = False) -> None:
        record = conversations.read(self._home, str(self._session))
        if transcript := conversations.transcript(record):
            workspace = self.workspace(f"session:{self._session}")
            options = _writers.dispatch.Options(offline, automatic=True)
            _writers.dispatch.checkpoint(workspace, options, transcript)

    def last_checkpoint(self) -> None:
        _writers.dispatch.last_checkpoint(self.workspace(f"session:{self._session}"))

    def abandoned(self) -> None:
        """A client that was killed never said that its conversation had ended."""
        workspace = self.workspace()
        if workspace.settings["checkpoint.at_end"]:
            for session in _writers.endings.abandoned(self._home, workspace.scope.id):
                if session != self._session:
                    Tasks(self._home, self._folder, session).last_checkpoint()

    def writers(self) -> None:
        workspace = self.workspace()
        if not (workspace.settings["dream.auto"] or workspace.settings["distill.auto"]):
            return
        due = _writers.dispatch.Options(automatic=True)
        if workspace.settings["dream.auto"]:
            _writers.dispatch.dream(workspace, due)
            _writers.dispatch.dream(self.workspace("global"), due)
        if workspace.settings["distill.auto"]:
            _writers.dispatch.distill(workspace, due)
        self.sync()

    def sync(self) -> None:
        """A scope that fails is recorded by the sync itself, and `status` says why."""
        workspace, remotes = self.workspace(), _sync.routes.Remotes(self._home)
        if workspace.settings["sync.auto"] and (remotes.personal or remotes.shared()):
            # Sessions that start together make one queue, not a crowd at the remote.
            with (
                trace.tolerating("waiting for the turn to sync", disk.Busy),
                self._home.lock("automatic-sync", _SYNC_TURN_SECONDS),
            ):
                _team.syncing.sync(workspace)

    def pull(self) -> None:
        """Just what the first session on a new machine is waiting for."""
        workspace = self.workspace()
        project = workspace.scope
        scopes = [Scope.of_global(self._home), project, project.accepted]
        _sync.run.sync(workspace, scopes, pull=True)

    def digest(self) -> None:
        workspace = self.workspace()
        if text := _search.conversations.digest(workspace, str(self._session)):
            _writers.dispatch.add_digest(workspace, text, self._session)

    def index(self) -> None:
        """What a hook that wants to recall is waiting for."""
        record = self._record()
        project = record.get("project") or self.workspace().project.id
        every = [project, *table(record, "others").values()]
        scopes = (scope for id in every for scope in recall.scopes(self._home, str(id)))
        index.refresh(self._home, list(dict.fromkeys(scopes)))

    def warm(self) -> None:
        """Leave the next session's start and its first search nothing to catch up on."""
        workspace = self.workspace()
        lasting = workspace.agent_scopes()
        for scope in lasting:
            workspace.capture(scope)
        ids = sessions.sessions_of(self._home, workspace.scope.id)
        # The index comes first, since the conversation's first prompt may be waiting for it.
        index.refresh(self._home, lasting + [Scope.of_session(self._home, s) for s in ids])
        for scope in lasting:
            Contents(scope).refresh()
            rules.of(scope)
        unfinished.warm(workspace)
        if workspace.scope.head():
            marks.marks(workspace, workspace.scope, time.monotonic() + 60)


def _work(home: Home, ticket: str) -> None:
    work = state.TASKS.read(home, ticket)
    tasks = Tasks(home, work["folder"], work["session"])
    for name in work["tasks"]:
        trace.note("background task: %s", name)
        try:
            _recovery.call(tasks.workspace(), getattr(tasks, name))
        except Disabled:
            continue
        except Exception as error:
            cause = disk.cause(error)
            faults.record(home, f"background {name}", cause.message, cause.hint)


def main(ticket: str) -> None:
    # Indexing makes millions of objects, and few of them are in cycles.
    gc.set_threshold(200_000)
    home, long_ago = Home(), time.time() - _DAY
    try:
        _work(home, ticket)
    finally:
        for each in state.TASKS.keys(home):
            with trace.tolerating("removing a ticket", OSError):
                if each == ticket or os.path.getmtime(state.TASKS.path(home, each)) < long_ago:
                    state.TASKS.remove(home, each)


if __name__ == "__main__":
    main(sys.argv[1])
