"""Whether a dream is worth running, and why."""

import time
from collections.abc import Iterator, Sequence
from itertools import islice

from gitmem import _writers
from gitmem._entries import lifetimes
from gitmem._health import suggestions
from gitmem._home import kinds
from gitmem._store.history import History
from gitmem._workspace import Workspace
from gitmem._writers.run_log import DAY
from gitmem.records import Entry, Suggestion

_MANY_ADDED = 25
_MANY_LAPSED = 3
_MANY_WITHOUT_CUES = 20
_MOST_REVISIONS = 200
_DAYS_OF_REST = 7
"""A dream may leave lapsed entries and notes without cues, so those are not raised again soon."""


def suggestion(
    workspace: Workspace, history: History, entries: Sequence[Entry]
) -> Iterator[Suggestion]:
    settings = workspace.settings
    if workspace.scope.kind not in (kinds.PROJECT, kinds.GLOBAL) or not entries:
        return
    if settings["dream.auto"] or not (settings["enabled"] and settings["write_enabled"]):
        return
    runs = suggestions.dreams(workspace)
    if suggestions.is_under_way(runs):
        return
    last, added = _since_the_last(history, runs[0].started if runs else 0)
    days = (time.time() - last) / DAY
    reasons = []
    count = sum(entry.id in added for entry in entries)
    if count >= _MANY_ADDED and days >= 1:
        reasons.append(f"{count:,} entries were added that no dream has tidied")
    if days >= _DAYS_OF_REST:
        reasons += _left_to_do(workspace, history, [e for e in entries if not e.pinned])
    if reasons:
        command = f"gitmem dream{workspace.flag(workspace.scope)}"
        yield Suggestion(command=command, reason="; ".join(reasons))


def _since_the_last(history: History, last_run: float) -> tuple[float, set[str]]:
    """When the last dream was, on any machine, and the ids added since, but not by an import."""
    added: set[str] = set()
    for commit in islice(history.walk(), _MOST_REVISIONS):
        if commit.kind == "dream" or commit.time < last_run:
            return max(commit.time, last_run), added
        if commit.kind != "import":
            added.update(op.id for op in commit.operations if op.op == "added")
    return last_run, added


def _left_to_do(workspace: Workspace, history: History, entries: Sequence[Entry]) -> Iterator[str]:
    lapsed = history.state().lapsed(lifetimes.today())
    count = sum(entry.id in lapsed for entry in entries)
    if count >= _MANY_LAPSED:
        yield f"{count:,} entries have expired or are superseded"
    recalled = [entry for entry in entries if not (entry.out_of_force or entry.on_request)]
    count = sum(not entry.when for entry in recalled)
    # A passage has its cues on one entry, so many entries never get any.
    are_rare = count >= _MANY_WITHOUT_CUES and count > 0.9 * len(recalled)
    settings = workspace.settings
    if are_rare and settings["dream.cues"] and _writers.model.backends_for(settings):
        yield f"{count:,} entries have no cues, which help to recall them"
