"""The inbox: all that waits for a person, and all that they have not seen.

The terminal and the page both list it from here, so they list the same.
"""

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import replace

from gitmem import _entries, _gates, _writers
from gitmem._history import conflicts
from gitmem._history.review import News
from gitmem._home import kinds
from gitmem._home.scope import Scope, scopes
from gitmem._short import short_id
from gitmem._team import waiting
from gitmem._workspace import Workspace
from gitmem._writers import run_log
from gitmem.errors import GitmemError, StoreError
from gitmem.records import Gate, Review

_MOST_PROPOSED = 5


def review(workspace: Workspace, peek: bool, full: bool) -> list[Review]:
    """Unless `full`, the caller folds what each group says it may, and that stays new."""
    news = News(workspace)
    new = news.groups()
    found = _in_order(*_waiting(workspace, scopes(workspace.home), is_shown=True), *new)
    if full:
        found = [replace(group, folded=()) for group in found]
    if not peek:
        revs = [revision.rev for group in new for revision in group.revisions]
        try:
            news.mark_seen(revs, [id for group in found for id in group.folded])
        except OSError:
            workspace.warn("these changes were not counted as seen: the store cannot be written to")
    return found


def listing(
    workspace: Workspace,
    among: Sequence[Scope] | None,
    limit: int,
    only: Container[str] | None = None,
) -> list[Review]:
    """The same, for a reader who decides by `keys`. It counts nothing as seen or shown.

    It has what waits in those scopes and their `limit` latest new groups, as far as `only` goes.
    """
    among = scopes(workspace.home) if among is None else among
    found = list(_waiting(workspace, among, is_shown=False))
    if only is not None:
        found = list(filter(None, (_narrowed(group, only) for group in found)))
    return _in_order(*found, *News(workspace, among).groups(limit, only))


def _in_order(*groups: Review) -> list[Review]:
    """A proposed gate changes nothing while it waits, so it comes last."""
    return sorted(groups, key=lambda group: group.state == "proposed")


def keys(group: Review) -> list[str]:
    """Names for what a group lists. Whatever arrives or changes later has another."""
    if group.run:
        return [" ".join([group.run.run, *(change.id for change in group.changes)])]
    if group.rivals:
        return [" ".join(f"{each.entry.id} {each.entry.text}" for each in group.rivals)]
    if group.gates:
        return list(map(_key_of, group.gates))
    if group.state == "incoming":
        return waiting.covered(group.incoming)
    return [revision.rev for revision in group.revisions]


def _key_of(gate: Gate) -> str:
    return ascii((gate.entry.id, gate.commands, gate.writes, gate.needs, gate.ask))


def _narrowed(group: Review, only: Container[str]) -> Review | None:
    if group.gates:
        left = tuple(gate for gate in group.gates if _key_of(gate) in only)
        return replace(group, gates=left) if left else None
    if group.state != "incoming":
        return group if keys(group)[0] in only else None
    items = [each for each in group.incoming if all(name in only for name in each.covers)]
    return waiting.with_only(group, items) if items or group.notes else None


def _waiting(workspace: Workspace, among: Sequence[Scope], *, is_shown: bool) -> Iterator[Review]:
    # A store may have thousands of sessions, so their working notes count only when asked for.
    lasting = [each for each in among if each.kind.is_lasting] or among
    for scope in (each for each in lasting if each.kind.people_read):
        try:
            group = None
            if scope.kind is kinds.TEAM:
                group = waiting.review(workspace, scope, is_shown=is_shown)
            yield from filter(None, [group])
            yield from _conflicts(workspace, scope, group)
            yield from _proposed(workspace, scope)
        except StoreError as error:
            if workspace.may_repair(error):
                raise
            workspace.warn(f"{workspace.name_of(scope)} was left out: {error.message}")
    yield from _held(workspace, {scope.name for scope in among}, is_shown)


def _conflicts(workspace: Workspace, scope: Scope, team: Review | None) -> Iterator[Review]:
    """One of the team's is here once it is accepted. Until then it is among what comes in."""
    if workspace.agent and not scope.kind.agents_read:
        return
    found = conflicts.rivals(workspace, scope)
    if found and scope.kind is kinds.TEAM:
        coming = {each.conflict_id for each in team.incoming} if team else set()
        accepted = conflicts.rivals(workspace, scope.accepted).keys() - coming
        found = {id: versions for id, versions in found.items() if id in accepted}
    flag = workspace.flag(scope) if found else ""
    for versions in found.values():
        yield Review(
            title=f"An entry of {workspace.name_of(scope)} has {len(versions)} versions",
            state="conflict",
            scope=scope.name,
            base=scope.head(),
            revisions=tuple({each.revision.rev: each.revision for each in versions}.values()),
            changes=(),
            rivals=tuple(versions),
            commands=tuple(f"gitmem resolve {short_id(v.entry.id)}{flag}" for v in versions),
        )


def _proposed(workspace: Workspace, scope: Scope) -> Iterator[Review]:
    """An imported guide may call for dozens, so the inbox has a few at a time."""
    found = _gates.listing.proposed_in(scope) if scope.kind.is_lasting else []
    if not found:
        return
    shown, flag = found[:_MOST_PROPOSED], workspace.flag(scope)
    more = f"There are {len(found)} in all, and `gitmem enforce{flag}` lists them."
    yield Review(
        title=f"Rules of {workspace.name_of(scope)} could stop the calls that break them",
        state="proposed",
        scope=scope.name,
        base=scope.head(),
        revisions=(),
        changes=(),
        gates=tuple(shown),
        notes=(more,) if shown != found else (),
        commands=tuple(f"gitmem enforce {short_id(gate.entry.id)}{flag}" for gate in shown),
    )


def _held(workspace: Workspace, names: Collection[str], is_shown: bool) -> Iterator[Review]:
    for record in (each for each in run_log.records(workspace.home) if each.status == "held"):
        scope = record.scope_now(workspace.home)
        if scope.name not in names and scope.exists():
            continue
        base = scope.head()
        try:
            run = _writers.approval.show(workspace, record, is_shown=is_shown)
        except GitmemError as error:
            run = replace(record.run_with(), notes=(f"It cannot be applied: {error.message}.",))
        weakens = _entries.weighing.weakens_a_rule
        changes = sorted(run.changes, key=_entries.weighing.rank)
        article = "An" if run.kind == "agent" else "A"
        link = "in" if run.writer == "learn" else "of"
        title = f"{article} {run.noun} {link} {workspace.name_of(scope)} is held"
        yield Review(
            title=f"{title}: {run.summary}" if run.summary else title,
            state="held",
            scope=scope.name,
            base=base,
            revisions=(),
            changes=tuple(changes),
            rules=tuple(each.id for each in changes if weakens(each)),
            run=run,
            notes=run.notes,
            commands=(f"gitmem runs approve {run.run}", f"gitmem runs reject {run.run}"),
        )
