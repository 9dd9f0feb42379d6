"""The address of each view."""

from urllib.parse import quote, urlencode

from gitmem.records import Entry


def of(scope: str | None, *parts: str, **query: object) -> str:
    """Such as `/project/<id>/timeline?kind=dream`. Empty values are left out."""
    path = "/".join(quote(part, safe="") for part in (*(scope.split(":") if scope else ()), *parts))
    given = urlencode({key: value for key, value in query.items() if value})
    return f"/{path}?{given}" if given else f"/{path}"


def revision(scope: str, rev: str) -> str:
    return of(scope, "revision", rev[:12])


def run(id: str) -> str:
    return of(None, "run", id)


def entry(entry: Entry) -> str:
    return of(entry.scope, "entry", entry.id)
