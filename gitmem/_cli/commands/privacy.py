"""Commands that take private things out of the store."""

from typing import Annotated

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param
from gitmem._cli.views import privacy as view
from gitmem.errors import GitmemError


def scrub(call: Call, dry_run: DryRun = False) -> int:
    """Redact the whole store again, and say what history still holds.

    Run it after changing `privacy.personal` or `privacy.patterns`. Each scope that changes gets
    one revision. Earlier revisions stay as they are: only `purge` erases.

        gitmem scrub --dry-run
    """
    result = call.memory.scrub(dry_run=dry_run)
    call.answer(result, view.scrubbed(result, call.memory.scope_name))
    for note in result.notes:
        terminal.error(note.rstrip("."))
    return 1 if result.notes else 0


def purge(
    call: Call,
    id: Annotated[str | None, Param("ID", "An entry, present or removed.", completion.ids)] = None,
    text: Annotated[str | None, Param("--text TEXT", "A text; - reads it from stdin.")] = None,
    secrets: Annotated[bool, Param("--secrets", "Every secret that history holds.")] = False,
    dry_run: DryRun = False,
    yes: Annotated[bool, Param("-y --yes", "Do not ask.")] = False,
) -> int:
    """Erase an entry or a text from all history, for good.

    An entry goes from its scope, in every wording that it had. A text goes from every scope.
    History is rewritten here and on the remote, and other machines follow at their next sync.
    It shows what it will do, and asks first. If a remote cannot be updated, the exit code is 1,
    and the next sync does it.

        gitmem purge 3f9a1c2e
        gitmem purge --text - --dry-run
        gitmem purge --secrets --yes
    """
    if (id is not None) + (text is not None) + secrets != 1:
        raise WrongCall(
            "purge takes one of ID, --text and --secrets", "`gitmem list` shows the ids"
        )
    text = None if text is None else terminal.read_text(text)
    if dry_run or not yes:
        plan = call.memory.purge(id, text=text, secrets=secrets, dry_run=True)
        if dry_run or (secrets and not plan.scopes):
            call.answer(plan, view.purged(plan))
            return 0
        terminal.note("\n".join(row for line in view.purged(plan) for row in line.render()))
        if not terminal.interactive():
            raise GitmemError("a purge cannot be undone, and needs confirmation", "add --yes")
        if not terminal.confirm("Purge it for good?"):
            raise GitmemError("cancelled; nothing was purged")
    result = call.memory.purge(id, text=text, secrets=secrets)
    call.answer(result, view.purged(result))
    for file in result.remaining:
        terminal.warn(f"{file} still holds it, and is not gitmem's to change")
    failed = [each for each in result.sync if each.status == "failed"]
    for each in failed:
        terminal.error(
            f"{each.name} is purged here, but not yet on the remote: {each.error}", each.hint or ""
        )
    return 1 if failed else 0
