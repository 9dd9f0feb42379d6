"""`Memory`: one scope, and everything that can be done with it."""

from __future__ import annotations

import warnings

from gitmem._api.agents.serving import Agents
from gitmem._api.context import Context, Listener, Path
from gitmem._api.entries import Entries
from gitmem._api.files import Files
from gitmem._api.privacy import Privacy
from gitmem._api.reviewing import Reviewing
from gitmem._api.syncing import Syncing
from gitmem._api.upkeep import Housekeeping
from gitmem._api.writers import Writers
from gitmem._store.scope import Scope


class Memory(
    Entries,
    Files,
    Reviewing,
    Syncing,
    Writers,
    Agents,
    Privacy,
    Housekeeping,
):
    """One scope of a store. Making one creates no memory; the first write does.

    `scope` is `project`, `global`, `project:<id>` or `session:<id>`. `project` is a path, id or
    name, and by default the current directory. With `agent`, changes are that agent's: they have
    the kind `agent` and obey `write_enabled`. `conversation` is recorded with each change as the
    session that it came from. Methods raise `GitmemError`, and then have changed nothing.
    """

    def __init__(
        self,
        scope: str = "project",
        *,
        project: Path | None = None,
        home: Path | None = None,
        machine: str | None = None,
        agent: str | None = None,
        conversation: str | None = None,
        on_warning: Listener | None = None,
        on_progress: Listener | None = None,
    ) -> None:
        self._context = Context(
            scope,
            project,
            home,
            machine,
            agent,
            conversation,
            on_warning or (lambda text: warnings.warn(text, stacklevel=2)),
            on_progress or (lambda text: None),
        )

    def __repr__(self) -> str:
        return f"Memory({self.scope!r})"

    @property
    def scope(self) -> str:
        """`global`, `project:<id>` or `session:<id>`."""
        return self._context.scope.name

    @property
    def name(self) -> str:
        """The scope as a person would say it, such as "project api"."""
        return self._context.name

    def scope_name(self, scope: str) -> str:
        """The same for any scope in the store."""
        return self._context.name_of(Scope(self._context.home, scope))
