"""On joining: a person's word on whether another project of this name is the same project."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from gitmem._home import kinds
from gitmem._home.scope import Scope
from gitmem._projects.origin import normalise
from gitmem._store import long_name
from gitmem._store.message import CommitSpec, one_line
from gitmem._store.repository import Repository, explained
from gitmem._sync import branches, exchange, namesakes
from gitmem._sync.branches import ScopeBranches
from gitmem._sync.namesakes import Undecided
from gitmem._sync.routes import Routes
from gitmem._sync.run import sync
from gitmem._sync.sync_log import SyncLog
from gitmem._sync.transport.address import Address
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound

IsSame = Callable[[str], bool]
_LEAVE_FIRST = "run `gitmem team leave` first"


class Answer(NamedTuple):
    same_as: str | None = None
    separate: bool = False


def settle(
    workspace: Workspace, scope: Scope, address: Address, given: Answer, ask: IsSame | None
) -> Answer:
    """Look at the remote, and return what is new to it of the answer. It refuses if none is had."""
    if given.same_as is not None and given.separate:
        raise InvalidInput("--same-as and --separate contradict each other", "give one of them")
    try:
        return _settle(workspace, scope, address, given)
    except Undecided as question:
        if not ask:
            raise
        same_as = next(filter(ask, question.labels), None)
    return _settle(workspace, scope, address, Answer(same_as, separate=not same_as))


def _settle(workspace: Workspace, scope: Scope, address: Address, given: Answer) -> Answer:
    routes = Routes(workspace.home, workspace.settings)
    teams = (each for each in routes.local() if each.kind is kinds.TEAM and each != scope)
    others = [each for each in teams if routes.goes_to(each, address)]
    cache = exchange.cache_of(workspace, address, [scope])
    with cache.locked(workspace.timeout), explained(address.shown):
        tips, view = cache.fetch([f"{kinds.TEAM.folder}/"]), cache.view()
        log = SyncLog(workspace.home, address)
        if not scope.head():
            log.rows.pop(scope.name, None)  # It is from before a leave.
        own, *rest = branches.team(routes, view, tips, [scope, *others], log, address)
        if own.refusal and (given == Answer() or not isinstance(own.refusal, Undecided)):
            raise own.refusal
        if given.same_as is not None:
            branch = _branch_of(given.same_as, view, tips, address)
            if branch in own.tips:
                given = Answer()
            else:
                _require_free(workspace, own, rest, branch)
                log.rows[scope.name]["tips"] = {branch: tips[branch]}
        elif given.separate and _is_separate(own, view):
            given = Answer()
        elif given.separate and own.tips and scope.head():
            raise InvalidInput("this project shares another's team memory already", _LEAVE_FIRST)
        log.save()
    return given


def _branch_of(wanted: str, view: Repository, tips: Mapping[str, str], address: Address) -> str:
    there = [namesakes.read(view, name, tip) for name, tip in sorted(tips.items())]
    spellings = {wanted, normalise(wanted)}
    found = [each for each in there if each.label in spellings]
    found += [each for each in there if not spellings.isdisjoint(each.origins)]
    if not found:
        labels = one_line(", ".join(each.label for each in there), 400)
        raise NotFound(
            f"{address.shown} holds no memory of the project that --same-as names",
            f"give one of these: {labels}" if there else "it holds none yet, so leave that out",
        )
    return found[0].name


def _require_free(
    workspace: Workspace, own: ScopeBranches, rest: Sequence[ScopeBranches], branch: str
) -> None:
    if own.tips or namesakes.is_apart(own.scope):
        raise InvalidInput("this project has a team memory there already", "leave out --same-as")
    for other in (each.scope for each in rest if branch in each.tips):
        raise InvalidInput(
            f"on this machine, that is the memory of {workspace.name_of(other)}",
            f"make the two one project with `gitmem project link {other.id}`",
        )


def _is_separate(own: ScopeBranches, view: Repository) -> bool:
    held = (namesakes.read(view, name, tip) for name, tip in own.tips.items())
    return any(each.name == own.scope.folder or each.is_apart for each in held)


def set_apart(workspace: Workspace, scope: Scope) -> None:
    """From here on, no sync takes a namesake's branch for this scope's."""
    name = long_name.of(scope)
    summary = "Keep this memory apart from other projects of its name"
    with workspace.maintaining(scope) as work:
        work.commit(
            work.head, CommitSpec("manual", summary, trailers={"Project": name}), empty=True
        )


def publish(workspace: Workspace, scope: Scope, answer: Answer) -> None:
    """The answer goes to the team's remote, so that nobody else from this origin is asked."""
    if answer.same_as:
        with workspace.maintaining(scope) as work:
            work.commit(work.head, CommitSpec("manual", "Join from another origin"), empty=True)
    for failed in (each for each in sync(workspace, [scope]) if each.error):
        workspace.warn(f"others are asked too until your answer is sent: {failed.error}")
