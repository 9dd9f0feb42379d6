"""Commands that find entries: search, search by meaning, and those that have gone stale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Annotated, Literal

from gitmem._cli import completion, terminal
from gitmem._cli.call import Call
from gitmem._cli.params import Param, TypeFilter
from gitmem._cli.text import Line, Span, count, split_lines
from gitmem._cli.views import suggestions
from gitmem._cli.views.entries import badges, block, entry_block
from gitmem._format import ago, hit_body, split_at_matches
from gitmem._short import short_id, short_rev
from gitmem.records import Hit, Removal, Stale


def search(
    call: Call,
    query: Annotated[list[str], Param("QUERY...", "Plain words; quotes ask for a phrase.")],
    scope: Annotated[
        Literal["projects", "sessions", "cc", "global", "all"] | None,
        Param("--scope SCOPE", "Where to look: projects, sessions, cc, global or all."),
    ] = None,
    scope_id: Annotated[str | None, Param("--scope-id ID", "One project or session.")] = None,
    type: TypeFilter = None,
    limit: Annotated[int, Param("-n --limit N", "At most N hits.", minimum=1)] = 10,
    at: Annotated[
        str | None, Param("--at REV", "Search memory as it was then.", completion.revisions)
    ] = None,
    removed: Annotated[bool, Param("--removed", "Search the entries that are gone.")] = False,
) -> None:
    """Find entries, best first, each in its passage.

    The default scope, `projects`, covers this project's files and its sessions. Expired entries
    are left out, as are hits far below the best (see the setting `search.score_floor`).

        gitmem search postgres port
        gitmem search "deploy" --scope all --type rule --json
        gitmem search migrations --at yesterday
        gitmem search staging --removed
    """
    memory = call.memory
    words = terminal.repair(" ".join(query))
    found = memory.search(
        words, scope=scope, scope_id=scope_id, type=type, limit=limit, at=at, removed=removed
    )
    empty = "No hits." if scope == "all" else "No hits. --scope all looks further."
    if not (found or call.json):
        empty = suggestions.after(empty, memory.suggestions(if_empty=True))
    call.answer(found, hits(found, memory.scope, memory.scope_name), empty=empty, page=True)


def hits(found: Sequence[Hit], own_scope: str, scope_name: Callable[[str], str]) -> Iterator[Line]:
    for hit in found:
        if hit.removed or (
            hit_body(hit).startswith(f"- {hit.snippet}") and "\n" not in hit_body(hit)
        ):
            yield Line(("yellow", short_id(hit.id)), "  ", *_snippet(hit), *badges(hit), hang=10)
        else:
            yield from _passage(hit)
        details = [f"{hit.file}:{hit.line}", " > ".join(hit.section), f"score {hit.score:.2f}"]
        if hit.scope != own_scope:
            details.insert(0, scope_name(hit.scope))
        yield Line(" " * 10, ("dim", "  ".join(filter(None, details))), hang=10)
        if hit.removed:
            yield from _removal(hit.removed)


def _passage(hit: Hit) -> Iterator[Line]:
    rows = [
        [("match" if n % 2 else "", piece) for n, piece in enumerate(split_at_matches(hit, row))]
        for row in split_lines(hit_body(hit))
    ]
    # The passage has its own marks for these.
    rows[-1] += badges(replace(hit, stale=None, conflict=False))
    return block([("yellow", short_id(hit.id)), ("", "  ")], rows)


def _removal(removal: Removal) -> Iterator[Line]:
    margin, revision = " " * 10, removal.revision
    fate = f"merged into {short_id(removal.merged_into)}" if removal.merged_into else "removed"
    who = f"  {ago(revision.time)}  {revision.kind}  {revision.machine}"
    yield Line(margin, ("red", fate), " in ", ("yellow", short_rev(revision.rev)), ("dim", who))
    if removal.reason:
        yield Line(margin, ("dim", "why: "), removal.reason, hang=15)
    yield Line(margin, ("dim", "Bring it back: "), removal.command)


def _snippet(hit: Hit) -> Iterator[Span]:
    # One space for one character, so that the offsets still hold.
    text = hit.snippet.replace("\r", " ").replace("\n", " ")
    done = 0
    for start, end in sorted(hit.highlights):
        if start >= done:
            yield "", text[done:start]
            yield "match", text[start:end]
            done = end
    yield "", text[done:]


def stale(call: Call) -> None:
    """List entries that name something the code no longer has.

    That is a file, symbol or script which the checked-out commit lacks and an earlier one had.
    Each comes with the commit that removed or renamed it. Nothing is changed or deleted.

        gitmem stale
    """
    found = call.memory.stale()
    call.answer(found, _stale_lines(found, call.command), empty="No stale entries.", page=True)


def _stale_lines(found: Sequence[Stale], command: Callable[..., str]) -> Iterator[Line]:
    for item in found:
        yield from entry_block(replace(item.entry, stale=None), indent="")
        for missing in item.missing:
            where = "" if missing.kind == "file" else f" ({missing.file})"
            fate = f"renamed to {missing.renamed_to}" if missing.renamed_to else "removed"
            yield Line(
                " " * 10,
                ("red", missing.name),
                f"{where} was {fate} in ",
                ("yellow", short_rev(missing.commit)),
                ("dim", f"  {missing.time[:10]}  {missing.summary}"),
                hang=12,
            )
    if found:
        id = short_id(found[0].entry.id)
        yield Line()
        yield Line(
            ("dim", "Correct one: "),
            command("edit", id),
            ("dim", "    Drop it: "),
            command("forget", id),
        )


def setup(call: Call) -> None:
    """Download the models for search by meaning.

    It needs the extra `gitmem[semantic]`, and fetches 120 MB once. No other command downloads
    them, and no text leaves this machine. Run it again to repair the models, or after a large
    import.

        gitmem semantic setup
    """
    entries = call.memory.setup_semantic()
    lines = [Line(f"The models are ready, and have read {count(entries, 'entry')}.")]
    if call.memory.setting("search.semantic") == "off":
        lines.append(Line("To use them: gitmem config set search.semantic rerank"))
    call.answer({"entries": entries}, lines)


def remove(call: Call) -> None:
    """Delete the models and their vectors.

    Search then goes by words alone.

        gitmem semantic remove
    """
    call.memory.remove_semantic()
    call.answer(None, [Line("The models are gone. Search goes by words alone.")])
