"""What needs a person's attention in one scope."""

import os
import shlex
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import islice, takewhile

from gitmem import _writers
from gitmem._agents import adopt, export
from gitmem._edit.imported import Imported
from gitmem._edit.imports import checkout_of
from gitmem._entries.diff import Delta, records
from gitmem._health import dream_due, overflow, suggestions
from gitmem._history import review
from gitmem._home import faults, kinds, scrub_version
from gitmem._home.scope import Scope
from gitmem._home.state import FIX, TABLE, DamagedState
from gitmem._short import short_id, short_rev
from gitmem._store import (
    capture,
    message,
    mirror,
    paths,
    purge_log,
    scrubbing,
    side_effects,
    worktree,
)
from gitmem._store.history import Commit, History
from gitmem._store.merging import Merge
from gitmem._store.paths import MAIN_FILE, byte_budget
from gitmem._store.snapshot import Snapshot
from gitmem._sync.sync_log import standing
from gitmem._team import waiting
from gitmem._workspace import Workspace
from gitmem._writers import run_log
from gitmem.errors import GitmemError
from gitmem.records import Dropped, Run, Skipped, Status

_FRESH_SECONDS = 24 * 3600
_MOST_RECENT = 2000


def status(workspace: Workspace) -> Status:
    scope = workspace.scope
    with workspace.reading(capture=False) as history:
        tree = worktree.Worktree(scope)
        pending = _hand_edits(history, tree)
        recent = reversed(_recent(history) if pending else [])
        fresh = {op.id: c for c in recent if _is_stored(c) for op in c.operations}
        saved = {delta.node.id: delta.after.block.text for delta in pending if delta.after}
        # What a stale save dropped is committed now, so that there is a rollback to name.
        settle = bool(tree.pending or tree.late) or any(_undoes(d, fresh, saved) for d in pending)
        settle |= bool((adopted := mirror.of(scope)) and not adopted.is_clean())
    with workspace.reading(capture=settle) as history:
        tree = worktree.Worktree(scope)
        pending = _hand_edits(history, tree)
        # Both read all of the scope, so the first is done with before the second takes memory.
        warnings = tuple(_warnings(workspace, history))
        state = history.state()
        entries = state.entries()
        steps = suggestions.first_steps(workspace, is_empty=not (entries or pending))
        # A dream would read those conversations at many times the price.
        if not any(each.command.startswith(suggestions.LEARN) for each in steps):
            steps += dream_due.suggestion(workspace, history, entries)
        return Status(
            scope=scope.name,
            name=workspace.name,
            path=scope.path,
            rev=history.head,
            entries=len(entries),
            hand_edits=tuple(records(pending, scope.name)),
            conflicts=tuple(entry for entry in entries if entry.conflict),
            dropped=tuple(
                _dropped(workspace, history, {entry.id: entry.text for entry in entries})
            ),
            skipped=tuple(_skipped(scope, state, tree)),
            held=tuple(_held(workspace)),
            sync=standing(scope, workspace.settings),
            warnings=warnings,
            unseen=review.News(workspace, capture=False).count(),
            waiting=waiting.count(workspace, workspace.team),
            team_entries=_from_team(workspace),
            suggestions=tuple(steps),
        )


def _from_team(workspace: Workspace) -> int:
    if workspace.scope.kind is not kinds.PROJECT or not workspace.team:
        return 0
    with workspace.reading(workspace.team.accepted, capture=False) as history:
        return len(history.state().claimed())


def _hand_edits(history: History, tree: worktree.Worktree) -> list[Delta]:
    if not tree.scope.exists() or tree.is_clean() or history.repository.interruption():
        return []
    head = history.state()
    given, saved, *_ = capture.read(tree, head)
    if given.files != head.files:
        saved = Merge(given, head, saved).run().snapshot
    return side_effects.added_to(head.diff(saved), head, saved)


def _recent(history: History) -> list[Commit]:
    since = (time.time() - _FRESH_SECONDS) * 1000
    recent = takewhile(lambda commit: history.clock(commit) >= since, history.walk())
    return list(islice(recent, _MOST_RECENT))


def _by_hand(commit: Commit) -> bool:
    return commit.trailers.get("Via") == "hand edit"


def _is_stored(commit: Commit) -> bool:
    """Whether its entries came behind the back of an editor that had the file open."""
    if not _by_hand(commit):
        return commit.kind != "import"
    here = message.one_line(commit.repository.scope.home.machine, 64)
    return (
        commit.kind == "agent"
        or "Late" in commit.trailers
        or commit.trailers.get("Machine") != here
    )


def _dropped(workspace: Workspace, history: History, now: dict[str, str]) -> Iterator[Dropped]:
    """What was stored in the last day, and then undone by the save of a file."""
    scope = history.repository.scope
    stored: dict[str, Commit] = {}
    for commit in reversed(_recent(history)):
        touched = [id for op in commit.operations for id in op.ids if id in stored]
        if _by_hand(commit) and touched:
            lost = [d.before for d in commit.deltas() if _undoes(d, stored, now) and d.before]
            if lost:
                flags = [f"--entry {short_id(node.id)}" for node in lost]
                yield Dropped(
                    rev=commit.id,
                    entries=tuple(node.record(scope.name) for node in lost),
                    command=" ".join(["gitmem rollback", short_rev(commit.id), *flags])
                    + workspace.flag(scope),
                )
        for id in touched:
            stored.pop(id, None)
        if _is_stored(commit):
            stored |= {op.id: commit for op in commit.operations if op.op != "removed"}


def _undoes(delta: Delta, stored: dict[str, Commit], now: dict[str, str]) -> bool:
    if not delta.before or delta.before.id not in stored:
        return False
    if not delta.after:
        return delta.before.id not in now
    text = delta.after.block.text
    if text == delta.before.block.text or now.get(delta.after.id) != text:
        return False
    earlier: Sequence[Delta] = stored[delta.before.id].deltas()
    return any(each.before and each.before.block.text == text for each in earlier)


def _skipped(scope: Scope, state: Snapshot, tree: worktree.Worktree) -> Iterator[Skipped]:
    reasons = {**state.refused, **tree.skipped}
    for path, item in worktree.walk(scope.path):
        if item.is_symlink():
            reasons.setdefault(path, "it is a link")
        elif not paths.is_markdown(path) and path not in state.files:
            reasons.setdefault(path, "it is not a markdown file")
    for path in filter(paths.is_markdown, state.files):
        if not state.document(path):
            reasons.setdefault(path, "it is binary, or past a limit")
    for path, reason in sorted(reasons.items()):
        yield Skipped(file=path.encode("utf-8", "replace").decode(), reason=reason)


def _held(workspace: Workspace) -> Iterator[Run]:
    for record in run_log.records(workspace.home):
        if (
            record.status == "held"
            and record.scope_now(workspace.home).name == workspace.scope.name
        ):
            try:
                yield _writers.approval.show(workspace, record)
            except GitmemError:
                yield record.run_with()


def _warnings(workspace: Workspace, history: History) -> Iterator[str]:
    settings = workspace.settings
    yield from run_log.warnings(workspace.home, workspace.scope)
    home, flag = workspace.home, workspace.flag(workspace.scope)
    if workspace.team and not workspace.agent:
        yield from waiting.unreadable(workspace, workspace.team)
    yield from adopt.warnings(workspace, history)
    for path in Imported(workspace.scope, checkout_of(workspace)).changed():
        yield f"{path} has changed since its import: `gitmem import {shlex.quote(path)}{flag}`"
    for arguments in export.behind(workspace):
        yield f"an export is out of date: `gitmem export {arguments}{flag}`"
    yield from (each["cause"] for each in faults.recent(home) if each["event"] == faults.REPAIR)
    for kind in TABLE:
        if kind.damage == "refuse" and kind.is_damaged(home):
            yield f"{kind.path(home)} is damaged; {FIX}"
    with suppress(DamagedState):
        if purge_log.PurgeLog(home).unfinished:
            yield "a purge was cut short; `gitmem scrub` finishes it"
    if found := scrub_version.unseen(workspace.home):
        yield f"an upgrade found {found} in the store's history; `gitmem scrub` says where"
    kept = scrubbing.quarantined(workspace.scope)
    if kept and os.path.getmtime(kept[-1]) > time.time() - _FRESH_SECONDS:
        yield f"a hand edit was redacted; its original is in {kept[-1]}"
    if history.head and (busy := history.repository.interruption()):
        yield f"plain git is at work in this scope: {busy}"
    for key in ("enabled", "write_enabled"):
        if not settings[key]:
            yield f"the setting {key} is false, so agents and writers store nothing"
    yield from overflow.warnings(workspace)
    main = history.state().document(MAIN_FILE)
    if main and len(main.data) > byte_budget(main.data, settings):
        yield (
            f"{MAIN_FILE} is over its budget of {settings['memory_budget']:,} bytes and "
            f"{settings['memory_lines']:,} lines; `gitmem dream` moves topics to files of their own"
        )
