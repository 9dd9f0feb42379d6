"""Joining a project's team, and leaving it."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from gitmem._home import disk, state
from gitmem._home.scope import Scope
from gitmem._projects import projects
from gitmem._store.message import CommitSpec
from gitmem._sync import routes
from gitmem._sync.routes import Remotes, Routes
from gitmem._sync.run import sync
from gitmem._sync.transport.address import Address
from gitmem._team import deciding, namesake, sharing, waiting
from gitmem._team.namesake import Answer, IsSame
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError, InvalidInput, NotFound
from gitmem.records import Incoming, Outcome

Confirm = Callable[[Sequence[Incoming]], bool]


def join(
    workspace: Workspace,
    url: str,
    confirm: Confirm | None,
    same_as: str | None,
    separate: bool,
    is_same: IsSame | None,
) -> Outcome:
    """Only a person's first joining accepts anything, so a new machine is no way around review."""
    if workspace.agent:
        raise InvalidInput("an agent may not join a team", "ask the user to run `gitmem team join`")
    home, address = workspace.home, Address.typed(url)
    scope = workspace.team or Scope(home, f"team:{workspace.project_scope.id}")
    projects.remember(home, workspace.project)
    _require_room(Remotes(home), scope, address)
    answer = namesake.settle(workspace, scope, address, Answer(same_as, separate), is_same)
    with routes.editing(home) as chosen:
        _require_room(chosen, scope, address)
        earlier = chosen.teams.get(scope.id)
        chosen.teams[scope.id] = address
    if answer.separate:
        namesake.set_apart(workspace, scope)
    own = [scope.accepted] if Routes(home, workspace.settings).address(scope.accepted) else []
    if failed := [each for each in sync(workspace, [*own, scope], pull=True) if each.error]:
        if not earlier:
            _detach(workspace, scope)
        raise GitmemError(str(failed[0].error), str(failed[0].hint))
    with workspace.maintaining(scope):
        pass  # A team that has nothing yet still gets its scope.
    if answer != Answer():
        namesake.publish(workspace, scope, answer)
    state.LEFT.remove(home, scope.id)
    has_joined = _has_joined(workspace, scope)
    found = waiting.incoming(workspace, scope)
    for sentence in waiting.unreadable(workspace, scope):
        workspace.warn(sentence)
    note = f"Changes that wait: {len(found)}. `gitmem team incoming` shows them."
    if has_joined:
        again = "You had joined before."
        return Outcome(rev=None, notes=(again, note) if found else (again,))
    is_accepted = not found or not confirm or confirm(found)
    with workspace.maintaining(scope.accepted) as work:
        spec = CommitSpec("manual", "Join the team", trailers={"Member": "yes"})
        rev = work.commit(work.head, spec, empty=True).rev
    if not is_accepted:
        waiting.note_shown(scope, waiting.covered(found))
        return Outcome(rev=rev, notes=(note,))
    outcome = deciding.accept_as_listed(workspace, scope, found)
    return replace(outcome, rev=outcome.rev or rev)


def _require_room(chosen: Remotes, scope: Scope, address: Address) -> None:
    routes.require_apart(address, [chosen.personal], "your personal remote")
    earlier = chosen.teams.get(scope.id)
    if earlier and earlier.key != address.key:
        raise InvalidInput(
            f"this project's team is at {earlier.shown}", "run `gitmem team leave` first"
        )


def _has_joined(workspace: Workspace, scope: Scope) -> bool:
    with workspace.reading(scope.accepted) as history:
        said = (commit.trailers.get("Member") for commit in history.walk())
        return next(filter(None, said), None) == "yes"


def leave(workspace: Workspace) -> Outcome:
    if workspace.agent:
        raise InvalidInput(
            "an agent may not leave a team", "ask the user to run `gitmem team leave`"
        )
    if not (scope := workspace.team):
        raise NotFound(f"{workspace.name} has no team", "`gitmem remote list` shows the remotes")
    back = sharing.take_back(workspace, scope).changes if scope.exists() else ()
    with workspace.maintaining(scope.accepted) as work:
        spec = CommitSpec("manual", "Leave the team", trailers={"Member": "no"})
        done = work.commit(work.head.changed(dict.fromkeys(work.head.files)), spec, empty=True)
    aside = _detach(workspace, scope)
    disk.write(state.LEFT.path(workspace.home, scope.id), b"")
    notes = [f"This machine's copy of the team's memory is in {aside}."] if aside else []
    if back:
        notes.append(f"Entries that had not been sent, and are in your project now: {len(back)}.")
    return replace(done.outcome(scope), notes=tuple(notes))


def _detach(workspace: Workspace, scope: Scope) -> str | None:
    """The copy is moved away, so that no other team is ever sent it, and nothing unsent is lost."""
    with routes.editing(workspace.home) as chosen:
        chosen.teams.pop(scope.id, None)
    with workspace.home.lock(scope.name):
        state.WAITING.remove(scope.home, scope.folder)
        return state.set_aside(scope.home, scope.path) if scope.exists() else None
