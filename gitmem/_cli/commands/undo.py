"""Commands that take changes back. Each adds a revision, so each can be undone in turn."""

from typing import Annotated

from gitmem._cli import completion
from gitmem._cli.call import Call
from gitmem._cli.params import DryRun, Param, Reason
from gitmem._cli.text import short_rev
from gitmem._cli.views.outcomes import outcome
from gitmem.records import Outcome

Yes = Annotated[bool, Param("-y --yes", "For scripts; this command never asks.")]


def rollback(
    call: Call,
    rev: Annotated[
        str | None, Param("REV", "By default, the latest dream.", completion.revisions)
    ] = None,
    entries: Annotated[
        list[str] | None,
        Param("--entry ID", "Undo only this entry's change; repeatable.", completion.changed_ids),
    ] = None,
    dry_run: DryRun = False,
    reason: Reason = None,
    yes: Yes = False,
) -> None:
    """Undo one revision, keeping later work.

    An entry that was edited since keeps that edit, and the output says so. Doing it twice does
    nothing, and a rollback can itself be rolled back.

        gitmem rollback
        gitmem rollback dream --entry 3f9a1c2e
        gitmem rollback 9a03d5e --dry-run
    """
    result = call.memory.rollback(rev, entries=entries or (), dry_run=dry_run, reason=reason)
    what = f"{'part of ' if entries else ''}{_target(result)}"
    lines = outcome(
        result,
        call.command,
        done=f"Rolled back {what}",
        would=f"Would roll back {what}" if dry_run else None,
        nothing="Nothing to roll back.",
    )
    call.answer(result, lines, page=dry_run)


def restore(
    call: Call,
    rev: Annotated[str, Param("REV", "The revision to return to.", completion.revisions)],
    dry_run: DryRun = False,
    reason: Reason = None,
    yes: Yes = False,
) -> None:
    """Make the scope exactly as it was at a revision.

    Unlike `rollback`, this undoes all later work too. That work stays in history.

        gitmem restore yesterday --dry-run
        gitmem restore HEAD~3
    """
    result = call.memory.restore(rev, dry_run=dry_run, reason=reason)
    lines = outcome(
        result,
        call.command,
        done=f"Restored to {_target(result)}",
        would=f"Would restore to {_target(result)}" if dry_run else None,
        nothing="Memory is already as it was then.",
    )
    call.answer(result, lines, page=dry_run)


def _target(result: Outcome) -> str:
    target = result.target
    return f"{short_rev(target.rev)} ({target.kind})" if target else "the start"
