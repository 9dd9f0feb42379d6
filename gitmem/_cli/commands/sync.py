"""Commands that choose remotes and exchange memory with them."""

from typing import Annotated

from gitmem._cli import terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param
from gitmem._cli.text import Line
from gitmem._cli.views import sync as view


def remote_add(
    call: Call,
    url: Annotated[str, Param("URL", "A git URL, or the path of a bare repository.")],
    every_project: Annotated[bool, Param("--all", "Send every project there too.")] = False,
) -> None:
    """Set the personal remote, or a project's own.

    The personal remote receives global memory, and projects only with --all, since they may be
    an employer's. With --project, the remote is that project's own, to share with a team.
    Nothing is sent before `gitmem sync`.

        gitmem remote add git@example.com:me/memory.git --all
        gitmem remote add git@example.com:team/api-memory.git --project .
    """
    own = _is_for_a_project(call)
    if own and every_project:
        raise WrongCall("--all is for the personal remote, not a project's own", "drop one flag")
    remote = call.memory.add_remote(url, all=every_project, own=own)
    next_step = Line(("dim", "Nothing is sent until you run: "), "gitmem sync")
    call.answer(remote, [*view.remote(remote, call.memory.scope_name), next_step])


def remote_list(call: Call) -> None:
    """List the remotes, and the scopes that each receives.

    Credentials in a URL are never shown.

        gitmem remote list
    """
    remotes = call.memory.remotes()
    lines = (line for remote in remotes for line in view.remote(remote, call.memory.scope_name))
    call.answer(remotes, lines, empty="No remotes. Set one with `gitmem remote add URL`.")


def remote_remove(call: Call) -> None:
    """Stop syncing with a remote.

    That is the personal remote or, with --project, that project's own. Nothing is deleted, here
    or there.

        gitmem remote remove
        gitmem remote remove --project .
    """
    remote = call.memory.remove_remote(own=_is_for_a_project(call))
    lines = [Line(f"No longer syncing with {remote.url}. What it holds stays there.")]
    if remote.project:
        lines.append(
            Line("The project stays off the personal remote until `remote add URL --all`.")
        )
    call.answer(remote, lines)


def sync(call: Call, dry_run: DryRun = False) -> int:
    """Fetch, merge and push every synced scope.

    With a scope flag, only that scope. A merge never stops: when two machines reworded one
    entry, both versions stay, for `gitmem conflicts`. If a scope fails, the others still sync,
    and the exit code is 1.

        gitmem sync
        gitmem sync -g --dry-run
    """
    results = call.memory.sync(dry_run=dry_run, only=bool(call.scope_flag))
    call.answer(results, view.results(results, dry_run=dry_run), empty="Nothing to sync.")
    causes: dict[tuple[str | None, str | None], list[str]] = {}
    for result in results:
        if result.status == "failed":
            causes.setdefault((result.error, result.hint), []).append(result.name)
    for (error, hint), names in causes.items():
        terminal.error(f"{', '.join(names)}: {error}", hint or "")
    return 1 if causes else 0


def _is_for_a_project(call: Call) -> bool:
    if "--session" in call.scope_flag[:1]:
        raise WrongCall(
            "a session has no remote of its own",
            "`gitmem config set sync.sessions true` sends sessions to the personal remote",
        )
    return call.project is not None
