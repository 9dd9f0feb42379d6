"""Commands for background and held work."""

from typing import Annotated

from gitmem._cli import completion
from gitmem._cli.call import Call
from gitmem._cli.params import Param
from gitmem._cli.views import runs as view
from gitmem.records import Run

RunId = Annotated[str, Param("RUN", "A run's id, or a prefix of it.", completion.runs)]


def list_runs(
    call: Call,
    limit: Annotated[int | None, Param("-n --limit N", "At most N runs.", minimum=1)] = None,
) -> None:
    """List this machine's runs, newest first.

    Each has its status, its tokens and, if it failed, the cause.

        gitmem runs list -n 5
    """
    runs = call.memory.runs()[:limit]
    lines = view.listing(runs, call.memory.scope_name)
    call.answer(runs, lines, empty="No writer has run yet.", page=True)


def show(call: Call, run: RunId) -> None:
    """Show what a run changed, or would change.

    For a held run, it also says why the guard held it.

        gitmem runs show 5d1c09af
    """
    _answer(call, call.memory.run(run))


def approve(
    call: Call,
    run: RunId,
    entries: Annotated[
        list[str] | None, Param("--entry ID", "Only this entry's change; repeatable.")
    ] = None,
) -> None:
    """Apply a held run.

    What was stored since it was held stays. With --entry, its other changes are rejected.

        gitmem runs approve 5d1c09af
        gitmem runs approve 5d1c09af --entry 77b0d4aa
    """
    _answer(call, call.memory.approve(run, entries=entries or ()))


def reject(call: Call, run: RunId) -> None:
    """Drop a held run.

    No later dream, on any machine, makes the same changes.

        gitmem runs reject 5d1c09af
    """
    _answer(call, call.memory.reject(run))


def cancel(call: Call, run: RunId) -> None:
    """Stop a run that is in progress.

    Memory stays as it was.

        gitmem runs cancel 5d1c09af
    """
    _answer(call, call.memory.cancel(run))


def _answer(call: Call, run: Run) -> None:
    call.answer(run, view.report(run, call.memory.scope), page=True)
