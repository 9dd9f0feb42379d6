"""The part of `Memory` that serves agents."""

from __future__ import annotations

from gitmem._api.base import Base
from gitmem.records import Injection, Installation, Message, Outcome


class Agents(Base):
    def context(self, *, budget: int | None = None) -> Injection:
        """The text that an agent is given. A session's scope adds its checkpoint and notes.

        Without a `budget` in tokens, it fits the setting `prompt_budget` and the clients' limit.
        """
        from gitmem._api.agents.injecting import inject

        return inject(self._context, budget)

    def history(self, query: str, *, limit: int = 10, around: int = 1) -> list[Message]:
        """Messages of the project's past conversations, or of this session's, best match first."""
        from gitmem._api.agents import recounting

        return recounting.history(self._context, query, limit, around)

    def install(self, client: str, *, trust: bool = True, dry_run: bool = False) -> Installation:
        """Register the hooks and the MCP server with `claude-code` or `codex`.

        With `trust`, the client is also told to run them without asking.
        """
        from gitmem._api.agents.installing import install

        return install(self._context, client, True, trust, dry_run)

    def uninstall(self, client: str, *, dry_run: bool = False) -> Installation:
        """Take out all that `install` put in. Memory stays."""
        from gitmem._api.agents.installing import install

        return install(self._context, client, False, False, dry_run)

    def adopt(self, *, undo: bool = False, dry_run: bool = False) -> Outcome:
        """Keep Claude Code's own memory of this project in the project's scope, or stop."""
        from gitmem._api.agents import claude_memory

        return (claude_memory.release if undo else claude_memory.adopt)(self._context, dry_run)
