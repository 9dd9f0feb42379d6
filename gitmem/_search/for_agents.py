"""Search as an agent's tool gives it: what is in force, and then what conversations noted."""

from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._search.search import search as search_all
from gitmem._workspace import Workspace
from gitmem.records import Entry, Hit


def search(
    workspace: Workspace, query: str, scope: str, scope_id: str | None, type: str | None, limit: int
) -> list[Hit]:
    """A session's notes are never revised, so a rule in them may long have been taken back.

    They come last. However many of them fit, memory in force can have half of the hits.
    """

    def found(*, with_sessions: bool) -> list[Hit]:
        wanted = query, scope, scope_id, type, limit
        return search_all(workspace, *wanted, None, False, with_sessions=with_sessions)

    hits = found(with_sessions=True)
    noted = [hit for hit in hits if is_of_session(hit)]
    lasting = found(with_sessions=False) if noted else hits
    texts = {hit.text for hit in lasting}
    noted = [hit for hit in noted if hit.text not in texts]
    lasting = lasting[: max(limit - len(noted), (limit + 1) // 2)]
    return [*sorted(lasting, key=lambda hit: bool(hit.out_of_force)), *noted][:limit]


def is_of_session(entry: Entry) -> bool:
    return kinds.of(entry.scope) is kinds.SESSION


def day_noted(workspace: Workspace, entry: Entry) -> str | None:
    """When a session's entry was last written."""
    with workspace.reading(Scope(workspace.home, entry.scope), capture=False) as history:
        latest = next((commit for commit, _ in history.life(entry.id)), None)
        commit = latest or (history.commit(history.head) if history.head else None)
        return commit.record().time[:10] if commit else None
