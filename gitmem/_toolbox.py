"""What an agent's tools need beyond `Memory`. Unlike its methods, none of this is a promise."""

import os
from collections.abc import Callable, Iterable, Mapping
from typing import Any, TypeVar

from gitmem import _clients, _recovery, _writers
from gitmem._agents.files import Folder
from gitmem._home import conversations, kinds, ledger, processes, trace
from gitmem._memory import Memory, workspace_of
from gitmem._projects import sessions
from gitmem._projects.agent_scopes import agent_scopes
from gitmem._recovery import recovering
from gitmem._search import for_agents, reading
from gitmem._writers.own_entries import slug
from gitmem.errors import Disabled, GitmemError, InvalidInput, NotFound
from gitmem.records import Entry, GivenKind, Hit, Reading, Run

Result = TypeVar("Result")
_LONGEST_READING = 20_000
_READ_SESSIONS = 50
_OWN_SESSION = f"mcp-{os.urandom(4).hex()}"
"""For the notes of a client that has no sessions: one for the life of its server."""
_HOW_TO_REPLACE = {
    kinds.PROJECT.name: "give the scope project",
    kinds.GLOBAL.name: "give the scope global, if the new note holds in every project",
    kinds.SESSION.name: "leave out supersedes",
}


def folder_of(memory: Memory) -> Folder:
    """Its scope as plain files, for a model that edits those."""
    return Folder(workspace_of(memory))


class Toolbox:
    """One call's view of the store. `session` is the one that the call names, if any."""

    def __init__(
        self, agent: str, project: str | None, session: str | None, metadata: Mapping[str, Any]
    ) -> None:
        self.warnings: list[str] = []
        self._agent = agent
        self._folder = project
        self.session = session
        self.project = self.memory("project")
        self._workspace = workspace_of(self.project)
        if not self._workspace.settings["enabled"]:
            raise Disabled("memory is switched off", "do not call the memory tools again")
        by_process = conversations.current(self._workspace.home, processes.starter())
        self.session = session or _clients.named(agent).server_session(metadata, by_process)
        self._workspace.conversation = self.session

    def memory(self, scope: str) -> Memory:
        return Memory(
            scope,
            project=None if scope.startswith("project:") else self._folder,
            agent=self._agent,
            conversation=self.session,
            on_warning=self.warnings.append,
        )

    def session_memory(self) -> Memory:
        return self.memory(f"session:{self.session or _OWN_SESSION}")

    @recovering
    def project_scope(self) -> str:
        return self._workspace.scope.name

    def wherever(self, act: Callable[[Memory], Result]) -> Result:
        """Act on an entry in the first scope that knows it."""
        return self._in_first(self._scopes(), act, "search with the `memory` tool for its id")

    @recovering
    def search(
        self, query: str, scope: str, scope_id: str | None, type: str | None, limit: int
    ) -> list[Hit]:
        return for_agents.search(self._workspace, query, scope, scope_id, type, limit)

    @recovering
    def day_noted(self, entry: Entry) -> str | None:
        """For an entry of a session, which nothing keeps up to date."""
        is_noted = for_agents.is_of_session(entry)
        return for_agents.day_noted(self._workspace, entry) if is_noted else None

    def store(self, scope: str, text: str, supersedes: str | None, **given: Any) -> Entry | Run:
        """`given` is as for `Memory.add`. A run is returned if the note waits for the user."""
        memory = self.project if scope == "project" else self.memory(scope)
        if not supersedes:
            return memory.add(text, **given)
        old = self.wherever(lambda each: each.get(supersedes))
        if old.scope != memory.scope:
            where = memory.scope_name(old.scope)
            raise InvalidInput(
                f"entry {old.id} is in {where}, so nothing was stored",
                _HOW_TO_REPLACE.get(kinds.of(old.scope).name, "only the user can change it"),
            )
        step = {key: value for key, value in given.items() if value is not None}
        step |= {"text": text, "supersedes": old.id}
        workspace = workspace_of(memory)
        return _recovery.call(workspace, lambda: _writers.amending.supersede(workspace, step))

    def similar(self, entry: Entry) -> list[Entry]:
        memory = self.project if entry.scope == self.project.scope else self.memory(entry.scope)
        # The entry was stored, though another process may have changed it since.
        with trace.tolerating("naming similar entries", GitmemError):
            return memory.similar(entry.id)
        return []

    def read(self, name: str, scope: str | None, line: int) -> Reading:
        """A hit may be from any session of the project, which an agent may read but not change."""
        return self._in_first(
            [scope] if scope else [*self._scopes(), *self._past_sessions()],
            lambda memory: memory.read(name, line=line, limit=_LONGEST_READING),
            "search with the `memory` tool, and give the hit's scope",
        )

    @recovering
    def record(self, how: str, entries: Iterable[Entry]) -> None:
        reading.record(self._workspace, how, entries)

    def counted(self, kind: GivenKind, text: str) -> str:
        """The same text, which is about to go to the agent."""
        with trace.tolerating("counting an answer", GitmemError, OSError):
            size = len(text.encode("utf-8", "replace"))
            ledger.add_given(self._workspace.home, self._workspace.scope.id, {kind: size})
        return text

    def note(self, text: str, task: str | None) -> Entry:
        file = f"tasks/{self._task_folder(task)}/progress.md" if task else "notes.md"
        return self.session_memory().add(text, file=file)

    @recovering
    def _task_folder(self, task: str) -> str:
        # A slug of a secret would no longer look like one.
        return slug(self._workspace.scrubber().for_model().clean(task)) or "task"

    def _in_first(self, scopes: list[str], act: Callable[[Memory], Result], hint: str) -> Result:
        errors = []
        for scope in scopes:
            try:
                return act(self.memory(scope))
            except NotFound as error:
                errors.append(error)
        raise NotFound(errors[0].message, hint)

    @recovering
    def _scopes(self) -> list[str]:
        """The names of those that this agent reads. The project goes by its folder, not its id."""
        home, project = self._workspace.home, self._workspace.scope
        found = agent_scopes(home, project.id, self.session or _OWN_SESSION)
        return ["project" if scope.name == project.name else scope.name for scope in found]

    @recovering
    def _past_sessions(self) -> list[str]:
        ids = sessions.sessions_of(self._workspace.home, self._workspace.scope.id)
        return [f"session:{id}" for id in ids[::-1][:_READ_SESSIONS]]
