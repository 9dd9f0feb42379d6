"""A store's scrubber, its use on whole files, and the quarantine that keeps the originals."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from gitmem import _privacy, _store
from gitmem._entries import comments, cues, encoding, limits
from gitmem._entries.diff import Operation
from gitmem._entries.sequences import shared_ends
from gitmem._home import disk, kinds, settings, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._privacy.findings import MARKER, joined, replaced, tally
from gitmem._privacy.scrubber import Scrubber
from gitmem._projects.shared import is_shared
from gitmem._store import purge_log, worktree
from gitmem._store.paths import PROFILE_FILE
from gitmem._store.worktree import blob_id

if TYPE_CHECKING:
    from gitmem._entries.diff import Operation
    from gitmem._store.snapshot import Snapshot

_LINE_START = r"\A(?:[-*+>\s]|\d{1,9}[.)]\s)+"
_last_clean = ""
"""The last file in which the built-in detectors found nothing. A server writes one many times."""


def scrubber(
    home: Home, scope: Scope | None = None, *, personal: bool = False, widely: bool = False
) -> Scrubber:
    """For text on its way into a scope or, without one, into anything else."""
    values = settings.load(home)
    purged = purge_log.PurgeLog(home).of(scope.name if scope else None, widely=widely)
    return Scrubber(
        values["privacy.patterns"],
        [fingerprint for purge in purged for fingerprint in purge.fingerprints],
        personal or values["privacy.personal"],
    )


class Redacted(NamedTuple):
    path: str
    kinds: tuple[str, ...]
    original: bytes


def told(
    kinds: Iterable[str], where: str, kept: str | None = None, *, to_model: bool = False
) -> str:
    kinds = list(kinds)
    words = f"redacted from {where}: {tally(kinds)}"
    words += f"; the original is in {kept}" if kept else ""
    is_allowable = not to_model and set(kinds) - {"data-uri", "image"}
    return words + (f"; {MARKER} on a line keeps it as it is" if is_allowable else "")


def unmarked_cues(when: str) -> str:
    """Without the phrases that hold the marker, which a model's scrubber would only reword."""
    if MARKER not in when:
        return when
    return cues.as_text([phrase for phrase in cues.phrases(when) if MARKER not in phrase])


def rewordings(before: Snapshot, after: Snapshot) -> list[Operation]:
    """Which entry became which. A short one may have too few words left to be recognised."""
    found = []
    for path in before.differing(after):
        old, new = ([n for n in s.tree([path]).entries if n.path == path] for s in (before, after))
        pairs = zip(old, new, strict=True) if len(old) == len(new) else ()
        found += [Operation("changed", b.id, (a.id,)) for a, b in pairs if a.id != b.id]
    return found


class Files:
    """Scrubs what a person writes to one scope's files. The profile loses personal data too.

    In a shared scope, a placeholder over words that the others know would tell them what this
    person keeps private. So only words that are new to the scope are judged by the person's own
    patterns, purges and settings.
    """

    def __init__(self, scope: Scope, *, personal: bool = True) -> None:
        """Without `personal`, personal data is left alone whatever the file and the settings."""
        self._personal = personal
        self.scope = scope
        self._clean: set[tuple[str, str]] = set()
        self._base = scope.head()
        self._marked: dict[str | None, str] = {}
        """By commit, the words of the files that hold a marker."""

    @cached_property
    def scrubber(self) -> Scrubber:
        found = scrubber(self.scope.home, self.scope)
        if not found.is_local and is_shared(self.scope):
            found = found._replace(is_public=self._is_known)
        return found if self._personal else found._replace(personal=False)

    @cached_property
    def common(self) -> Files:
        """For words that anyone may have written. It does what every member's machine does."""
        if self.scrubber.is_local or not is_shared(self.scope):
            return self
        purges = purge_log.PurgeLog(self.scope.home).made_in(self.scope.name)
        found = Files(self.scope, personal=False)
        found.scrubber = Scrubber(fingerprints=[each for p in purges for each in p.fingerprints])
        found.common = found
        return found

    @cached_property
    def of_model(self) -> Files:
        """For words that a model wrote. It may keep what a person allowed, and allow nothing."""
        found = self.after(self._base)
        found.scrubber = self.scrubber.for_model(self._is_allowed)
        return found

    def _is_allowed(self, words: str) -> bool:
        """Whether a file with a marker has these words now, whatever their bullet and metadata."""
        head = self.scope.head()
        if head not in self._marked:
            marked = (text for text in self._texts(head) if MARKER in text)
            self._marked[head] = _bare("\n".join(marked))
        bare = _bare(words)
        return bool(bare) and bare in self._marked[head]

    def for_kind(self, kind: str) -> Files:
        """Some revisions only pass on words, and bring none of their maker's own."""
        is_relayed = kind in ("sync", "rollback", "scrub") or self.scope.kind is kinds.ACCEPTED
        if is_relayed:
            return self.common
        return self.of_model if kind == "agent" else self

    def after(self, commit: str | None) -> Files:
        """The same, for what was written on top of that commit."""
        found = Files(self.scope, personal=self._personal)
        found._base = commit
        return found

    def _is_known(self, words: str) -> bool:
        return _privacy.fingerprints.plain(words) in self._known

    @cached_property
    def _known(self) -> str:
        return _privacy.fingerprints.plain("\n".join(self._texts(self._base)))

    def _texts(self, commit: str | None) -> list[str]:
        """The names of its files, and what they say."""
        base = _store.repository.Repository(self.scope).snapshot(commit)
        texts = list(base.files)
        for blob in base.files.values():
            with suppress(limits.Unreadable):
                texts.append(encoding.decode(base.data(blob))[0])
        return texts

    def without_purged(self, data: bytes) -> bytes:
        """A file with all else left as it is."""
        text, form = encoding.decode(data)
        found = joined(_privacy.fingerprints.find(self.scrubber.fingerprints, text))
        return encoding.encode(replaced(text, found), form) if found else data

    def scrubber_of(self, path: str) -> Scrubber:
        is_profile = self.scope.kind is kinds.GLOBAL and path.casefold() == PROFILE_FILE.casefold()
        return self.scrubber._replace(personal=self._personal) if is_profile else self.scrubber

    def is_purged(self, text: str) -> bool:
        if not self.scrubber.fingerprints:
            return False
        return any(finding.kind == "purged" for finding in self.scrubber.find(text))

    def data(self, path: str, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        """Every other byte stays, whatever the file's encoding and line ends."""
        if (key := (path, blob_id(data))) in self._clean:
            return data, ()
        clean, kinds = self._scrubbed(path, data)
        if clean == data:
            self._clean.add(key)
        return clean, kinds

    def _scrubbed(self, path: str, data: bytes) -> tuple[bytes, tuple[str, ...]]:
        try:
            text, form = encoding.decode(data)
        except limits.Unreadable:
            return data, ()
        global _last_clean
        scrubber, earlier = self.scrubber_of(path), _last_clean
        head, tail = shared_ends(earlier, text)
        if head + tail > len(text) // 2 and scrubber.stays_clean(text, head, len(text) - tail):
            _last_clean = text
            return data, ()
        clean, kinds = scrubber.scrub(text)
        if not kinds and scrubber.is_local:
            _last_clean = clean
        return (data if clean == text else encoding.encode(clean, form)), kinds

    def snapshot(self, state: Snapshot, paths: Iterable[str]) -> tuple[Snapshot, list[Redacted]]:
        changed, found = {}, []
        for path in paths:
            if path in state.files and (path, state.files[path]) not in self._clean:
                original = state.data(state.files[path])
                data, kinds = self._scrubbed(path, original)
                if kinds:
                    found.append(Redacted(path, kinds, original))
                if data != original:
                    changed[path] = data
                else:
                    self._clean.add((path, state.files[path]))
        return (state.changed(changed) if changed else state), found


def _bare(text: str) -> str:
    """On one line, without what gitmem changes when it stores or moves an entry."""
    lines = (comments.split(line)[0] for line in text.splitlines())
    return " ".join(word for line in lines for word in re.sub(_LINE_START, "", line).split())


def quarantine(scope: Scope, path: str, data: bytes) -> str:
    """Returns where. An editor that saves the same bytes again adds no second copy."""
    for kept in quarantined(scope):
        if os.path.getsize(kept) == len(data) and disk.read(kept) == data:
            return kept
    name = f"{time.strftime('%Y%m%d-%H%M%S')}-{os.urandom(2).hex()}"
    kept = os.path.join(state.QUARANTINE.path(scope.home, scope.folder), name, *path.split("/"))
    disk.write(kept, data)
    return kept


def quarantined(scope: Scope) -> list[str]:
    """Oldest first."""
    return sorted(
        (item.path for _, item in worktree.walk(state.QUARANTINE.path(scope.home, scope.folder))),
        key=os.path.getmtime,
    )
