"""The search command. It has a module of its own so that it starts with the fewest imports."""

from typing import Annotated, Literal

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call
from gitmem._cli.params import Param, TypeFilter
from gitmem._cli.views.hits import hits


def search(
    call: Call,
    query: Annotated[list[str], Param("QUERY...", "Plain words; quotes ask for a phrase.")],
    scope: Annotated[
        Literal["projects", "sessions", "cc", "global", "all"] | None,
        Param("--scope SCOPE", "Where to look: projects, sessions, cc, global or all."),
    ] = None,
    scope_id: Annotated[str | None, Param("--scope-id ID", "One project or session.")] = None,
    type: TypeFilter = None,
    limit: Annotated[int, Param("-n --limit N", "At most N hits.", minimum=1)] = 10,
    at: Annotated[
        str | None, Param("--at REV", "Search memory as it was then.", completion.revisions)
    ] = None,
    removed: Annotated[bool, Param("--removed", "Search the entries that are gone.")] = False,
) -> None:
    """Find entries, best first.

    The default scope, `projects`, covers this project's files and its sessions. Expired entries
    are left out, as are hits far below the best (see the setting `search.score_floor`).

        gitmem search postgres port
        gitmem search "deploy" --scope all --type rule --json
        gitmem search migrations --at yesterday
        gitmem search staging --removed
    """
    memory = call.memory
    words = terminal.repair(" ".join(query))
    found = memory.search(
        words, scope=scope, scope_id=scope_id, type=type, limit=limit, at=at, removed=removed
    )
    empty = "No hits." if scope == "all" else "No hits. --scope all looks further."
    call.answer(found, hits(found, memory.scope, memory.scope_name), empty=empty, page=True)
