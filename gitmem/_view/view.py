"""What a reader gets: the passages in force for this client, project and person.

The scopes are `Workspace.agent_scopes`. Entries that have lapsed are gone before a passage gets
here. `_LIMITS` lists every other reason why a reader is not given one.
"""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from enum import Enum
from typing import NamedTuple

from gitmem._entries.passages import Passage, Rank
from gitmem._home import trace
from gitmem._home.scope import Scope
from gitmem._store import paths
from gitmem._view.audience import Audience
from gitmem._view.contents import Contents
from gitmem._view.repeats import Repeats
from gitmem._workspace import Workspace


class Occasion(Enum):
    """When a reader is given notes unasked. One who searches or reads can have them all."""

    START = "the start of a conversation or a subagent"
    RECALL = "a prompt, a file or a command"
    EXPORT = "an export"


class Reason(Enum):
    """Why a passage is not given."""

    ARTIFACT = "it is a skill or the like, which is installed and not told"
    PERSONAL = "it describes the user"
    NOT_IN_FORCE = "it is part of a retired record or a rejected option"
    ON_REQUEST = "it is given only on request"
    FOR_PATHS = "it comes when one of its files is touched"
    CLIENT_HAS_IT = "the client's own instructions say it"
    REPEAT = "the same note is given from elsewhere"


class _Limit(NamedTuple):
    reason: Reason
    occasions: Sequence[Occasion]
    applies: Callable[[View, Scope, Passage], bool]


def _is_for_paths(view: View, _: Scope, passage: Passage) -> bool:
    return view.recalls and bool(passage.paths) and passage.rank != Rank.PINNED


def _client_has_it(view: View, scope: Scope, passage: Passage) -> bool:
    return scope.kind.is_lasting and view.audience.has(passage)


_ALWAYS = tuple(Occasion)
_LIMITS = (
    _Limit(Reason.NOT_IN_FORCE, _ALWAYS, lambda _, __, passage: not passage.in_force()),
    _Limit(Reason.ON_REQUEST, _ALWAYS, lambda _, __, passage: passage.is_on_request),
    _Limit(Reason.FOR_PATHS, [Occasion.START], _is_for_paths),
    _Limit(Reason.PERSONAL, [Occasion.EXPORT], lambda _, __, passage: not _impersonal(passage)),
    _Limit(Reason.CLIENT_HAS_IT, _ALWAYS, _client_has_it),
)


class File(NamedTuple):
    """What a reader gets of one file."""

    passages: list[Passage]
    withheld: Counter[Reason]
    """How many of its passages are not given, for each reason."""
    reasons: dict[str, Reason]
    """By id, why an entry is not given."""


class View:
    """A note is given once, from the first place in which this view meets it."""

    def __init__(self, workspace: Workspace, occasion: Occasion, audience: Audience) -> None:
        self._workspace = workspace
        self._occasion = occasion
        self.audience = audience
        self.recalls: bool = workspace.settings["recall.auto"]
        self.repeats = Repeats()
        self.leaves_to_client = False
        """Whether a passage has been withheld because the client's instructions say it."""
        self._contents: dict[str, Contents] = {}
        self._files: dict[tuple[str, str], File] = {}

    def file_withheld(self, scope: Scope, path: str) -> Reason | None:
        is_adopted = path.startswith(f"{paths.CLAUDE_FOLDER}/")
        if is_adopted:
            return Reason.PERSONAL if self._occasion is Occasion.EXPORT else None
        if path == paths.PROFILE_FILE and self._occasion is Occasion.RECALL:
            return Reason.PERSONAL
        return Reason.ARTIFACT if paths.is_artifact(path) else None

    def given(self, scope: Scope, passage: Passage) -> Passage | Reason:
        """As much of a passage as the reader gets, or why that is nothing."""
        found = self._given(scope, passage)
        if isinstance(found, Reason):
            self.leaves_to_client |= found is Reason.CLIENT_HAS_IT
            place = scope.name, passage.file, passage.line
            trace.note("%s, %s line %d is not given: %s", *place, found.value)
        return found

    def _given(self, scope: Scope, passage: Passage) -> Passage | Reason:
        if reason := self.file_withheld(scope, passage.file):
            return reason
        for limit in _LIMITS:
            if self._occasion in limit.occasions and limit.applies(self, scope, passage):
                return limit.reason
        rest = passage.in_force()
        if rest and self._occasion is Occasion.EXPORT:
            rest = _impersonal(rest)
        return (rest and self.repeats.news(scope.name, rest)) or Reason.REPEAT

    def open(self, scope: Scope, *, capture: bool = True) -> Contents:
        """Add a scope for `file` to read. They count in the order in which they are opened."""
        if capture:
            self._workspace.try_capture(scope)
        self._contents[scope.name] = Contents(scope).refresh()
        return self._contents[scope.name]

    def settle_repeats(self) -> None:
        """Read the files that share a note, in order. The others can then be read in any order."""
        files = [(each, path) for each in self._contents.values() for path in each.files]
        notes = [contents.notes(path) for contents, path in files]
        seen, shared = set[bytes](), set[bytes]()
        for some in notes:
            shared.update(seen.intersection(some))
            seen.update(some)
        for (contents, path), some in zip(files, notes, strict=True):
            if not shared.isdisjoint(some):
                self.file(contents.scope, path)

    def is_whole(self, scope: Scope, path: str) -> bool:
        """Whether the reader surely gets all of a file, which can be told without reading it."""
        contents = self._contents[scope.name]
        is_plain = not contents.files[path].has_conditions and not contents.has_lapsed(path)
        return is_plain and (scope.name, path) not in self._files

    def file(self, scope: Scope, path: str) -> File:
        if (scope.name, path) not in self._files:
            stored = self._contents[scope.name].passages(path)
            found = [self.given(scope, each) for each in stored]
            passages = [each for each in found if isinstance(each, Passage)]
            withheld = Counter(each for each in found if isinstance(each, Reason))
            self._files[scope.name, path] = File(passages, withheld, _reasons(stored, found))
        return self._files[scope.name, path]


def _reasons(stored: list[Passage], found: list[Passage | Reason]) -> dict[str, Reason]:
    reasons = {}
    for passage, given in zip(stored, found, strict=True):
        if isinstance(given, Reason):
            reasons.update({part.id: given for part in (*passage.lead, *passage.parts)})
        elif given is not passage:
            for part in passage.parts:
                if part not in given.parts:
                    is_retired = "out_of_force" in part.values
                    reasons[part.id] = Reason.NOT_IN_FORCE if is_retired else Reason.REPEAT
    return reasons


def _impersonal(passage: Passage) -> Passage | None:
    """Without what is said about the user. The profile is exported only when it is asked for."""
    if passage.file == paths.PROFILE_FILE:
        return passage
    return passage.without({part.id for part in passage.parts if part.values["type"] == "user"})
