"""Which project each session belongs to.

`owners/<session>` names the project and `members/<project>` lists its sessions, so that a
question in either direction reads one file however many sessions there are.
"""

from gitmem._home import conversations, disk, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope, is_id
from gitmem._projects.registry import Registry

_LATEST = 8


def attach(home: Home, session_id: str, project_id: str) -> None:
    """Record a session as its project's most recently active one.

    A session stays with the project that it began in, wherever it is used later.
    """
    Scope.of_session(home, session_id)
    Scope.of_project(home, project_id)
    owner = _owner(home, session_id)
    if owner and _members(home, owner)[-1:] == [session_id]:
        return
    home.create()
    with state.OWNERS.locked(home):
        owner = _owner(home, session_id)
        if owner is None:
            owner = project_id
            disk.write(state.OWNERS.path(home, session_id), owner.encode())
        others = [each for each in _members(home, owner) if each != session_id]
        _save_members(home, owner, [*others, session_id])


def detach(home: Home, session_id: str) -> None:
    """Forget a session whose scope was pruned."""
    if owner := _owner(home, session_id):
        with state.OWNERS.locked(home):
            _save_members(home, owner, [s for s in _members(home, owner) if s != session_id])
            state.OWNERS.remove(home, session_id)


def project_of(home: Home, session_id: str) -> str | None:
    owner = _owner(home, session_id)
    return Registry(home).follow(owner) if owner else None


def sessions_of(home: Home, project_id: str) -> list[str]:
    """A project's sessions, with those of its earlier ids, the most recently active last."""
    ids = reversed(Registry(home).aliases(project_id))
    return list(dict.fromkeys(session for id in ids for session in _members(home, id)))


def latest_others(home: Home, project_id: str, session_id: str | None) -> list[Scope]:
    """The few sessions of a project that were written to last, but for this one."""
    others = [each for each in sessions_of(home, project_id) if each != session_id]
    return [Scope.of_session(home, each) for each in others[-_LATEST:]]


def _owner(home: Home, session_id: str) -> str | None:
    owners = _read_ids(home, state.OWNERS, session_id)
    return owners[0] if owners else None


def _members(home: Home, project_id: str) -> list[str]:
    return _read_ids(home, state.MEMBERS, project_id)


def _read_ids(home: Home, kind: state.State, id: str) -> list[str]:
    data = disk.read(kind.path(home, id)) if is_id(id) else None
    return list(filter(is_id, (data or b"").decode("ascii", "replace").split()))


def _save_members(home: Home, project_id: str, sessions: list[str]) -> None:
    disk.write(state.MEMBERS.path(home, project_id), "\n".join(sessions).encode())


def conversations_of(home: Home, project: str) -> list[conversations.Conversation]:
    """This machine's records of a project's conversations, the most recently active last."""
    ids = Registry(home).aliases(project)
    every = (conversations.read(home, id) for id in state.CONVERSATIONS.keys(home) if is_id(id))
    own = (each for each in every if each.get("project") in ids)
    return sorted(own, key=conversations.last_active)
