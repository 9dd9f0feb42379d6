"""Purge: showing where its target is, erasing it, checking that, and telling the remotes."""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, Protocol

from gitmem._entries import comments
from gitmem._home import kinds, state
from gitmem._home.home import Home
from gitmem._home.scope import Scope, scopes
from gitmem._privacy.scrubber import Scrubber
from gitmem._projects import sessions
from gitmem._projects.registry import Registry
from gitmem._projects.shared import is_shared
from gitmem._purge import copies, local_files, rewrite, scrub, target
from gitmem._purge.eraser import Eraser, Loss
from gitmem._purge.repository import announce, has_leftovers, prune, rewrite_refs, tips
from gitmem._purge.target import Target
from gitmem._short import short_id
from gitmem._store import purge_log
from gitmem._store.message import CommitSpec
from gitmem._store.purge_log import Purge
from gitmem._store.repository import Repository, explained
from gitmem._store.snapshot import Snapshot
from gitmem._workspace import Workspace
from gitmem.errors import GitmemError, InvalidInput, StoreError
from gitmem.records import PurgedScope, PurgedText, PurgeResult, SyncResult


class Remotes(Protocol):
    """What a purge needs from sync, which in turn finishes the purges that it hears of."""

    def shown(self, scope: Scope) -> str | None:
        """The address of the scope's remote."""

    def sync(self) -> list[SyncResult]: ...


def purge(
    workspace: Workspace,
    remotes: Remotes,
    ids: Sequence[str],
    text: str | None,
    secrets: bool,
    dry_run: bool,
    shown: PurgeResult | None,
) -> PurgeResult:
    if bool(ids) + (text is not None) + secrets != 1:
        raise InvalidInput("purge takes one thing", "give an entry's id, a text, or secrets")
    if workspace.agent:
        raise InvalidInput("an agent may not purge", "ask the user to run `gitmem purge`")
    if not dry_run:
        finish(workspace)
    workspace.capture_all(scopes(workspace.home))
    if ids:
        wanted = target.of_entries(workspace, ids)
        for scope in _aimed(workspace.home, wanted):
            with workspace.reading(scope) as history:
                target.removal_of(workspace.within(scope), history.state(), wanted.entries(scope))
    elif text is None:
        wanted = target.of_secrets(workspace)
    else:
        wanted = target.of_text(workspace, text)
    if not wanted.purges:
        return PurgeResult(what=wanted.what, dry_run=dry_run)
    result = _survey(workspace, remotes, wanted)
    if dry_run:
        return replace(result, dry_run=True)
    if shown and not set(result.erased) <= set(shown.erased):
        raise InvalidInput(
            "memory changed after the preview, so nothing was purged", "run the purge again"
        )
    for scope in _aimed(workspace.home, wanted):
        _spare_the_others(workspace.within(scope), wanted)
    return _carry_out(workspace, remotes, wanted, replace(result, erased=()), text)


def _aimed(home: Home, wanted: Target) -> list[Scope]:
    """The scopes from which entries go. Each is told of that, whatever it holds on this machine."""
    names = (name for each in wanted.purges if each.entries for name in wanted.aims[each.id])
    return [Scope(home, name) for name in dict.fromkeys(names)]


def _spare_the_others(workspace: Workspace, wanted: Target) -> None:
    """The rewriting of history only cuts entries out. If more is needed, a revision comes first."""
    scope = workspace.scope
    with workspace.maintaining(scope) as work:
        edit = target.removal_of(workspace, work.head, wanted.entries(scope))
        eraser = Eraser(wanted.aimed_at(scope))
        result = edit.result()

        def erased(state: Snapshot, path: str) -> bytes:
            return eraser.file(path, state.data(state.files[path])).data

        if any(erased(work.head, p) != erased(result, p) for p in work.head.differing(result)):
            work.commit(result, CommitSpec("manual", "Prepare a purge", edit.operations))


def _reach(home: Home, wanted: Purge, aim: Sequence[str]) -> list[Scope]:
    """A shared scope is reached only by name, since a purge there tells others of its text."""
    names = set(aim)
    for project in (name.partition(":")[2] for name in aim if kinds.of(name) is kinds.PROJECT):
        names |= {f"session:{id}" for id in sessions.sessions_of(home, project)}
    return [
        scope
        for scope in scopes(home)
        if scope.name in names or (wanted.everywhere and not is_shared(scope))
    ]


def _by_scope(home: Home, wanted: Target) -> dict[Scope, list[Purge]]:
    """Each scope that is reached, with the purges that reach it."""
    found: dict[Scope, list[Purge]] = {}
    for purge in wanted.purges:
        for scope in _reach(home, purge, wanted.aims.get(purge.id, ())):
            found.setdefault(scope, []).append(purge)
    return found


def _holders(
    workspace: Workspace, among: Mapping[Scope, Sequence[Purge]], *, spare_marked: bool = False
) -> Iterator[tuple[Scope, rewrite.Extent]]:
    for number, (scope, wanted) in enumerate(among.items(), 1):
        workspace.progress(f"Reading the history of {number} of {len(among)} scopes")
        with explained(scope.name):
            repository = Repository(scope)
            past = rewrite.CommitGraph(repository, tips(repository).values())
            extent = rewrite.extent(past, wanted, spare_marked=spare_marked)
            if extent.revisions or has_leftovers(repository, wanted):
                yield scope, extent


def _survey(workspace: Workspace, remotes: Remotes, wanted: Target) -> PurgeResult:
    reach = _by_scope(workspace.home, wanted)
    holders = list(_holders(workspace, reach))
    found = (
        PurgedScope(
            scope=scope.name,
            name=workspace.name_of(scope),
            revisions=extent.revisions,
            files=extent.files,
            remote=remotes.shown(scope),
        )
        for scope, extent in holders
    )
    eraser = Eraser(wanted.purges)
    clean = Scrubber(workspace.scrubber().patterns).clean

    def listed(scope: str, loss: Loss) -> PurgedText:
        text = clean(comments.split(loss.text)[0].strip() if loss.line else loss.text)
        return PurgedText(scope=scope, file=loss.file, id=loss.id, text=text, whole=not loss.line)

    left = (Loss(node.path, node.id, eraser.text(node.block.text)) for node in wanted.left)
    return PurgeResult(
        what=wanted.what,
        scopes=tuple(found),
        erased=tuple(listed(scope.name, each) for scope, all in holders for each in all.losses),
        left=tuple(listed(workspace.scope.name, each) for each in left),
        state=tuple(local_files.erase(workspace.home, eraser, dry_run=True)),
        notes=_notes(workspace, wanted, reach, [scope for scope, _ in holders]),
    )


def _notes(
    workspace: Workspace, wanted: Target, reach: Container[Scope], purged: Sequence[Scope]
) -> tuple[str, ...]:
    notes = [*_out_of_reach(workspace, wanted, reach), *wanted.notes]
    if any(scope.kind is kinds.TEAM for scope in purged):
        notes.append(
            "Teammates keep what they accepted until they accept its removal, and any copy in "
            "their own memory stays."
        )
    return tuple(notes)


def _out_of_reach(workspace: Workspace, wanted: Target, reach: Container[Scope]) -> Iterator[str]:
    """A sentence for each other scope that holds some of it, with the command that erases that."""
    eraser = Eraser(wanted.purges)
    for scope in scopes(workspace.home):
        if scope in reach or not scope.kind.people_read:
            continue
        # Sharing and withdrawing leave an entry in the history of the scope that it came from.
        if is_shared(scope) or copies.are_kin(workspace, workspace.scope, scope):
            yield from _how_to_purge(workspace, scope, wanted)
        elif is_in_files(scope, eraser):
            name = workspace.name_of(scope)
            yield f"The same words are in {name}, and stay; `--text` takes them too."


def _how_to_purge(workspace: Workspace, scope: Scope, wanted: Target) -> Iterator[str]:
    places = [each for each in copies.with_accepted(scope) if each.exists()]
    extents = [extent for _, extent in _holders(workspace, dict.fromkeys(places, wanted.purges))]
    ids = [loss.id for each in extents for loss in each.losses if loss.id and not loss.line]
    if copies.are_kin(workspace, workspace.scope, scope):
        ids += [id for each in places for id in copies.ids_in(workspace, each, wanted.wordings)]
    if not ids and not any(extent.revisions for extent in extents):
        return
    what = " ".join(dict.fromkeys(map(short_id, ids)))
    if not ids or target.is_refused(workspace.within(scope), ids):
        what = "--text -"
    command = f"gitmem purge {what}{workspace.flag(scope)}"
    told = ", and tells all who share it what that was" if is_shared(scope) else ""
    name = workspace.name_of(scope)
    yield f"It stays in the history of {name}. `{command}` erases it there{told}."


def is_in_files(scope: Scope, eraser: Eraser) -> bool:
    with explained(scope.name):
        head = Repository(scope).snapshot(scope.head())
        return any(eraser.holds(head.data(blob)) for blob in head.files.values())


def _carry_out(
    workspace: Workspace, remotes: Remotes, wanted: Target, result: PurgeResult, text: str | None
) -> PurgeResult:
    home, first = workspace.home, wanted.purges[0]
    home.create()
    names = [*(each.name for each in _aimed(home, wanted)), *(each.scope for each in result.scopes)]
    if first.everywhere and remotes.shown(Scope.of_global(home)):
        # Global memory carries the word to this person's other machines, whatever they hold.
        names.append("global")
    is_repeat = not (result.scopes or result.state) and _was_purged(workspace, text)
    if not is_repeat:
        _begin(workspace, wanted, names)
        _check(workspace, wanted, is_secrets=first.everywhere and text is None)
    synced = remotes.sync()
    if any(each.status in ("pulled", "merged") for each in synced):
        # A scope may have held it on the remote only.
        reach = _by_scope(home, wanted)
        found = () if is_repeat else _survey(workspace, remotes, wanted).scopes
        late = [each for each in found if _may_be_late(workspace, each, result)]
        if late:
            _begin(workspace, wanted, [each.scope for each in late])
            result, synced = replace(result, scopes=(*result.scopes, *late)), remotes.sync()
        reached = reach.keys() - {Scope(home, each.scope) for each in found if each not in late}
        purged = [Scope(home, each.scope) for each in result.scopes]
        result = replace(result, notes=_notes(workspace, wanted, reached, purged))
    changed = purge_log.PurgeLog(home).scopes
    names = [name for each in wanted.purges for name in changed.get(each.id, ())] or names
    folders = [scope.path for scope in _by_scope(home, wanted)]
    return replace(
        result,
        remaining=tuple(local_files.remaining(home, folders, Eraser(wanted.purges))),
        sync=tuple(each for each in synced if is_repeat or each.scope in names),
    )


def _begin(workspace: Workspace, wanted: Target, names: Sequence[str]) -> None:
    """Record each purge for those of these scopes that it reaches, and carry them out."""
    home = workspace.home
    with purge_log.editing(home) as known:
        for each in wanted.purges:
            aim = wanted.aims.get(each.id, ())
            reached = {*aim, *(scope.name for scope in _reach(home, each, aim))}
            reached.update(["global"] if each.everywhere else ())
            for name in [None, *(name for name in names if name in reached)]:
                known.add(each, name, "made")
    finish(workspace)


def _may_be_late(workspace: Workspace, late: PurgedScope, shown: PurgeResult) -> bool:
    """A purge that found its text in private is not about a shared project that nobody named."""
    scope, held = Scope(workspace.home, late.scope), [each.scope for each in shown.scopes]
    if not is_shared(scope) or scope.kind.is_of_team or workspace.wanted:
        return True
    return not held or late.scope in held


def _check(workspace: Workspace, wanted: Target, is_secrets: bool) -> None:
    """Read all history again, so that success is never reported on trust."""
    reach = _by_scope(workspace.home, wanted)
    holders = [scope for scope, _ in _holders(workspace, reach)]
    if is_secrets:
        holders += [scope for scope in reach if any(scrub.in_history(scope, personal=False))]
    if holders:
        raise StoreError(
            f"the purge is incomplete: {workspace.name_of(holders[0])} still holds some of it",
            "the same command with --dry-run shows what; erase that with --text",
        )


def _was_purged(workspace: Workspace, text: str | None) -> bool:
    known = [each for each in purge_log.PurgeLog(workspace.home).of(None) if each.everywhere]
    return text is not None and bool(Eraser(known).find(text))


def finish(workspace: Workspace) -> bool:
    """Carry out, in the whole store, each purge that was begun here or heard of in a sync.

    Every step can be done twice, so a purge that was cut short is finished by the next call.
    Returns whether the history of any scope changed.
    """
    home = workspace.home
    if not purge_log.PurgeLog(home).unfinished:
        return False
    with home.lock("purge", 600):
        known, changed = purge_log.PurgeLog(home), False
        failures: list[GitmemError] = []
        # Purges with one reach, such as the parts of a large one, take one pass over history.
        alike: dict[tuple[tuple[str, ...], bool, bool], list[Purge]] = {}
        for id, origin in known.unfinished.items():
            key = tuple(known.scopes[id]), origin == "heard", known.purges[id].everywhere
            alike.setdefault(key, []).append(known.purges[id])
        for (aim, heard, _), wanted in alike.items():
            others = [s for s in _reach(home, wanted[0], aim) if s.name not in aim]
            named = [Scope(home, name) for name in aim]
            for scope in [*(s for s in named if s.exists() or s.kind is kinds.GLOBAL), *others]:
                try:
                    workspace.capture_all([scope])
                    if scope.name in aim or any(
                        _holders(workspace, {scope: wanted}, spare_marked=heard)
                    ):
                        changed |= _erase(workspace, scope, wanted)
                except GitmemError as error:
                    failures.append(error)
        _erase_local_files(workspace, known)
        if failures:
            raise StoreError(
                f"the purge is not finished: {failures[0].message}",
                f"{failures[0].hint}; then `gitmem scrub` or `gitmem sync` finishes it",
            )
        with purge_log.editing(home) as now:
            for id in known.unfinished:
                now.unfinished.pop(id, None)
        return changed


def _erase_local_files(workspace: Workspace, known: purge_log.PurgeLog) -> None:
    home = workspace.home
    if own := [known.purges[id] for id in known.unfinished if id not in known.teams]:
        local_files.erase(home, Eraser(own), dry_run=False)
    for id in known.teams & known.unfinished.keys():
        reach = _reach(home, known.purges[id], known.scopes[id])
        if all(scope.kind.is_of_team for scope in reach):
            state.drop_derived(home)
            continue
        ids = [alias for scope in reach for alias in Registry(home).aliases(scope.id) if alias]
        local_files.erase(home, Eraser([known.purges[id]]), dry_run=False, only=ids)


def _erase(workspace: Workspace, scope: Scope, wanted: Sequence[Purge]) -> bool:
    with workspace.maintaining(scope) as work:
        before = work.head.commit
        with purge_log.editing(workspace.home) as known:
            for each in wanted:
                known.add(each, scope.name)
        rewrite_refs(work, wanted, progress=workspace.progress)
        announce(work, wanted)
        prune(work)
        return work.head.commit != before


def announced(home: Home) -> dict[str, Any]:
    """A purge log made again from the scopes' histories."""
    found: dict[str, Any] = {}
    for scope in scopes(home):
        with explained(scope.name):
            for each in rewrite.CommitGraph(Repository(scope), [scope.head()]).purges.values():
                row = found.setdefault(each.id, dict[str, Any](each.trailers().items(), scopes=""))
                row["scopes"] += f" {scope.name}"
    return found
