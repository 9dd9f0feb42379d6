"""The part of `Memory` that stores, finds and removes entries."""

from __future__ import annotations

from gitmem._api.base import Base
from gitmem.records import Entry, Hit, Outcome, Stale


class Entries(Base):
    def add(
        self,
        text: str,
        *,
        type: str | None = None,
        topic: str | None = None,
        section: str | None = None,
        file: str | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        expires: str | None = None,
        supersedes: str | None = None,
        pin: bool = False,
        reason: str | None = None,
    ) -> Entry:
        """Store an entry. If its text is there already, that entry takes the labels given."""
        from gitmem._api import editing
        from gitmem._store.labels import labels

        wanted = labels(type, confidence, importance, expires, pin or None)
        return editing.add(self._context, text, wanted, topic, section, file, supersedes, reason)

    def edit(
        self,
        id: str,
        *,
        text: str | None = None,
        pin: bool | None = None,
        type: str | None = None,
        topic: str | None = None,
        confidence: float | None = None,
        importance: float | None = None,
        expires: str | None = None,
        reason: str | None = None,
        base: str | None = None,
    ) -> Entry:
        """Change an entry; `expires="never"` clears its date.

        `base` is the revision that the caller saw. If the text has changed since, both versions
        stay, flagged as a conflict.
        """
        from gitmem._api import editing
        from gitmem._store.labels import labels

        wanted = labels(type, confidence, importance, expires, pin)
        return editing.edit(self._context, id, text, wanted, topic, reason, base)

    def forget(self, *ids: str, reason: str | None = None) -> Outcome:
        """Remove entries. They stay in history."""
        from gitmem._api import editing

        return editing.forget(self._context, ids, reason)

    def forget_all(self, *, reason: str | None = None) -> Outcome:
        """Remove every memory file of the scope, here and, after a sync, everywhere."""
        from gitmem._api import editing

        return editing.forget_all(self._context, reason)

    def get(self, id: str) -> Entry:
        """The entry that an id, or a unique prefix of one, names."""
        from gitmem._api.staleness import marked
        from gitmem._store.lookup import find

        with self._context.reading() as history:
            entry = find(history.state(), id, self._context.name).record(self._context.scope.name)
        return marked(self._context, [entry])[0]

    def entries(self, *, type: str | None = None, at: str | None = None) -> list[Entry]:
        """The entries in reading order, now or at a revision."""
        from gitmem._api.staleness import marked
        from gitmem._store.revisions import resolve

        with self._context.reading() as history:
            commit = None if at is None else resolve(history, at, self._context.name, state=True)
            found = history.repository.snapshot(commit.id if commit else history.head).entries()
        found = [entry for entry in found if type is None or entry.type == type.lower()]
        return found if commit else marked(self._context, found)

    def stale(self) -> list[Stale]:
        """The entries that name a file, symbol or script that the project's code has lost."""
        from gitmem._api import staleness

        return staleness.stale(self._context)

    def conflicts(self) -> list[Entry]:
        """The entries that have rival versions."""
        return [entry for entry in self.entries() if entry.conflict]

    def resolve(self, id: str) -> Entry:
        """Keep one version of an entry, under the id its rivals once shared, and drop them."""
        from gitmem._api import editing

        return editing.resolve(self._context, id)

    def search(
        self,
        query: str,
        *,
        scope: str | None = None,
        scope_id: str | None = None,
        type: str | None = None,
        limit: int = 10,
        at: str | None = None,
        removed: bool = False,
    ) -> list[Hit]:
        """The best hits first. `scope` is `projects`, `sessions`, `cc`, `global` or `all`.

        `at` searches memory as it was at a revision, and `removed` the entries that are gone.
        """
        from gitmem._api import searching

        return searching.search(
            self._context,
            query,
            scope=scope,
            scope_id=scope_id,
            type=type,
            limit=limit,
            at=at,
            removed=removed,
        )
