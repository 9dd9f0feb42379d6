"""What one revision changed, what differs between two, and the net effect of a selection."""

from gitmem import _history
from gitmem._entries.diff import records
from gitmem._history import effects, selection
from gitmem._history.selection import Selected, Selection
from gitmem._store import side_effects
from gitmem._store.history import Commit, History
from gitmem._store.lookup import resolve
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput, NotFound
from gitmem.records import Diff


def diff(workspace: Workspace, old: str | None, new: str | None, wanted: Selection) -> Diff:
    if not (wanted.revs or wanted.filters or wanted.is_wide):
        with workspace.reading() as history:
            return _between(history, *_ends(history, old, new, workspace.name))
    named = [f"{old or ''}..{new}"] if new is not None else [old] if old is not None else []
    wanted = wanted._replace(revs=[*named, *wanted.revs])
    if not wanted.revs and not wanted.filters:
        raise InvalidInput("--all needs a selection", 'give one, such as --since "7 days ago"')
    return of_selection(workspace, wanted)


def of_selection(workspace: Workspace, wanted: Selection) -> Diff:
    found = [_net(workspace, each, wanted.file) for each in selection.select(workspace, wanted)]
    return Diff(
        changes=tuple(change for each in found for change in each.changes),
        old=None,
        new=None,
        revisions=tuple(revision for each in found for revision in each.revisions),
    )


def patch(workspace: Workspace, old: str | None, new: str | None) -> bytes:
    with workspace.reading() as history:
        first, last, _ = _ends(history, old, new, workspace.name)
        return history.repository.patch(first, last)


def _ends(
    history: History, old: str | None, new: str | None, where: str
) -> tuple[str | None, str | None, Commit | None]:
    if old is not None and new is not None:
        if not (old and new):
            raise NotFound(f'no revision "" in {where}', "name two, or give a range such as A..")
        return *selection.ends(history, old, new, where), None
    name = new if old is None else old
    if name and ".." in name:
        start, end = name.split("..", 1)
        first, last = selection.ends(history, start, end, where)
        return history.repository.merge_base(first, last) if first and last else None, last, None
    commit = next(history.changes(), None) if name is None else resolve(history, name, where)
    return (commit.parent, commit.id, commit) if commit else (None, None, None)


def _between(history: History, first: str | None, last: str | None, commit: Commit | None) -> Diff:
    repository = history.repository
    before, after = repository.snapshot(first), repository.snapshot(last)
    files = before.differing(after)
    if commit:
        deltas = commit.effects()
    else:
        before, after = before.kept_parsed(files), after.kept_parsed(files)
        between = list(History(repository, last).walk(without=first))
        recorded = (c.operations for c in reversed(between) if "Kind" in c.trailers)
        deltas = before.diff(after, [op for operations in recorded for op in operations])
        deltas = side_effects.added_to(deltas, before, after)
    return Diff(
        changes=tuple(records(deltas, repository.scope.name)),
        old=first,
        new=last,
        files=tuple(files),
        revision=commit.record() if commit else None,
    )


def _net(workspace: Workspace, selected: Selected, file: str | None) -> Diff:
    commits = list(selected.commits)
    found = [
        effect
        for effect in effects.on_agents(commits)
        if selection.within(file, *(node.path for node in effect.delta.nodes))
    ]
    return Diff(
        changes=tuple(_history.fates.changes(workspace, selected.history, found)),
        old=None,
        new=None,
        revisions=tuple(commit.record() for commit in commits),
    )
