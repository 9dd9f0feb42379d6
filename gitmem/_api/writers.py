"""The part of `Memory` that runs the writers. A run that fails is a result, not an exception."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from gitmem._api.base import Base
from gitmem._api.context import Path
from gitmem.records import Digest, Entry, Run, Skill


class Writers(Base):
    def dream(
        self,
        plan: Path | bytes | Mapping[str, Any] | None = None,
        *,
        transcripts: Sequence[Path] = (),
        offline: bool = False,
        if_due: bool = False,
        dry_run: bool = False,
        force: bool = False,
    ) -> Run:
        """Consolidate the scope. `plan` is a JSON file's path, its bytes or its value.

        Without one, a backend makes it, from the project's conversations and `transcripts`.
        """
        from gitmem._api import running

        options = running.Options(offline, dry_run, if_due)
        return running.dream(self._context, options, plan, transcripts, force)

    def checkpoint(self, transcript: Path, *, offline: bool = False, dry_run: bool = False) -> Run:
        """Record a session's state, from what is new in its transcript. Needs a session scope."""
        from gitmem._api import running

        return running.checkpoint(self._context, running.Options(offline, dry_run), transcript)

    def distill(
        self,
        *,
        transcripts: Sequence[Path] = (),
        offline: bool = False,
        if_due: bool = False,
        dry_run: bool = False,
    ) -> Run:
        """Package the workflows that recur in the project's sessions and in `transcripts`."""
        from gitmem._api import running

        options = running.Options(offline, dry_run, if_due)
        return running.distill(self._context, options, transcripts)

    def skills(self) -> list[Skill]:
        """The skills, personas and commands that the scope holds."""
        from gitmem._api import skills

        return skills.listing(self._context)

    def install_skill(
        self, name: str, *, client: str = "claude-code", to: Path | None = None, force: bool = False
    ) -> str:
        """Copy one into a client's folder, or into `to`, and return its path there."""
        from gitmem._api import skills

        return skills.install(self._context, name, client, to, force)

    def add_digest(self, text: str) -> Digest:
        """Record a short summary of activity. Every N-th one updates the profile."""
        from gitmem._api import running

        return running.add_digest(self._context, text, self._context.conversation)

    def digests(self) -> list[Digest]:
        """Newest first."""
        from gitmem._store.state import digests

        return digests.latest(self._context.home)

    def profile(self) -> list[Entry]:
        """The bullets of the user's profile, which is in global memory."""
        from gitmem._store.labels import PROFILE_FILE
        from gitmem._store.scope import Scope

        with self._context.reading(Scope(self._context.home, "global")) as history:
            return history.state().entries([PROFILE_FILE])

    def update_profile(self, *, dry_run: bool = False) -> Run:
        """Rewrite the profile from the latest digests."""
        from gitmem._api import running

        return running.profile(self._context, running.Options(dry_run=dry_run))

    def prompts(self) -> dict[str, str]:
        """The path of the prompt that each writer uses."""
        from gitmem._writers import prompts

        return {name: prompts.path(self._context.home, name) for name in prompts.WRITERS}

    def runs(self) -> list[Run]:
        """This machine's runs in every scope, newest first, without their changes."""
        from gitmem._writers import ledger

        return [ledger.record(row) for row in ledger.rows(self._context.home)]

    def run(self, id: str) -> Run:
        """One run, with the changes that it made or, if it is held, would make."""
        from gitmem._writers import ledger, review

        return review.show(self._context, ledger.find(self._context.home, id))

    def approve(self, run: str, *, entries: Sequence[str] = ()) -> Run:
        """Apply a held run or, with `entries`, only its changes to those; the rest is rejected."""
        from gitmem._writers import review

        return review.settle(self._context, run, approve=True, entries=entries)

    def reject(self, run: str) -> Run:
        """Drop a held run. No machine proposes its changes again."""
        from gitmem._writers import review

        return review.settle(self._context, run, approve=False)

    def cancel(self, run: str) -> Run:
        """Stop a run before it writes."""
        from gitmem._writers import review

        return review.cancel(self._context, run)
