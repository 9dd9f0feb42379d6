"""`setup`: all of its steps, and what it leaves for the person to decide."""

from collections.abc import Iterator, Sequence

from gitmem._health import suggestions
from gitmem._home import kinds
from gitmem._setup import background, clients, notes
from gitmem._short import short_rev
from gitmem._sync.routes import Remotes
from gitmem._workspace import Workspace
from gitmem.errors import InvalidInput
from gitmem.records import Setup, SetupStep


def setup(workspace: Workspace, dry_run: bool) -> Setup:
    if workspace.scope.kind is not kinds.PROJECT:
        raise InvalidInput("setup works on a project", "run it in one, without a scope flag")
    settings = workspace.settings
    checkout = suggestions.project_folder(workspace)
    connected = tuple(clients.connect(workspace, dry_run))
    imported = tuple(notes.Notes(workspace, checkout, dry_run).steps()) if checkout else ()
    remote = Remotes(workspace.home).personal
    return Setup(
        project=checkout.worktree if checkout else None,
        clients=connected,
        notes=imported,
        checks=() if dry_run else tuple(clients.check(workspace, connected)),
        background=tuple(background.of(settings, [step.name for step in connected])),
        no_background=background.why_none(settings),
        remote=remote.shown if remote else None,
        offers=tuple(notes.offers(workspace, checkout)),
        undo=() if dry_run else tuple(_undo(workspace, connected, imported)),
        dry_run=dry_run,
    )


def _undo(
    workspace: Workspace, connected: Sequence[SetupStep], imported: Sequence[SetupStep]
) -> Iterator[str]:
    for step in connected:
        if step.action == "connect":
            yield f"gitmem uninstall {step.name}"
    if revs := [short_rev(step.rev) for step in imported if step.rev]:
        yield f"gitmem rollback {' '.join(revs)}{workspace.flag(workspace.scope)}"
