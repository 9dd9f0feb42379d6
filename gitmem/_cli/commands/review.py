"""The command that shows the inbox."""

from typing import Annotated

from gitmem import _cli
from gitmem._cli import terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import Param
from gitmem._cli.views import inbox, suggestions


def review(
    call: Call,
    peek: Annotated[bool, Param("--peek", "Show it, but do not count it as seen.")] = False,
    step: Annotated[bool, Param("-i --step", "Go through it, and decide on each group.")] = False,
    full: Annotated[bool, Param("--full", "Fold nothing.")] = False,
) -> None:
    """Show what waits for you and what is new to you, in every scope.

    That is the team's changes, conflicts, held runs, and what agents, dreams and your other
    machines changed. Each group ends with the commands that decide on it or roll it back. A long
    run of plain notes is folded, and stays new.

        gitmem review
        gitmem review --step
    """
    if step and (peek or call.json or not terminal.interactive()):
        raise WrongCall("--step needs a terminal, without --peek or --json", "leave out --step")
    groups = call.memory.review(peek=peek or step, full=full or step or call.json)
    if step and groups:
        _cli.stepping.step_through(call.memory, groups)
    else:
        lines = inbox.report(groups, call.memory.scope_name)
        steps = () if groups or call.json else call.memory.suggestions()
        call.answer(groups, lines, empty=suggestions.after("Nothing is new.", steps), page=True)
