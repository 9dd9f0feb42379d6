"""What an agent's tool call may reach: its project, global memory and its own session."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import TypeVar

from gitmem._api.memory import Memory
from gitmem._store.state import conversations
from gitmem._writers.rewriting import slug
from gitmem.errors import Disabled, NotFound
from gitmem.records import Entry

Result = TypeVar("Result")
_OWN_SESSION = f"mcp-{os.urandom(4).hex()}"
"""For the notes of a client that has no sessions: one for the life of its server."""


class Toolbox:
    """One call's view of the store. `session` is the one that the call names, if any."""

    def __init__(self, agent: str, project: str | None, session: str | None) -> None:
        self.warnings: list[str] = []
        self._agent = agent
        self._folder = project or os.environ.get("CLAUDE_PROJECT_DIR")
        self.session = session
        self.project = self.memory("project")
        context = self.project._context
        if not context.settings["enabled"]:
            raise Disabled("memory is switched off", "do not call the memory tools again")
        if not session and agent == "claude-code":
            started_in = os.environ.get("CLAUDE_CODE_SESSION_ID")
            self.session = conversations.current(context.home, os.getppid()) or started_in
        context.conversation = self.session

    def memory(self, scope: str) -> Memory:
        return Memory(
            scope,
            project=self._folder,
            agent=self._agent,
            conversation=self.session,
            on_warning=self.warnings.append,
        )

    def wherever(self, act: Callable[[Memory], Result]) -> Result:
        """Act on an entry in the first scope that knows it."""
        try:
            return act(self.project)
        except NotFound as missing:
            for scope in ("global", f"session:{self.session or _OWN_SESSION}"):
                try:
                    return act(self.memory(scope))
                except NotFound:
                    continue
            raise NotFound(missing.message, "search with the `memory` tool for its id") from None

    def note(self, text: str, task: str | None) -> Entry:
        # A slug of a secret would no longer look like one.
        task = task and self.project._context.scrubber().clean(task)
        file = f"tasks/{slug(task) or 'task'}/progress.md" if task else "notes.md"
        return self.memory(f"session:{self.session or _OWN_SESSION}").add(text, file=file)
