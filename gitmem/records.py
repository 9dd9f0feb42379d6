"""The values that `Memory` returns. Field names are the keys that `--json` prints."""

from __future__ import annotations

from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, TypeVar, dataclass_transform, get_args

Kind = Literal[
    "manual", "agent", "checkpoint", "dream", "distill",
    "profile", "import", "rollback", "sync", "scrub",
]  # fmt: skip
"""Who or what made a revision."""
KINDS: tuple[Kind, ...] = get_args(Kind)
Op = Literal["added", "removed", "changed", "moved", "merged"]
"""What a revision did to an entry."""
OPS: tuple[Op, ...] = get_args(Op)
Strength = Literal["declared", "implied", "possible", "none"]
"""How sure it is that an entry is a rule."""
RULES: tuple[Strength, ...] = ("declared", "implied")
SideEffect = Literal["superseded", "out of force", "back in force", "read differently"]
"""What a change did to an entry whose own text it left alone."""
FateName = Literal[
    "in force", "not in force", "in conflict", "waiting", "rejected",
    "shared", "replaced", "removed later", "rolled back", "back",
]  # fmt: skip
"""What became of a change. `back` is for an entry that was removed, and is there again."""
RunStatus = Literal["running", "applied", "unchanged", "held", "failed", "cancelled"]


_T = TypeVar("_T")


@dataclass_transform(frozen_default=True, kw_only_default=True)
def _record(cls: type[_T]) -> type[_T]:
    """A frozen dataclass. Three methods are shared, since every command waits for each compiled."""
    for name, method in (("__eq__", _equal), ("__hash__", _hash), ("__repr__", _repr)):
        setattr(cls, name, method)
    cls.__init__ = _Constructor(cls)  # type: ignore[assignment, method-assign]
    return dataclass(frozen=True, kw_only=True, eq=False, repr=False, init=False)(cls)


class _Constructor:
    """A record's `__init__`, compiled when it is first asked for. A command makes few kinds."""

    def __init__(self, record: Any) -> None:
        self._record = record

    def __get__(self, instance: object, owner: type) -> Any:
        record = self._record
        twin = type(record.__name__, (record,), {"__doc__": record.__doc__})
        made: Any = dataclass(frozen=True, kw_only=True, eq=False, repr=False)(twin)
        record.__init__ = made.__init__
        return made.__init__.__get__(instance, owner)


def _equal(self: object, other: object) -> Any:
    return vars(self) == vars(other) if type(self) is type(other) else NotImplemented


def _hash(self: object) -> int:
    return hash(tuple(vars(self).values()))


def _repr(self: object) -> str:
    values = ", ".join(f"{name}={value!r}" for name, value in vars(self).items())
    return f"{type(self).__name__}({values})"


@_record
class Entry:
    """One remembered thing: a list item, paragraph, table, quote, fence or front matter."""

    id: str
    text: str
    type: str
    section: tuple[str, ...]
    file: str
    line: int
    scope: str
    confidence: float | None = None
    importance: float | None = None
    pinned: bool = False
    expires: str | None = None
    conflict: bool = False
    conflict_id: str | None = None
    """The id that this entry and its rivals once shared."""
    supersedes: str | None = None
    source: str | None = None
    paths: tuple[str, ...] = ()
    """Globs for the files of the project that it applies to. With none, it applies everywhere."""
    stale: str | None = None
    """What it names that the code no longer has, in a few words."""
    proposed: bool = False
    """Whether an agent has proposed to share it with the team."""
    lead_ins: tuple[str, ...] = ()
    """The texts that say how to read it, such as "Never run these:", from the top down."""
    on_request: bool = False
    """Whether agents get it only when they ask."""
    out_of_force: str | None = None
    """Why it does not hold. A listing of a past state does not say that one had lapsed."""
    strength: Strength = "none"
    unaccepted: Literal["waiting", "rejected"] | None = None
    """In a team's memory: set if this version is not the one that the person's agents get."""
    when: str | None = None
    """Its cues: when it is needed, in a person's words, with `;` between the phrases."""
    gate: str | None = None
    """Which tool calls it stops, such as `command git commit; needs make lint`."""
    proposed_gate: str | None = None
    """One that an agent or a writer proposes, or `declined` if a person has declined that."""

    @property
    def is_rule(self) -> bool:
        return self.strength in RULES


@_record
class Hit(Entry):
    """An entry that a search found."""

    path: str
    snippet: str
    score: float
    highlights: tuple[tuple[int, int], ...] = ()
    """Start and end offsets of the matched words in `snippet`."""
    removed: Removal | None = None
    passage: str = ""
    """The entry under its headings, with all that it needs in order to make sense."""


@_record
class Reading:
    """An entry's passage in full, or a file of memory, and the entries that it is made of."""

    scope: str
    file: str
    path: str
    passage: str
    entries: tuple[Entry, ...]
    next_line: int | None = None
    """Where to go on, if a limit cut a file short."""


@_record
class Use:
    """A conversation on this machine that was given an entry, and the last time that it was."""

    session: str
    time: str
    how: tuple[str, ...]
    """`start`, `prompt`, `file` or `command` if unasked; `search` or `read` through a tool.

    `again` is a rule that was said again, since a call was about to break it.
    """


@_record
class Firing:
    """A tool call that a gate `denied` or `asked` about or, in a replay, would have."""

    session: str
    time: str | None
    what: str
    """The command, or the file."""
    outcome: Literal["denied", "asked"]


@_record
class Gate:
    """What a rule stops. If it is not `armed`, it is only proposed, and stops nothing."""

    entry: Entry
    armed: bool
    commands: tuple[str, ...] = ()
    writes: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()
    ask: bool = False
    fired: int = 0
    conversations: tuple[str, ...] = ()
    """Those on this machine in which it fired, the latest first."""
    firings: tuple[Firing, ...] = ()
    """The latest few."""
    problem: str | None = None
    """Why it stops nothing though it was armed: it cannot be read, or its rule has lapsed."""


@_record
class Replay:
    """What a gate would have done in past conversations. Every check is taken to have passed."""

    conversations: int
    calls: int
    stopped: int
    stopped_in: int
    """The conversations in which it would have stopped any."""
    examples: tuple[Firing, ...] = ()
    notes: tuple[str, ...] = ()


@_record
class Enforcement:
    """What `enforce` did: `armed`, `lifted`, `declined` or `unchanged`. A dry run only tells."""

    status: Literal["armed", "lifted", "declined", "unchanged"]
    gate: Gate
    replay: Replay | None = None
    rev: str | None = None
    base: str | None = None
    """The revision that it read, to give to the call that follows a dry run."""
    notes: tuple[str, ...] = ()
    dry_run: bool = False


@_record
class Removal:
    """The revision that took an entry away, and the command that brings it back."""

    revision: Revision
    reason: str | None
    merged_into: str | None
    command: str


@_record
class Missing:
    """A `file`, `symbol` or `script` that the code has lost, and the code's commit that did it."""

    kind: str
    name: str
    file: str
    renamed_to: str | None
    """What it is called now, if it lives on under another name."""
    commit: str
    time: str
    summary: str


@_record
class Stale:
    """An entry that the code has outgrown."""

    entry: Entry
    missing: tuple[Missing, ...]


@_record
class Fate:
    """What became of a change, judged by what agents get now."""

    name: FateName
    now: tuple[Entry, ...] = ()
    """Its entry as it is now, its rivals, or what agents get in its place."""
    by: Revision | None = None
    """The revision that shared, replaced, removed or rolled it back, if that is known."""
    is_reversible: bool = True
    """Whether a rollback of the change may still find something to undo."""


@_record
class Change:
    """What happened to one entry: `added`, `changed`, `removed`, `moved` or `merged`."""

    op: Op
    id: str
    before: Entry | None
    after: Entry | None
    sources: tuple[Entry, ...] = ()
    reason: str | None = None
    side_effects: tuple[Change, ...] = ()
    """What it does to other entries, such as one that it supersedes or those below a lead-in."""
    effect: SideEffect | None = None
    """Set for a side effect. One that no entry's change caused is listed by itself."""
    fate: Fate | None = None
    """Filled in by `review` and `show`."""


@_record
class Revision:
    """One commit. A merge of n entries counts as one changed and n - 1 removed."""

    rev: str
    scope: str
    kind: Kind
    time: str
    machine: str
    summary: str
    added: int
    changed: int
    removed: int
    author: str = ""
    session: str | None = None
    run: str | None = None
    model: str | None = None
    branch: str | None = None
    """The code branch on which an agent or a checkpoint made it."""
    agent: str | None = None
    changes: tuple[Change, ...] | None = None
    """Filled in by `show`, and by `log` on request."""


@_record
class Diff:
    """The changes between two states. `revision` is set when they are one revision's."""

    changes: tuple[Change, ...]
    old: str | None
    new: str | None
    files: tuple[str, ...] = ()
    """Every file whose bytes differ, also where no entry does."""
    revision: Revision | None = None
    revisions: tuple[Revision, ...] = ()
    """Those of a selection, whose net effect the changes are."""


@_record
class Blame:
    """An entry and a revision that touched it; for a removal, the entry as it last was."""

    entry: Entry
    revision: Revision
    change: Change | None = None
    """Filled in when one entry's whole life was asked for."""
    transcript: str | None = None
    """Likewise: the file of the conversation `revision.session`, if this machine has it."""
    uses: tuple[Use, ...] = ()
    """On the newest step of an entry's life: who was given the entry, the latest first."""
    gate: Gate | None = None
    """Likewise: its gate, with how often that fired."""


@_record
class Outcome:
    """What a write did. `rev` is None when nothing was committed, as in a dry run."""

    rev: str | None
    changes: tuple[Change, ...] = ()
    kept: tuple[Entry, ...] = ()
    """Entries left as they were, against the request."""
    notes: tuple[str, ...] = ()
    """Sentences for a person: why an entry was kept, or why there was nothing to do."""
    target: Revision | None = None
    """The revision that was rolled back or restored, if it was one."""
    targets: tuple[Revision, ...] = ()
    """Every revision that was rolled back."""
    revisions: tuple[Revision, ...] = ()
    """Those that a rollback made: one in each scope. `rev` is the first of them."""
    base: str | None = None
    """For a dry run of `restore`, the revision that it saw."""


@_record
class Incoming:
    """A teammate's change that waits to be accepted."""

    key: str
    """It names this very change. If the entry changes again, that has another key."""
    change: Change
    revision: Revision
    """Its author and machine are claims, which anyone who can push can make."""
    flags: tuple[str, ...] = ()
    """What deserves a second look, such as `command` or `removes a rule`."""
    rejected: bool = False
    conflict_id: str | None = None
    """The changes that bring or settle one conflict share it, and are one decision."""
    covers: tuple[str, ...] = ()
    """Names for the change and for each of its side effects, which a decision takes as `shown`."""


@_record
class Review:
    """One group of the inbox. `state` says what it is.

    `new` is revisions that a person has not seen: one conversation's, one run's, or a day's edits.
    The others wait for a decision: a `held` run, a `conflict`, a team's `incoming` changes, and a
    scope's `proposed` gates.
    """

    title: str
    revisions: tuple[Revision, ...]
    """Newest first. A held run has none."""
    changes: tuple[Change, ...]
    """Their net changes, as far as memory still holds them."""
    rules: tuple[str, ...] = ()
    """The ids of the changes that take a rule away or change what it says. Those come first."""
    gone: tuple[Change, ...] = ()
    """The net changes that memory no longer holds."""
    commands: tuple[str, ...] = ()
    """What rolls them back or, for changes that wait, what decides on them."""
    incoming: tuple[Incoming, ...] = ()
    """If the changes are teammates' and wait to be accepted, each with its author and flags."""
    conversation: str | None = None
    agent: str | None = None
    notes: tuple[str, ...] = ()
    state: Literal["new", "held", "conflict", "incoming", "proposed"] = "new"
    folded: tuple[str, ...] = ()
    """The ids of the plain changes that a short listing leaves out. They then stay new."""
    scope: str | None = None
    """For a group that waits, where the decision is made."""
    base: str | None = None
    """Likewise, the revision that the group was read at, for `approve` and `resolve`."""
    run: Run | None = None
    rivals: tuple[Blame, ...] = ()
    """The versions in conflict, each with the revision that wrote its words."""
    gates: tuple[Gate, ...] = ()


@_record
class Run:
    """One run of a writer: `applied`, `unchanged`, `held`, `failed` or `cancelled`.

    One that has not ended is `running`. A held one that a person rejected is `cancelled`.
    """

    status: RunStatus
    run: str
    rev: str | None
    changes: tuple[Change, ...] = ()
    kept: tuple[Entry, ...] = ()
    notes: tuple[str, ...] = ()
    dry_run: bool = False
    kind: Kind = "dream"
    scope: str = ""
    started: str | None = None
    ended: str | None = None
    automatic: bool = False
    backend: str | None = None
    model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    error: str | None = None
    hint: str | None = None
    summary: str | None = None
    """What a run that was held proposes."""
    rejected: bool = False
    requests: int = 0
    """How many it made to its model."""
    writer: str = ""
    """As `kind`, but `learn` for a dream over past conversations."""

    @property
    def noun(self) -> str:
        """What to call it. An agent has a run only when its amendment of a rule was held."""
        if self.writer == "learn":
            return "run of learn"
        return "amendment" if self.kind == "agent" else self.kind


@_record
class Price:
    """What a run will ask of a model, known before it does."""

    conversations: int
    requests: int
    tokens: int
    """The most that it sends, at three bytes a token. The replies come on top."""
    payer: str | None = None
    """The key, subscription or server that it uses. None if there is no model."""
    left: int = 0
    """The conversations that wait for a later run."""


@_record
class Learning(Run):
    """A run of `learn`. In a dry run, `conversations`, `requests` and `tokens` are its price."""

    conversations: int = 0
    tokens: int = 0
    payer: str | None = None
    left: int = 0


@_record
class Skill:
    """A distilled workflow: a `skill`, `persona` or `command`."""

    name: str
    kind: str
    description: str
    file: str
    sessions: tuple[str, ...] = ()
    """Those in which the workflow was seen."""


@_record
class Digest:
    """A short summary of activity. `used` says whether the profile has taken it in."""

    id: int
    time: str
    text: str
    session: str | None = None
    used: bool = False


@_record
class Skipped:
    """A file that gitmem leaves alone, and why."""

    file: str
    reason: str


@_record
class Dropped:
    """Fresh entries that the save of a stale copy removed, in the revision `rev`."""

    rev: str
    entries: tuple[Entry, ...]
    command: str
    """The rollback that returns them."""


@_record
class Export:
    """Markdown for other tools, and the file whose marked block holds it, if one was named."""

    text: str
    path: str | None = None
    changed: bool = False


@_record
class Remote:
    """A git remote. `url` carries no credential; `project` is None for the personal one."""

    url: str
    all: bool = False
    project: str | None = None
    scopes: tuple[str, ...] = ()
    """The scopes that it receives."""
    excluded: tuple[str, ...] = ()
    """The scopes that `sync.exclude` keeps from it."""
    team: bool = False
    """Whether it receives the project's team scope, and not the project's own."""


@_record
class SyncState:
    """Where a scope stands against its remote, as of the last contact."""

    remote: str
    ahead: int
    behind: int
    last_success: str | None = None
    last_error: str | None = None


@_record
class SyncResult:
    """One scope's sync: `unchanged`, `pulled`, `pushed`, `merged` or `failed`."""

    scope: str
    name: str
    remote: str
    status: str
    rev: str | None = None
    arrived: tuple[Change, ...] = ()
    left: tuple[Change, ...] = ()
    conflicts: int = 0
    error: str | None = None
    hint: str | None = None
    notes: tuple[str, ...] = ()


@_record
class Status:
    """The state of one scope."""

    scope: str
    name: str
    path: str
    rev: str | None
    entries: int
    hand_edits: tuple[Change, ...] = ()
    """Changes in the files that are not committed yet."""
    conflicts: tuple[Entry, ...] = ()
    dropped: tuple[Dropped, ...] = ()
    skipped: tuple[Skipped, ...] = ()
    held: tuple[Run, ...] = ()
    sync: SyncState | None = None
    warnings: tuple[str, ...] = ()
    unseen: int = 0
    """The revisions in every scope that `review` has yet to show."""
    waiting: int = 0
    """The changes of the project's team that wait to be accepted."""
    team_entries: int = 0
    """The entries that agents get from the project's team, besides the scope's own."""
    suggestions: tuple[Suggestion, ...] = ()
    """What would make memory more useful. Unlike warnings, they say that nothing is wrong."""


@_record
class Project:
    """A project that has memory in this store."""

    id: str
    name: str
    origin: str | None = None
    paths: tuple[str, ...] = ()
    current: bool = False


@_record
class Upkeep:
    """What `gc` did."""

    packed: tuple[str, ...] = ()
    pruned: tuple[str, ...] = ()
    bytes_before: int = 0
    bytes_after: int = 0


GivenKind = Literal[
    "start", "subagent", "reminder", "prompt", "file", "command", "again", "gate", "tool", "other",
]  # fmt: skip
"""Why an agent was given a text. `prompt`, `file` and `command` are recalls."""


@_record
class WriterUsage:
    """What one writer asked of one model. The probe of `doctor` counts as a writer."""

    writer: str
    backend: str | None
    model: str | None
    requests: int = 0
    input_tokens: int = 0
    """With those that were read from a cache, or written to one."""
    output_tokens: int = 0
    failed: int = 0
    """The requests that got no answer, and whose tokens are therefore unknown."""
    in_dry_runs: int = 0


@_record
class GivenUsage:
    """How much text of one kind agents were given. Its tokens are taken at three bytes each."""

    kind: GivenKind
    times: int
    bytes: int
    estimated_tokens: int


@_record
class GateUsage:
    """How often a rule's gate fired."""

    id: str
    scope: str
    text: str | None
    """None if the rule is gone, or has lapsed."""
    fired: int


@_record
class Usage:
    """What memory cost on this machine, and what it did.

    `writers`, `given` and `recalls` are of the whole store. Gates and notes are those of the scopes
    that an agent reads.
    """

    since: str
    writers: tuple[WriterUsage, ...] = ()
    given: tuple[GivenUsage, ...] = ()
    recalls: int = 0
    gates: tuple[GateUsage, ...] = ()
    conversations: int = 0
    """How many have a record of what they were given, in any project and whatever `since` is."""
    notes: int = 0
    """The entries in force."""
    unused: tuple[str, ...] = ()
    """The ids of those that none of these conversations was given, oldest first."""
    oldest_unused: tuple[Entry, ...] = ()
    """The first few of them."""


@_record
class Injection:
    """The text that an agent is given, and how many entries are in it and were left out."""

    text: str
    included: int = 0
    left_out: int = 0
    why: Explanation | None = None
    """Set if an entry was asked about."""


@_record
class Explanation:
    """Whether an entry is in the text that an agent is given, and why."""

    id: str
    scope: str
    is_given: bool
    reason: str
    score: float | None = None
    """Its score for a prompt, a file or a command, if it got as far as having one."""


@_record
class Message:
    """What the `user` or the `assistant` said in a past conversation, or what was done in it.

    That is a `command` that was run, a `file` that was changed, or a `task` with its state.
    """

    session: str
    role: str
    time: str | None
    text: str
    score: float = 0.0
    before: tuple[Message, ...] = ()
    after: tuple[Message, ...] = ()


@_record
class Installation:
    """The files of a client that were changed, or in a dry run would be."""

    client: str
    files: tuple[str, ...]
    diff: str
    dry_run: bool = False


@_record
class Suggestion:
    """A next step that a person may want to take, and why."""

    command: str
    reason: str


@_record
class SetupStep:
    """What `setup` did about one client, or one file or folder of notes, or in a dry run would."""

    name: str
    action: Literal["connect", "import", "update", "none", "skip", "failed"]
    reason: str | None = None
    """Why there was nothing to do or to count, or why it was skipped or failed."""
    hint: str | None = None
    files: tuple[str, ...] = ()
    """The client's files that change."""
    entries: int = 0
    """How many the import adds, changes or removes, apart from front matter."""
    rev: str | None = None
    notes: tuple[str, ...] = ()


@_record
class Background:
    """Work that asks a model without being asked to. `payer` says whose quota it spends."""

    writer: str
    when: str
    payer: str


@_record
class Setup:
    """What `setup` did, or in a dry run would do. `project` is a folder, or None outside one."""

    project: str | None
    clients: tuple[SetupStep, ...] = ()
    notes: tuple[SetupStep, ...] = ()
    checks: tuple[Check, ...] = ()
    background: tuple[Background, ...] = ()
    no_background: str | None = None
    """A sentence on why no background work uses a model, if none does."""
    remote: str | None = None
    """The personal remote, if there is one."""
    offers: tuple[Suggestion, ...] = ()
    undo: tuple[str, ...] = ()
    """The commands that take it back."""
    dry_run: bool = False

    @property
    def has_work(self) -> bool:
        steps = (*self.clients, *self.notes)
        return any(step.action in ("connect", "import", "update") for step in steps)

    @property
    def has_failed(self) -> bool:
        is_broken = any(check.status == "problem" for check in self.checks)
        return is_broken or any(step.action == "failed" for step in (*self.clients, *self.notes))


@_record
class Check:
    """One finding of `doctor`: `ok`, `warning`, `problem` or `fixed`."""

    name: str
    status: str
    detail: str
    hint: str | None = None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """Where something private is, and of what kind. `file` is None for a revision's message."""

    scope: str
    kind: str
    file: str | None
    rev: str | None = None
    """For a finding in history, the revision that brought it."""


@dataclass(frozen=True, kw_only=True)
class ScrubResult:
    """What `scrub` did. `state` lists the files of digests, conversations and logs it changed."""

    revisions: tuple[str, ...] = ()
    redacted: tuple[Finding, ...] = ()
    history: tuple[Finding, ...] = ()
    """What earlier revisions still hold."""
    state: tuple[str, ...] = ()
    notes: tuple[str, ...] = ()
    """One for each scope that could not be scrubbed."""
    dry_run: bool = False


@dataclass(frozen=True, kw_only=True)
class PurgedScope:
    """A scope that held what was purged, and in how many revisions."""

    scope: str
    name: str
    revisions: int
    files: tuple[str, ...] = ()
    remote: str | None = None


@dataclass(frozen=True, kw_only=True)
class PurgedText:
    """A wording of an entry if it is `whole`, or else a line with what goes from it masked."""

    scope: str
    file: str
    id: str | None
    text: str
    whole: bool


@dataclass(frozen=True, kw_only=True)
class PurgeResult:
    """What `purge` did. `what` names its object in a few words, and never quotes it."""

    what: str
    scopes: tuple[PurgedScope, ...] = ()
    erased: tuple[PurgedText, ...] = ()
    """In a dry run, all that would go or change in any revision."""
    left: tuple[PurgedText, ...] = ()
    """Entries that look like other wordings, and stay unless their ids are given too."""
    state: tuple[str, ...] = ()
    """The files outside the scopes that held it."""
    remaining: tuple[str, ...] = ()
    """Files in the store that still hold it and are not gitmem's, such as an editor's backup."""
    sync: tuple[SyncResult, ...] = ()
    notes: tuple[str, ...] = ()
    dry_run: bool = False


def to_json(value: Any) -> Any:
    """Turn records, and containers of them, into what `json.dumps` takes."""
    if value is None or isinstance(value, (str, int)):
        return value
    if is_dataclass(value):
        return {f.name: to_json(getattr(value, f.name)) for f in fields(value)}
    if isinstance(value, list | tuple):
        return [to_json(item) for item in value]
    if isinstance(value, dict):
        return {key: to_json(item) for key, item in value.items()}
    return value
