"""The command that arms, lifts and lists gates."""

from dataclasses import replace
from functools import partial
from typing import Annotated

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import Param, Reason, Yes
from gitmem._cli.text import Line
from gitmem._cli.views import gates
from gitmem.errors import GitmemError

Patterns = list[str] | None


def enforce(
    call: Call,
    id: Annotated[str | None, Param("ID", "The rule.", completion.ids)] = None,
    command: Annotated[
        Patterns, Param("--command PATTERN", "Stop this program, subcommands and flags.")
    ] = None,
    write: Annotated[Patterns, Param("--write GLOB", "Stop changes to these files.")] = None,
    needs: Annotated[
        Patterns, Param("--needs PATTERN", "Stop the command only until this has succeeded.")
    ] = None,
    ask: Annotated[bool, Param("--ask", "Ask you, in place of denying.")] = False,
    off: Annotated[bool, Param("--off", "Lift its gate, or decline the proposed one.")] = False,
    reason: Reason = None,
    dry_run: Annotated[bool, Param("--dry-run", "Only replay it.")] = False,
    yes: Yes = False,
) -> None:
    """Have a rule stop the tool call that would break it, or list the gates.

    It first shows what the gate would have stopped in your past conversations. --command, --write
    and --needs can be repeated. Without them it arms the gate that is proposed for the rule.
    A gate guards against mistakes, and not against an agent that tries to get around it.

        gitmem enforce
        gitmem enforce 3f2a --command 'git push --force'
        gitmem enforce 9c41 --write 'db/migrations/**' --ask
        gitmem enforce 77d0 --command 'git commit' --needs 'make lint'
        gitmem enforce 3f2a --off
    """
    describes = command or write or needs or ask
    if id is None and (describes or off):
        raise WrongCall("a gate belongs to a rule", "give its id, which `gitmem list` shows")
    if off and describes:
        raise WrongCall("--off lifts the whole gate", "leave out the other flags, or --off")
    memory = call.memory
    if id is None:
        found = memory.gates()
        empty = "No rule has a gate. Arm one with `gitmem enforce ID --command PATTERN`."
        call.answer(found, gates.listing(found, memory.scope_name, call.command), empty=empty)
        return
    given = [list(map(terminal.repair, each or ())) for each in (command, write, needs)]
    act = partial(memory.enforce, id, command=given[0], write=given[1], needs=given[2], ask=ask)
    if off:
        result = act(off=True, dry_run=dry_run, reason=reason)
        call.answer(result, gates.outcome(result, call.command))
        return
    shown = act(dry_run=True)
    if dry_run or shown.status == "unchanged":
        shown = replace(shown, dry_run=dry_run)
        call.answer(shown, [*gates.preview(shown), Line(), *gates.outcome(shown, call.command)])
        return
    if not call.json:
        terminal.show([*gates.preview(shown), Line()])
    call.require_answer(yes, "arming a gate")
    if not (yes or terminal.confirm("Arm this gate?")):
        raise GitmemError("cancelled; nothing was armed")
    result = replace(act(base=shown.base, reason=reason), replay=shown.replay)
    call.answer(result, gates.outcome(result, call.command))
