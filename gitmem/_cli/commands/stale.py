"""The command that checks memory against the code."""

from gitmem._cli.call import Call
from gitmem._cli.views.stale import stale as view


def stale(call: Call) -> None:
    """List entries that name something the code no longer has.

    That is a file, symbol or script which the checked-out commit lacks and an earlier one had.
    Each comes with the commit that removed or renamed it. Nothing is changed or deleted.

        gitmem stale
    """
    found = call.memory.stale()
    call.answer(found, view(found, call.command), empty="No stale entries.", page=True)
