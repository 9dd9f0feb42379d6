"""Commands for team memory."""

from collections.abc import Iterator, Sequence
from typing import Annotated

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param, Yes
from gitmem._cli.text import Line, count
from gitmem._cli.views.changes import changes
from gitmem._cli.views.inbox import incoming as incoming_lines
from gitmem._format import tally
from gitmem._short import short_rev
from gitmem.errors import GitmemError
from gitmem.records import Incoming, Outcome

Ids = Annotated[list[str] | None, Param("ID", "Entries, as `team incoming` lists them.")]


def _report(done: str, result: Outcome, *, listed: bool = True) -> Iterator[Line]:
    yield Line(done, f": {tally(result.changes)}." if result.changes else ".", hang=2)
    if listed:
        yield from changes(result.changes)
    yield from (Line(note, hang=2) for note in result.notes)


def _decided(call: Call, done: str, result: Outcome) -> Iterator[Line]:
    yield from _report(done, result)
    if result.rev:
        yield Line(("dim", "Undo it: "), call.command("team", "undo", short_rev(result.rev)))


def _is_same(origin: str) -> bool:
    terminal.note(f"The repository holds the memory of {origin}. A fork shares that memory.")
    choices = {"s": "same project", "d": "different project", "q": "quit"}
    answer = terminal.choose("Is this one the", choices)
    if answer == "q":
        raise GitmemError("cancelled; nothing was joined")
    return answer == "s"


def join(
    call: Call,
    url: Annotated[str, Param("URL", "A git repository that the team can push to.")],
    same_as: Annotated[
        str | None, Param("--same-as ORIGIN", "Share that project's memory, as its fork.")
    ] = None,
    separate: Annotated[
        bool, Param("--separate", "Keep apart from other projects of this name.")
    ] = False,
    yes: Yes = False,
) -> None:
    """Give this project a team scope, and accept what it holds.

    Nothing of yours goes there until you share it. If you have joined before, on any machine that
    syncs with this one, nothing is accepted unasked. If the repository holds a project with this
    one's name and another origin, it asks whether they are the same, which --yes does not answer.

        gitmem team join git@example.com:shop/team-memory.git
    """
    call.require_answer(yes, "joining")

    def confirm(found: Sequence[Incoming]) -> bool:
        if not call.json:
            terminal.show([*incoming_lines(found), Line()])
        return yes or terminal.confirm(f"Give your agents {count(len(found), 'note')}?")

    result = call.memory.join_team(
        url, confirm=confirm, same_as=same_as, separate=separate, is_same=None if yes else _is_same
    )
    done = "Joined the team, and accepted" if result.changes else "Joined the team"
    call.answer(result, _report(done, result, listed=False))


def leave(call: Call) -> None:
    """Stop syncing with the team, and take its notes from your agents.

    What you shared stays with the team.

        gitmem team leave
    """
    result = call.memory.leave_team()
    call.answer(
        result, _report("Left the team, and your agents lose its notes", result, listed=False)
    )


def incoming(
    call: Call,
    rejected: Annotated[bool, Param("--rejected", "List those that you rejected instead.")] = False,
) -> None:
    """List teammates' changes that wait for you.

    No agent of yours is given them until you accept them. An author's name is only a claim.

        gitmem team incoming
    """
    found = call.memory.incoming(rejected=rejected)
    if rejected:
        ending = [
            Line(),
            Line(("dim", "Accept one after all: "), call.command("team", "accept", "ID")),
        ]
        lines = [*incoming_lines(found), *ending] if found else []
        call.answer(found, lines, empty="You have rejected nothing that the team still has.")
        return
    accept = call.command("team", "accept", "--all")
    ending = [Line(), Line(("dim", "Accept: "), accept, ("dim", "    or give ids, or reject"))]
    call.answer(found, [*incoming_lines(found), *ending] if found else [], empty="Nothing waits.")


def accept(
    call: Call,
    ids: Ids = None,
    every: Annotated[bool, Param("--all", "All that waits, as you last listed it.")] = False,
) -> None:
    """Give teammates' changes to your agents.

    A change that you rejected can still be accepted by its id.

        gitmem team accept 3f9a1c2e
        gitmem team accept --all
    """
    if bool(ids) == every:
        raise WrongCall("accept takes ids or --all", "`gitmem team incoming` lists what waits")
    result = call.memory.accept_incoming(*ids or (), all=every)
    call.answer(
        result, _decided(call, "Accepted" if result.changes else "Nothing was accepted", result)
    )


def reject(call: Call, ids: Annotated[list[str], Param("ID", "Entries that wait.")]) -> None:
    """Keep teammates' changes from your own agents.

    The team keeps them. To undo one for everybody, use `gitmem rollback REV --team`.

        gitmem team reject 3f9a1c2e
    """
    result = call.memory.reject_incoming(*ids)
    call.answer(result, _decided(call, "Rejected for yourself", result))


def undo(
    call: Call,
    revs: Annotated[list[str] | None, Param("REV", "As `accept` or `reject` printed it.")] = None,
) -> None:
    """Take back an acceptance or a rejection, by default your latest.

    Your agents get what they got before it, and its changes wait again.

        gitmem team undo
    """
    result = call.memory.undo_decision(*revs or ())
    done = "Partly undone" if result.kept else "Undone"
    done += ". For your agents" if result.changes else ""
    call.answer(result, _report(done if result.rev else "Nothing was undone", result))


def withdraw(
    call: Call,
    ids: Annotated[list[str], Param("ID", "Entries of the team.")],
    reason: Annotated[str | None, Param("--reason TEXT", "Why; the team reads it.")] = None,
) -> None:
    """Move entries from the team's memory to your project's, which undoes `share`.

    They stay in the team's history, and with each teammate until they accept the removal.

        gitmem team withdraw 3f9a1c2e
    """
    result = call.memory.withdraw(*ids, reason=reason)
    call.answer(result, _report("Moved to your project; the next sync tells the team", result))


def share(
    call: Call,
    ids: Annotated[list[str] | None, Param("ID", "Entries of the project.", completion.ids)] = None,
    file: Annotated[str | None, Param("--file NAME", "Every entry of this file.")] = None,
    reason: Annotated[str | None, Param("--reason TEXT", "Why; the team reads it.")] = None,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> int:
    """Move entries from this project's memory to its team's.

    It first shows what will be published: the entries, with their headings and lead-ins, and
    without their history. The next sync sends them.

        gitmem share 3f9a1c2e --reason "This broke staging twice"
        gitmem share --file MEMORY-deploys.md --dry-run
    """
    preview = call.memory.share(*ids or (), file=file, dry_run=True)
    if dry_run:
        call.answer(preview, _report("Would be published", preview))
        return 0
    if not yes and not call.json:
        terminal.show(_report("To be published", preview))
    call.require_answer(yes, "sharing")
    if not yes and not terminal.confirm("Share this with the team?"):
        terminal.note("Nothing was shared.")
        return 1
    result = call.memory.share(*ids or (), file=file, reason=reason, shown=preview)
    call.answer(
        result, _report("Moved to the team's memory, for the next sync", result, listed=yes)
    )
    return 0
