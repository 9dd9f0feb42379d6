"""Commands for entries that two sides reworded differently."""

from typing import Annotated

from gitmem._cli import completion
from gitmem._cli.call import Call
from gitmem._cli.params import Param
from gitmem._cli.views import entries as view


def conflicts(call: Call) -> None:
    """List entries that have rival versions.

    All versions stay in memory, as ordinary entries, until one is picked.

        gitmem conflicts
    """
    entries = call.memory.conflicts()
    lines = view.rivals(entries, call.command("resolve", "ID"))
    call.answer(entries, lines, empty="No conflicts.", page=True)


def resolve(
    call: Call, id: Annotated[str, Param("ID", "The version to keep.", completion.rivals)]
) -> None:
    """Keep one version of an entry and drop its rivals.

    The winner takes back the id that the versions once shared.

        gitmem resolve 5c1d09be
    """
    winner = call.memory.resolve(id)
    call.answer([winner], view.stored("Kept in", winner))
