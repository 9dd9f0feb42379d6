"""The address of each view."""

from urllib.parse import quote, urlencode

from gitmem._home import kinds
from gitmem.records import Entry


def has_page(scope: str) -> bool:
    return kinds.of(scope).people_read


def for_people(scope: str) -> str:
    """What was accepted of a team's memory is shown on the team's pages."""
    kind, _, id = scope.partition(":")
    return f"{kinds.TEAM.name}:{id}" if kind == kinds.ACCEPTED.name else scope


def of(scope: str | None, *parts: str, **query: object) -> str:
    """Such as `/project/<id>/timeline?kind=dream`. Empty values are left out."""
    start = for_people(scope).split(":") if scope else ()
    path = "/".join(quote(part, safe="") for part in (*start, *parts))
    given = urlencode({key: value for key, value in query.items() if value})
    return f"/{path}?{given}" if given else f"/{path}"


def revision(scope: str, rev: str) -> str:
    return of(scope, "revision", rev[:12])


def run(id: str) -> str:
    return of(None, "run", id)


def entry(entry: Entry) -> str:
    return of(entry.scope, "entry", entry.id)


def gate(entry: Entry) -> str:
    return of(entry.scope, "gate", entry.id)
