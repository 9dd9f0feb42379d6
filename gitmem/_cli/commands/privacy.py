"""Commands that take private things out of the store."""

from collections.abc import Callable, Iterator, Sequence
from typing import Annotated

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call, WrongCall
from gitmem._cli.params import DryRun, Param, Yes
from gitmem._cli.text import Line, count, table
from gitmem._short import short_id, short_rev
from gitmem.errors import GitmemError
from gitmem.records import Finding, PurgedText, PurgeResult, ScrubResult

_MOST_LISTED = 20


def scrub(call: Call, dry_run: DryRun = False) -> int:
    """Redact the whole store again, and say what history still holds.

    Run it after changing `privacy.personal` or `privacy.patterns`. Each scope that changes gets
    one revision. Earlier revisions stay as they are: only `purge` erases.

        gitmem scrub --dry-run
    """
    result = call.memory.scrub(dry_run=dry_run)
    call.answer(result, scrubbed(result, call.memory.scope_name))
    for note in result.notes:
        terminal.error(note.rstrip("."))
    return 1 if result.notes else 0


def purge(
    call: Call,
    id: Annotated[str | None, Param("ID", "An entry, present or removed.", completion.ids)] = None,
    also: Annotated[
        list[str] | None, Param("OTHER...", "More entries, such as its rewordings.", completion.ids)
    ] = None,
    text: Annotated[str | None, Param("--text TEXT", "A text; - reads it from stdin.")] = None,
    secrets: Annotated[bool, Param("--secrets", "Every secret that history holds.")] = False,
    dry_run: DryRun = False,
    yes: Yes = False,
) -> int:
    """Erase an entry or a text from all history, for good.

    An entry goes from its scope, in every wording that it had under its id. With --team, your own
    project's copy of it goes too. What only looks like a rewording is listed, and stays unless you
    give its id too. A text goes from every scope but a shared one, unless the command is for that
    scope or you gave the text to that team.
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
    plan = None
    if dry_run or not yes:
        plan = call.memory.purge(id, also=also or (), text=text, secrets=secrets, dry_run=True)
        if dry_run or (secrets and not plan.scopes):
            call.answer(plan, purged(plan))
            return 0
        terminal.note("\n".join(row for line in purged(plan) for row in line.render()))
        if not terminal.interactive():
            raise GitmemError("a purge cannot be undone, and needs confirmation", "add --yes")
        if not terminal.confirm("Purge it for good?"):
            raise GitmemError("cancelled; nothing was purged")
    result = call.memory.purge(id, also=also or (), shown=plan, text=text, secrets=secrets)
    call.answer(result, purged(result))
    for file in result.remaining:
        terminal.warn(f"{file} still holds it, and is not gitmem's to change")
    failed = [each for each in result.sync if each.status == "failed"]
    for each in failed:
        terminal.error(
            f"{each.name} is purged here, but not yet on the remote: {each.error}", each.hint or ""
        )
    return 1 if failed else 0


def scrubbed(result: ScrubResult, scope_name: Callable[[str], str]) -> Iterator[Line]:
    if result.redacted or result.state:
        yield Line("Would redact:" if result.dry_run else "Redacted:")
        yield from _findings(result.redacted, scope_name)
        yield from (Line(f"  {file}") for file in result.state)
    else:
        yield Line("Nothing to redact.")
    if result.history:
        yield Line(("red", "History still holds:"))
        yield from _findings(result.history, scope_name)
        yield Line("Erase the secrets: gitmem purge --secrets    Other data: gitmem purge --text -")


def _findings(findings: Sequence[Finding], scope_name: Callable[[str], str]) -> Iterator[Line]:
    rows = (
        [
            ("yellow", short_rev(each.rev or "")),
            ("", scope_name(each.scope)),
            ("", each.file or "a revision's message"),
            ("bold", each.kind),
        ]
        for each in findings[:_MOST_LISTED]
    )
    yield from table(rows, indent="  ")
    if len(findings) > _MOST_LISTED:
        yield Line(f"  and {len(findings) - _MOST_LISTED} more; --json lists them all")


def purged(result: PurgeResult) -> Iterator[Line]:
    if not result.scopes and not result.state:
        if result.what == "secrets":
            yield Line("History holds no secret.")
        else:
            will = "would be" if result.dry_run else "is"
            where = "that this purge reaches" if result.notes else "here"
            yield Line(f"Nothing {where} holds {result.what}. It {will} redacted if it turns up.")
        yield from map(Line, result.notes)
        return
    yield Line(f"{'Would purge' if result.dry_run else 'Purged'} {result.what} from:")
    failed = {each.scope for each in result.sync if each.status == "failed"}
    for each in result.scopes:
        files = ", ".join(each.files[:3]) + (", …" if each.files[3:] else "")
        where = count(each.revisions, "revision") if each.revisions else "objects of no revision"
        yield Line("  ", ("bold", each.name), f": {where}", f" ({files})" if files else "", hang=4)
        if each.remote and each.scope not in failed:
            yield Line(f"    and its branch at {each.remote}, by a force-push", hang=4)
    yield from (Line(f"  {file}") for file in result.state)
    yield Line("  the search index and the other caches")
    yield from _texts("These entries would go:", [each for each in result.erased if each.whole])
    lines = [each for each in result.erased if not each.whole]
    yield from _texts("These lines would lose what is masked:", lines)
    yield from _texts("These look related, and stay unless you give their ids too:", result.left)
    yield from map(Line, result.notes)
    if any(each.remote for each in result.scopes):
        yield Line(
            "Other machines follow at their next sync. A hosting site may keep the old commits "
            "for a while, so replace any secret that reached it."
        )


def _texts(title: str, texts: Sequence[PurgedText]) -> Iterator[Line]:
    if texts:
        yield Line(title)
    for each in texts:
        id, text = short_id(each.id or "").ljust(8), " ".join(each.text.split())
        yield Line("  ", ("yellow", id), "  ", ("dim", each.file), "  ", text, hang=12)
