"""What a write did, what it left alone, and how to take it back."""

from collections.abc import Callable, Iterator

from gitmem._cli.text import Line, count
from gitmem._cli.views.changes import by_file, by_scope, changes
from gitmem._cli.views.entries import entry_block
from gitmem._entries.weighing import only_adds_cues
from gitmem._format import tally
from gitmem._short import short_rev
from gitmem.records import Outcome, Run

_MOST_TO_LIST = 40
_MOST_CUED = 8


def outcome(
    result: Outcome | Run,
    command: Callable[..., str],
    *,
    done: str,
    nothing: str,
    would: str | None = None,
    brief: bool = False,
    scope_name: Callable[[str], str] | None = None,
) -> Iterator[Line]:
    """`done` opens the report, or `would` if it was a dry run; `brief` counts by file."""
    happened = bool(result.changes or result.rev)
    if happened:
        counts = f": {tally(result.changes)}." if result.changes else "."
        yield Line(would or done, counts, hang=2)
        listed = list(result.changes)
        if result.rev and sum(map(only_adds_cues, listed)) > _MOST_CUED:
            listed = [change for change in listed if not only_adds_cues(change)]
        if (result.rev or not would) and (brief or len(listed) > _MOST_TO_LIST):
            yield from by_scope(result.changes, scope_name, by_file, "  ")
        elif listed:
            yield Line()
            yield from by_scope(listed, scope_name, changes)
        if result.rev and len(listed) < len(result.changes):
            yield Line()
            yield Line(("dim", "Read the cues: "), command("show", short_rev(result.rev)))
    elif result.kept or not result.notes:
        yield Line(nothing)
    if result.kept:
        yield Line()
        state = "as it is" if len(result.kept) == 1 else "as they are"
        yield Line(("bold", f"Left {count(len(result.kept), 'entry')} {state}"))
        for entry in result.kept:
            yield from entry_block(entry, "  = ")
    elif happened and result.notes:
        yield Line()
    for note in result.notes:
        yield Line(note[:1].upper() + note[1:] if note.split(" ")[0].isalpha() else note, hang=2)
    if result.rev and scope_name and isinstance(result, Outcome):
        yield Line()
        revs = " ".join(short_rev(revision.rev) for revision in result.revisions)
        yield Line(("dim", "Undo it: "), f"gitmem rollback {revs} --all")
    elif result.rev:
        yield Line()
        yield Line(("dim", "Undo it: "), command("rollback", short_rev(result.rev)))
    elif happened and would:
        yield Line()
        yield Line(("dim", "Nothing was changed."))
