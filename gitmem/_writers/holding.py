"""Holding a plan until a person approves it."""

import time
from collections.abc import Sequence

from gitmem._entries.diff import Delta
from gitmem._entries.tree import Node, Tree
from gitmem._store.history import History
from gitmem._store.message import LONGEST_SUMMARY, one_line
from gitmem._writers import guard, plan, run_log
from gitmem._writers.run import ActiveRun


def risks(
    run: ActiveRun,
    base: Tree,
    deltas: Sequence[Delta],
    said: Sequence[str] | None = None,
    disturbed: Sequence[Node] = (),
) -> list[str]:
    """The reasons to hold these changes, by the guard and by the setting `dream.review`."""
    review = run.workspace.settings["dream.review"]
    if review == "never":
        return []
    found = guard.risks(base, deltas, said) + guard.side_effects(disturbed)
    if deltas and review == "always":
        found.append("The setting dream.review is always.")
    return found


def hold(run: ActiveRun, held: plan.Plan, summary: str) -> None:
    run.record.status, run.record.plan = "held", held.model_dump(exclude_none=True)
    run.record.summary = one_line(summary, LONGEST_SUMMARY)


def hold_apart(
    run: ActiveRun,
    memory: History,
    steps: Sequence[plan.Step],
    reasons: Sequence[str],
    source: str | None,
) -> run_log.RunRecord:
    """Amendments become a run of their own, unless one that is held has them already."""
    scope = memory.repository.scope
    apart = ActiveRun(run.workspace, run.kind, scope)
    texts = [step.text if isinstance(step, plan.Add) else step.reason for step in steps]
    hold(apart, plan.Plan(base=memory.head, operations=list(steps)), f"Amend: {' '.join(texts)}")
    record = apart.record
    for other in run_log.records(run.workspace.home):
        if (other.status, other.scope) == ("held", scope.name) and _gist(other) == _gist(record):
            return other
    record.backend, record.model = run.record.backend, run.record.model
    record.source, record.notes, record.ended = source, list(reasons), time.time()
    apart.save()
    return record


def _gist(record: run_log.RunRecord) -> list[object]:
    steps = (record.plan or {}).get("operations", ())
    return [
        [step.get(key) for key in ("op", "id", "supersedes", "text", "paths")] for step in steps
    ]
