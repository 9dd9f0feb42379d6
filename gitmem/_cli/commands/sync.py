"""Commands for remotes, sync, and the conflicts that a sync leaves."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param
from gitmem._cli.text import Line, count
from gitmem._cli.views import entries as view
from gitmem._cli.views.changes import by_file, changes
from gitmem._format import tally, total
from gitmem._home import kinds
from gitmem._short import short_rev
from gitmem.records import Change, Remote, SyncResult

_MOST_TO_LIST = 10


def remote_add(
    call: Call,
    url: Annotated[str, Param("URL", "A git URL, or the path of a bare repository.")],
    every_project: Annotated[bool, Param("--all", "Send every project there too.")] = False,
) -> None:
    """Set the personal remote, or a project's own.

    The personal remote receives global memory, and projects only with --all, since they may be
    an employer's. With --project, the remote is that project's own, and gets all of its
    history; for a team, see `gitmem team join`. Nothing is sent before the next sync.

        gitmem remote add git@example.com:me/memory.git --all
        gitmem remote add git@example.com:work/api-memory.git --project .
    """
    own = _is_for_a_project(call)
    if own and every_project:
        raise WrongCall("--all is for the personal remote, not a project's own", "drop one flag")
    remote = call.memory.add_remote(url, all=every_project, own=own)
    next_step = Line(nothing_sent(call), hang=2)
    call.answer(remote, [*_remote_lines(remote, call.memory.scope_name), next_step])


def nothing_sent(call: Call) -> str:
    also = ", or an agent's conversation starts one" if call.memory.setting("sync.auto") else ""
    return f"Nothing is sent until you run `gitmem sync`{also}."


def remote_list(call: Call) -> None:
    """List the remotes, and the scopes that each receives.

    Credentials in a URL are never shown.

        gitmem remote list
    """
    remotes = call.memory.remotes()
    lines = (line for remote in remotes for line in _remote_lines(remote, call.memory.scope_name))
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


def sync(
    call: Call,
    dry_run: DryRun = False,
    pull: Annotated[bool, Param("--pull", "Receive, and send nothing.")] = False,
) -> int:
    """Fetch, merge and push every synced scope.

    With a scope flag, only that scope. A merge never stops: when two machines reworded one
    entry, both versions stay, for `gitmem conflicts`. If a scope fails, the others still sync,
    and the exit code is 1.

        gitmem sync
        gitmem sync -g --dry-run
    """
    results = call.memory.sync(dry_run=dry_run, only=bool(call.scope_flag), pull=pull)
    call.answer(results, _results_lines(results, dry_run=dry_run), empty="Nothing to sync.")
    causes: dict[tuple[str | None, str | None], list[str]] = {}
    for result in results:
        if result.status == "failed":
            causes.setdefault((result.error, result.hint), []).append(result.name)
    for (error, hint), names in causes.items():
        terminal.error(f"{', '.join(names)}: {error}", hint or "")
    return 1 if causes else 0


def _is_for_a_project(call: Call) -> bool:
    if "--team" in call.scope_flag:
        raise WrongCall("a team's remote is not set here", "use `gitmem team join` or `team leave`")
    if "--session" in call.scope_flag[:1]:
        raise WrongCall(
            "a session has no remote of its own",
            "`gitmem config set sync.sessions true` sends sessions to the personal remote",
        )
    return call.project is not None


def _remote_lines(each: Remote, scope_name: Callable[[str], str]) -> Iterator[Line]:
    if each.project:
        role = "a team's remote" if each.team else "one project's own remote"
    else:
        role = f"personal remote, for global memory{' and every project' if each.all else ' only'}"
    yield Line(("bold", each.url), ("dim", f"  {role}"))
    for label, scopes in (("receives", each.scopes), ("excluded", each.excluded)):
        if scopes:
            yield Line(f"  {label}: {', '.join(map(scope_name, scopes))}", hang=12)


def _results_lines(items: Sequence[SyncResult], *, dry_run: bool) -> Iterator[Line]:
    arrived, left = ("would arrive", "would be sent") if dry_run else ("arrived", "sent")
    for result in items:
        state = {
            "unchanged": ("dim", "up to date"),
            "failed": ("red", "failed"),
        }.get(result.status, ("green", f"would be {result.status}" if dry_run else result.status))
        yield Line(("bold", result.name), ": ", state)
        kind = kinds.of(result.scope)
        if kind.people_read:
            if result.arrived and not kind.agents_read:
                # An agent may be the one who runs this, so what is not accepted is not printed.
                yield Line("  ", ("cyan", arrived), f": {tally(result.arrived)}; see gitmem review")
            else:
                yield from _carried(arrived, result.arrived)
            yield from _carried(left, result.left)
        yield from (Line(f"  {note}", hang=4) for note in result.notes)
        if result.conflicts:
            command = f"gitmem conflicts {kinds.flag_of(result.scope)}"
            yield Line("  ", ("red", count(result.conflicts, "conflict")), f" to settle: {command}")
    items = [result for result in items if kinds.of(result.scope).people_read]
    total_in = sum(total(result.arrived) for result in items)
    total_out = sum(total(result.left) for result in items)
    if total_in or total_out:
        yield Line(f"{count(total_in, 'change')} {arrived}, {total_out} {left}.")


def _carried(direction: str, items: Sequence[Change]) -> Iterator[Line]:
    if items:
        yield Line("  ", ("cyan", direction), f": {tally(items)}")
        yield from (changes if len(items) <= _MOST_TO_LIST else by_file)(items, "    ")


def conflicts(call: Call) -> None:
    """List entries that have rival versions.

    All versions stay in memory, as ordinary entries, until one is picked.

        gitmem conflicts
    """
    entries = call.memory.conflicts()
    lines = view.rivals(entries, call.command("resolve", "ID"))
    call.answer(entries, lines, empty="No conflicts.", page=True)


def resolve(
    call: Call, id: Annotated[str, Param("ID", "The version to keep.", completion.rivals)]
) -> None:
    """Keep one version of an entry and drop its rivals.

    The winner takes back the id that the versions once shared.

        gitmem resolve 5c1d09be
    """
    winner = call.memory.resolve(id)
    (made,) = call.memory.log(entry=winner.id, limit=1, changes=True)
    dropped = [change for change in made.changes or () if not change.after]
    undo = Line(("dim", "Undo it: "), call.command("rollback", short_rev(made.rev)))
    lines = [*view.stored("Kept in", winner), Line("Dropped"), *changes(dropped, "  "), undo]
    call.answer([winner], lines)
