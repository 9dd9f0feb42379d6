"""This machine's record of runs: one small file each, in `state/runs/`."""

import os
import time
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from gitmem._home import disk, kinds, settings, state, trace
from gitmem._home.home import Home
from gitmem._home.scope import Scope
from gitmem._projects import projects, sessions
from gitmem.errors import Ambiguous, NotFound
from gitmem.records import Kind, Outcome, Run, RunStatus

DAY = 86400
_KEPT = 200


@dataclass(kw_only=True)
class RunRecord:
    """What is kept of a run. Times are in seconds, and a held or rejected run has its `plan`."""

    run: str
    kind: Kind
    scope: str
    status: RunStatus
    started: float
    ended: float | None = None
    automatic: bool = False
    rev: str | None = None
    notes: Sequence[str] = ()
    backend: str | None = None
    model: str | None = None
    input_tokens: int = 0
    output_tokens: int = 0
    error: str | None = None
    hint: str | None = None
    summary: str | None = None
    rejected: bool = False
    requests: int = 0
    writer: str = ""
    source: str | None = None
    """The session that a held plan's new entries came from."""
    plan: dict[str, Any] | None = None

    @property
    def is_amendment(self) -> bool:
        """For a run that has a plan. These two kinds have nothing else held."""
        return self.kind in ("checkpoint", "agent")

    @property
    def standing(self) -> str:
        """Its status in a message. That of a rejected run is stored as `cancelled`."""
        return "rejected" if self.rejected else self.status

    def scope_now(self, home: Home) -> Scope:
        """Its scope, which may have been joined into another since."""
        scope = Scope(home, self.scope)
        return projects.scope_of(home, scope.id) if scope.kind is kinds.PROJECT else scope

    def save(self, home: Home) -> None:
        values = {key: value for key, value in vars(self).items() if value is not None}
        state.RUNS.write(home, values, self.run, durable=bool(self.plan))

    def run_with(self, outcome: Outcome | None = None) -> Run:
        """The public record, with the changes of an outcome."""
        values = {key: value for key, value in vars(self).items() if key not in ("plan", "source")}
        for key in ("started", "ended"):
            if values[key]:
                values[key] = datetime.fromtimestamp(int(values[key])).astimezone().isoformat()
        values |= {"notes": tuple(self.notes), "hint": self.hint or None}
        values["writer"] = self.writer or self.kind
        done = outcome or Outcome(rev=None)
        return Run(**values, changes=done.changes, kept=done.kept)


def records(home: Home) -> list[RunRecord]:
    """Newest first. A run whose process died reads as failed."""
    found = (read(home, id) for id in state.RUNS.keys(home))
    return sorted(filter(None, found), key=lambda record: -record.started)


def read(home: Home, id: str) -> RunRecord | None:
    record = _saved(home, id)
    if record and record.status == "running" and not _is_alive(home, id):
        # It may have ended properly between the two looks.
        record = _saved(home, id) or record
        if record.status == "running":
            record.status, record.error = "failed", "its process ended before it finished"
    # What `learn` had found when it failed or was stopped waits all the same.
    is_cut_short = record and record.status in ("failed", "cancelled") and not record.rejected
    if record and is_cut_short and record.writer == "learn" and record.plan:
        record.status = "held"
    return record


def _saved(home: Home, id: str) -> RunRecord | None:
    values = state.RUNS.read(home, id)
    try:
        record = RunRecord(**{k: values[k] for k in RunRecord.__annotations__ if k in values})
        return record if record.started > 0 and record.scope.strip() else None
    except (TypeError, AttributeError):
        return None


def _is_alive(home: Home, id: str) -> bool:
    if not os.path.exists(state.RUN_LOCKS.path(home, id)):
        return False
    try:
        with disk.lock(state.RUN_LOCKS.path(home, id), "the run", 0.02):
            return False
    except (disk.Busy, OSError):
        return True


def find(home: Home, prefix: str) -> RunRecord:
    wanted = prefix.strip().lower()
    found = [record for record in records(home) if wanted and record.run.startswith(wanted)]
    if len(found) > 1:
        raise Ambiguous(f'"{prefix}" fits {len(found)} runs', "give more digits")
    if not found:
        raise NotFound(f'no run "{prefix[:80]}" on this machine', "`gitmem runs` lists them")
    return found[0]


def prune(home: Home) -> None:
    for record in records(home)[_KEPT:]:
        if record.status not in ("held", "running") and record.started < time.time() - DAY:
            for kind in (state.RUNS, state.RUN_LOCKS, state.RUN_STOPS, state.RUNS_SHOWN):
                with trace.tolerating("removing a run's file", OSError):
                    kind.remove(home, record.run)


def warnings(home: Home, scope: Scope) -> list[str]:
    """A sentence for each held run, and for each kind whose latest run had an error this week.

    A project also hears of global memory's runs and its sessions', which have no other place.
    """
    found, seen, spared = [], set(), set()
    for record in (record for record in records(home) if _concerns(record.scope, scope)):
        series = record.kind, record.scope.partition(":")[0]
        id, latest = record.run, series not in seen
        # A run that only kept the model waiting says nothing about whether the model works.
        if not (record.automatic and record.backend == "offline" and not record.error):
            seen.add(series)
        else:
            spared.add(series)
        is_recent = latest and record.started > time.time() - 7 * DAY
        if record.status == "held":
            noun = record.run_with().noun
            found.append(f"the {noun} {id} waits for approval: `gitmem runs show {id}`")
        elif record.status == "failed":
            if is_recent and series not in spared:
                found.append(f"the last {record.kind} ({id}) failed: {record.error}")
        elif record.writer == "learn":
            continue  # It never does without a model: an error only cut it short.
        elif record.error and is_recent and settings.load(home)["model.backend"] != "offline":
            alone = f"the {record.kind} {id} did without a model"
            found.append(f"{alone}, since {record.error}; {record.hint}")
    return found


def _concerns(name: str, scope: Scope) -> bool:
    kind, _, id = name.partition(":")
    if scope.kind is not kinds.PROJECT or kind == "global":
        return name in (scope.name, "global")
    owner = sessions.project_of(scope.home, id) if kind == "session" else id
    return projects.follow(scope.home, owner or scope.id) == scope.id


def obstacle(home: Home, kind: str, scope: str, daily_cap: int) -> str | None:
    """Why no automatic run of this kind may start now, if anything."""
    now, every = time.time(), records(home)
    # One that used no model and worked cost nothing, and says nothing about the key or the network.
    every = [
        record
        for record in every
        if record.backend != "offline"
        or record.error
        or record.status not in ("applied", "unchanged")
    ]
    if sum(record.automatic and record.started > now - DAY for record in every) >= daily_cap:
        return f"{daily_cap} automatic runs were made in the last day, which is runs.daily_cap"
    own = [record for record in every if record.kind == kind]
    for record in own:
        if record.scope == scope and record.status in ("held", "running"):
            return f"the {kind} {record.run} is {record.status}"
    # A failure is most often the key's or the network's, so it counts in every scope.
    ended = [record for record in own if record.status != "running"]
    failures = next((n for n, record in enumerate(ended) if not record.error), len(ended))
    if failures and now < ended[0].started + min(300 * 4 ** (min(failures, 9) - 1), DAY):
        return f"the last {kind} failed, so the next one waits"
    return None
