"""The command that consolidates memory."""

import sys
from typing import Annotated

from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.params import DryRun, Param
from gitmem._cli.text import Line
from gitmem._cli.views.outcomes import outcome


def dream(
    call: Call,
    plan: Annotated[str | None, Param("--plan FILE", "The plan, as JSON; - reads stdin.")] = None,
    dry_run: DryRun = False,
    force: Annotated[bool, Param("--force", "Apply a plan that the guard would hold.")] = False,
) -> int:
    """Consolidate memory by a plan, as one revision.

    A plan is a list of add, update, merge, move and remove operations on entry ids, each with a
    reason. Any agent or script may write one from `gitmem list --json`.

        gitmem dream --plan plan.json --dry-run
        gitmem dream --plan plan.json
    """
    run = call.memory.dream(
        sys.stdin.buffer.read() if plan == "-" else plan, dry_run=dry_run, force=force
    )
    if run.status == "failed":
        call.answer(run, [])
        terminal.error(run.error or "the dream failed", run.hint or "")
        return 1
    would = "The dream would apply" if dry_run else None
    if run.status == "held":
        would = "The dream would be held" if dry_run else "The dream is held, not applied"
    nothing = "The dream changed nothing."
    lines = [Line(nothing)]
    if run.changes or run.kept or run.notes:
        lines = list(outcome(run, call.command, done="Dreamed", would=would, nothing=nothing))
    call.answer(run, lines, page=dry_run)
    return 0
