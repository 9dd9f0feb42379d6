"""Starting each writer on the right scope."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import Any

from gitmem._api.context import Context, Path
from gitmem._entries import limits
from gitmem._writers import dream as dreams
from gitmem._writers import plan as plans
from gitmem._writers.job import Job
from gitmem.errors import NotFound
from gitmem.records import Run


def dream(
    context: Context, plan: Path | bytes | Mapping[str, Any] | None, dry_run: bool, force: bool
) -> Run:
    job = Job(context, "dream", context.scope, dry_run=dry_run)
    given = _plan(plan or {"operations": []})
    return job.run(lambda job: dreams.by_plan(job, given, force=force))


def _plan(plan: Path | bytes | Mapping[str, Any]) -> plans.Plan:
    if isinstance(plan, Mapping):
        return plans.validated(plans.Plan, plan, "the plan")
    if isinstance(plan, bytes):
        return plans.from_bytes(plan, "the plan")
    try:
        with open(os.path.expanduser(plan), "rb") as file:
            return plans.from_bytes(file.read(limits.FILE_BYTES + 1), os.fspath(plan))
    except OSError as error:
        raise NotFound(
            f"the plan {os.fspath(plan)} cannot be read: {error.strerror}", "give a JSON file"
        ) from error
