"""What a scrub found, and what a purge erases. Neither shows the text itself."""

from collections.abc import Callable, Iterator, Sequence

from gitmem._cli.text import Line, count, short_rev, table
from gitmem.records import Finding, PurgeResult, ScrubResult

_MOST_LISTED = 20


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
            yield Line(f"Nothing here holds {result.what}. It {will} redacted if it turns up.")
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
    yield from map(Line, result.notes)
    if any(each.remote for each in result.scopes):
        yield Line(
            "Other machines follow at their next sync. A hosting site may keep the old commits "
            "for a while, so replace any secret that reached it."
        )
