"""Commands about a scope's files: where they are, what changed in them, and bringing more in."""

import os
from typing import Annotated

from gitmem._cli import terminal
from gitmem._cli.call import Call
from gitmem._cli.params import DryRun, Param
from gitmem._cli.text import Line
from gitmem._cli.views import status as view
from gitmem._cli.views.outcomes import outcome


def path(call: Call) -> None:
    """Print the scope's folder, creating it if need be.

    It is an ordinary git repository of markdown files. Edit them with anything.

        cd "$(gitmem path)"
    """
    folder = str(call.memory.path())
    if call.json:
        terminal.show_json(folder)
    else:
        terminal.show_exact(os.fsencode(folder) + b"\n", [Line(folder)])


def status(call: Call) -> None:
    """Show what needs attention.

    That is hand edits not yet committed, conflicts, entries that the save of an older copy
    dropped, held runs, skipped files and the state of sync. It commits nothing.

        gitmem status
    """
    state = call.memory.status()
    call.answer(state, view.status(state, call.command), page=True)


def reconcile(call: Call) -> None:
    """Commit hand edits and refresh the search index.

    Every write and every search does this first, so it is rarely needed.

        gitmem reconcile
    """
    result = call.memory.reconcile()
    lines = outcome(result, call.command, done="Committed hand edits", nothing="No hand edits.")
    call.answer(result, lines)


def import_notes(
    call: Call,
    source: Annotated[str, Param("PATH", "A markdown file, or a folder of them.")],
    dry_run: DryRun = False,
) -> None:
    """Take in a markdown file or a memory folder.

    The source is only read. Importing again adds no duplicates, and does not bring back an
    entry that was removed since. A Cast memory folder is split into its scopes.

        gitmem import CLAUDE.md
        gitmem import ~/.cast/memory
        gitmem import ~/notes/api --dry-run
    """
    result = call.memory.import_notes(source, dry_run=dry_run)
    elsewhere = {c.after.scope for c in result.changes if c.after} - {call.memory.scope}
    where = "" if elsewhere else f" into {call.memory.name}"
    lines = outcome(
        result,
        call.command,
        done=f"Imported{where}",
        would=f"Would import{where}" if dry_run else None,
        nothing="Nothing new to import.",
        brief=True,
    )
    call.answer(result, lines, page=dry_run)
