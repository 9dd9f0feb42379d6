"""Commands about a scope's files, and the merge and diff drivers that plain git calls."""

import os
from collections.abc import Callable, Iterator
from typing import Annotated

from gitmem import _edit
from gitmem._cli import terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param
from gitmem._cli.text import Line, count
from gitmem._cli.views.changes import changes
from gitmem._cli.views.entries import entry_block
from gitmem._cli.views.outcomes import outcome
from gitmem._cli.views.suggestions import sentence
from gitmem._format import ago, tally
from gitmem._short import short_rev
from gitmem.errors import InvalidInput
from gitmem.records import Status, SyncState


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
    dropped, held runs, skipped files and the state of sync. It also names the next steps, such
    as a dream that is worth running. It commits nothing.

        gitmem status
    """
    state = call.memory.status()
    call.answer(state, _status_lines(state, call.command), page=True)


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

    The source is only read. Importing again follows what it changed or deleted, and keeps what
    you edited or forgot here. A Cast memory folder is split into its scopes.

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


def export(
    call: Call,
    to: Annotated[str | None, Param("--to FILE", "Keep a marked block of this file.")] = None,
    with_global: Annotated[bool, Param("--with-global", "Add global memory.")] = False,
    with_profile: Annotated[bool, Param("--with-profile", "Add your profile.")] = False,
) -> None:
    """Write the rules, and a map of the rest, as plain markdown.

    With --to, the rest of the file is left alone, and what it already says is not repeated.
    Global memory, the profile and Claude Code's own notes stay out, since such a file is usually
    committed.

        gitmem export
        gitmem export --to AGENTS.md
    """
    if to == "":
        raise WrongCall("--to is empty", "give it a file, or leave it out")
    result = call.memory.export(to, with_global=with_global, with_profile=with_profile)
    lines = [Line(line) for line in result.text.splitlines()]
    if result.path:
        lines = [
            Line(f"{'Exported to' if result.changed else 'Already up to date:'} {result.path}")
        ]
    call.answer(result, lines, empty="There is nothing to export.")


def _status_lines(state: Status, command: Callable[..., str]) -> Iterator[Line]:
    revision = f"at {short_rev(state.rev)}" if state.rev else "no history yet"
    yield Line(("bold", state.name), f": {count(state.entries, 'entry')}, {revision}")
    yield Line(("dim", "Files: "), state.path)
    if state.team_entries:
        given = f"your agents also get {count(state.team_entries, 'entry')}"
        yield Line(("dim", "Team:  "), f"{given}: {command('list', '--team')}")
    yield from _sync(state.sync)
    if state.unseen:
        yield Line(
            ("dim", "New:   "), f"{count(state.unseen, 'revision')} to see with gitmem review"
        )
    attention = list(_attention(state, command))
    if state.waiting:
        waits = f"{count(state.waiting, 'change')} from the team to accept or reject"
        attention.insert(0, Line(("yellow", waits), ": gitmem team incoming"))
    yield from attention
    if state.suggestions:
        yield from _heading("Next")
        yield from (Line(f"  {sentence(each)}", hang=4) for each in state.suggestions)
    elif not attention:
        yield Line("Nothing needs attention.")


def _sync(sync: SyncState | None) -> Iterator[Line]:
    label = ("dim", "Sync:  ")
    if sync is None:
        yield Line(label, "no remote")
        return
    facts = [f"{count(sync.ahead, 'revision')} to send"] if sync.ahead else []
    if sync.behind:
        facts.append(f"{count(sync.behind, 'revision')} to receive")
    facts.append(f"last synced {ago(sync.last_success)}" if sync.last_success else "never synced")
    yield Line(label, f"{sync.remote} ({', '.join(facts)})", hang=7)
    if sync.last_error:
        yield Line(" " * 7, ("red", "the last try failed: "), sync.last_error, hang=7)


def _attention(state: Status, command: Callable[..., str]) -> Iterator[Line]:
    if state.hand_edits:
        yield from _heading("Hand edits", f"commit them now with {command('reconcile')}")
        yield from changes(state.hand_edits, "  ")
    if state.conflicts:
        yield from _heading("Conflicts", f"keep one version with {command('resolve', 'ID')}")
        for entry in state.conflicts:
            yield from entry_block(entry)
    for dropped in state.dropped:
        yield from _heading("Lost when an older copy was saved", f"undo with {dropped.command}")
        for entry in dropped.entries:
            yield from entry_block(entry, style="red")
    if state.held:
        yield from _heading("Held runs", "not applied")
        for run in state.held:
            yield Line("  ", ("yellow", run.run), f"  {tally(run.changes)}")
    if state.skipped:
        yield from _heading("Skipped files", "left untouched")
        for skipped in state.skipped:
            yield Line(f"  {skipped.file}: {skipped.reason}", hang=4)
    if state.warnings:
        yield from _heading("Warnings")
        yield from (Line(f"  {warning}", hang=4) for warning in state.warnings)


def _heading(title: str, advice: str = "") -> Iterator[Line]:
    yield Line()
    yield Line(("bold", title), ("dim", f" ({advice})" if advice else ""))


def run_driver(name: str, arguments: list[str]) -> int:
    """Git chooses the arguments, so a driver is no ordinary command."""
    if name == "git-merge" and len(arguments) == 3:
        if conflicts := _edit.files.merge_files(*arguments):
            terminal.warn(f"{count(conflicts, 'conflict')} to settle with `gitmem conflicts`")
    elif name == "git-diff" and len(arguments) in (7, 9):
        terminal.show(_diff(arguments))
    elif name == "git-diff" and len(arguments) == 1:
        terminal.show([Line(("bold", arguments[0]), ": not merged yet")])
    else:
        raise WrongCall(f"{name} is for git to run", "use `git merge` or `git diff` in a scope")
    return 0


def _diff(arguments: list[str]) -> list[Line]:
    path, old, new = arguments[0], arguments[1], arguments[4]
    title = Line(("bold", " -> ".join([path, *arguments[7:8]])))
    try:
        found = _edit.files.diff_files(old, new)
    except InvalidInput as error:
        # A failure would end git's whole diff.
        return [title, Line(f"  {error.message}")]
    layout = Line("  no entry changed; `git diff --no-ext-diff` shows the bytes")
    return [title, *(changes(found, "  ") if found else [layout])]
