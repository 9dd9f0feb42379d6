"""What a `Browser` takes and returns, beyond the public records."""

from collections.abc import Mapping, Sequence, Set

from gitmem._history.selection import Selection as Selection
from gitmem.records import (
    Change,
    Entry,
    Gate,
    Incoming,
    Review,
    Revision,
    Run,
    SyncState,
    Use,
    _record,
)


@_record
class ScopeSummary:
    """A scope, and what waits for a person there."""

    scope: str
    name: str
    origin: str | None = None
    folder: str | None = None
    project: str | None = None
    """For a session, the scope of its project."""
    latest: Revision | None = None
    held: int = 0
    conflicts: int = 0
    waiting: int = 0
    team: str | None = None
    """For a project, the scope of its team. The team's numbers count as the project's too."""
    sync: SyncState | None = None
    error: str | None = None

    @property
    def kind(self) -> str:
        return self.scope.partition(":")[0]


@_record
class EntryWithOrigin:
    """An entry, the revision that it came from, and a later one that last changed it."""

    entry: Entry
    born: Revision | None
    edited: Revision | None


@_record
class Cursor:
    """Where a page of entries starts: a file, and how many of its entries to pass."""

    file: str
    skip: int


@_record
class Layout:
    """What a file shows besides its entries' texts, by line."""

    markers: Mapping[int, str]
    """The number or bullet of each list item."""
    headings: Sequence[tuple[int, int, str]]
    """Each with its line and its depth."""
    typed: Set[int]
    """The entries that have another type than their heading gives."""
    first: int
    last: int
    """The lines of the first entry and the last."""


@_record
class EntryPage:
    """A page of entries."""

    rev: str | None
    at: Revision | None
    """Set for a past state."""
    entries: Sequence[EntryWithOrigin]
    earlier: Cursor | None
    later: Cursor | None
    total: int | None
    """Unknown for a past state of more than one page."""
    files: Mapping[str, int | None]
    """Each file with its number of entries, which a past state is not read to find."""
    sections: Mapping[tuple[str, ...], int]
    """The headings in the page's first file, each with the number of entries above it."""
    types: Sequence[str]
    layouts: Mapping[str, Layout]
    from_team: Sequence[EntryWithOrigin]
    """What agents get of the team's memory: for a project all, for a team what it has removed."""
    given: Mapping[str, Entry]
    """In a team's memory, by id, what agents get in place of a version that is not accepted."""
    lost: Sequence[Change]
    """For a past state, what a restore would remove or change."""


@_record
class Point:
    """How many entries there were after a revision, and how many it gained or lost."""

    clock: float
    entries: int
    step: int
    revision: Revision


@_record
class Timeline:
    """A page of revisions, newest first, and the whole history in outline, oldest first."""

    revisions: Sequence[Revision]
    more: bool
    rolled_back: frozenset[str]
    """Those of whose changes every one is rolled back."""
    entries: int
    kinds: Mapping[str, int]
    machines: Mapping[str, int]
    sizes: Sequence[Point]
    dreams: Sequence[Point]


@_record
class RevisionView:
    """A revision, and its changes with their fates."""

    revision: Revision
    changes: Sequence[Change]
    is_merge: bool
    older: Revision | None
    newer: Revision | None


@_record
class Life:
    """An entry, or None if it is gone, and a page of what happened to it, newest first."""

    id: str
    rev: str | None
    now: Entry | None
    rivals: Sequence[Entry]
    """The versions that it was split into, while those are in conflict."""
    above: int
    """How many entries come before it in its file."""
    passage: Sequence[Entry]
    author: Revision | None
    """The revision that wrote its present words."""
    uses: Sequence[Use]
    gate: Gate | None
    unaccepted: Incoming | None
    """In a team's memory, the change to it that agents do not get."""
    given: Entry | None
    """The version that they get in its place."""
    latest: Change | None
    """If it is gone, the change that took it away, with its fate."""
    latest_rev: Revision | None
    events: Sequence[tuple[Revision, Change]]
    total: int


@_record
class Listing:
    """The groups of the inbox that one list shows."""

    id: str
    groups: Sequence[Review]
    is_cut: bool
    """Whether there was too much to list at once."""
    more: int
    """How much there is now that was not in this list when it was first shown."""


@_record
class Inbox:
    """What one scope's review shows below its listing."""

    runs: Sequence[Run]
    dreams: Sequence[Revision]
    skipped: Mapping[str, str]
    rejected: Sequence[Incoming]
    team: str | None
    team_rev: str | None
